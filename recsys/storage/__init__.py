"""The archive format, and data sets and results on disk. docs/file-format.md describes both."""
