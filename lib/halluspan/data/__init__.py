"""Records, their labels and languages."""
