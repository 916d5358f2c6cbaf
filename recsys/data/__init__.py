"""Ratings, catalogues, reading files, splitting and the bundled samples."""
