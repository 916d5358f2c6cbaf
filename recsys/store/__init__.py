"""Data sets and results on disk. docs/file-format.md describes the layout."""
