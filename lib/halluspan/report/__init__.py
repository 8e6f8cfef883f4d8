"""Statistics, tables, plots and highlighted text."""
