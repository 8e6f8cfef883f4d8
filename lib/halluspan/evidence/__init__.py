"""Finding evidence for an answer, and choosing the passages that matter."""
