"""Speed and memory, each measured beside its baseline."""
