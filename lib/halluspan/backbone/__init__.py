"""Find a language model, load it, and run it with hooks."""
