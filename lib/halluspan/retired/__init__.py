"""Released names that the package itself no longer uses. `moved.py` gives them their old paths."""
