"""Recsys Lab."""
