"""Metrics, and comparisons of runs with intervals."""
