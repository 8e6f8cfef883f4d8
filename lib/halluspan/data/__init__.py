"""Records, their labels and languages, and the files of the bundled data."""
