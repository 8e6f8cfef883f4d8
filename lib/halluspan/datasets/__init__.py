"""Labelled datasets: one module each, and their registry."""
