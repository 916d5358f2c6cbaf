"""Experiments on a split, and their comparison."""
