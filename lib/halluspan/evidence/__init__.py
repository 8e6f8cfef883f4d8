"""Finding evidence for an answer: its claims, their queries, and the sources that are searched."""
