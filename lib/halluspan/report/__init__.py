"""Statistics, tables and figures, from folders of results alone."""
