"""What users hold: fits, with their tables, figures, reports and files."""
