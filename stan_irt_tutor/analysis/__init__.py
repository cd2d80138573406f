"""From draws to numbers. Arrays go in and arrays come out, and nothing here knows of a fit."""
