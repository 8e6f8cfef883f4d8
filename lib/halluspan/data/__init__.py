"""Records, the files they come from and go to, the benchmark and the bundled data."""
