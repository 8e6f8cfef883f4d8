"""Profiles, runs and sweeps: what the notebooks carry out, and what they leave in `results/`."""
