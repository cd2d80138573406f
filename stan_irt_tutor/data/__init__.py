"""The response table, reading files, example data and simulation."""
