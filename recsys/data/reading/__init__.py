"""From a file as people have it to `Ratings`: `formats` makes a table, and `meaning` interprets it."""

from recsys.data.reading.formats.limits import Limits
from recsys.data.reading.meaning.options import Options
from recsys.data.reading.reader import Reading, UnclearError, preview, read, read_catalog, read_ratings

__all__ = ["Limits", "Options", "Reading", "UnclearError", "preview", "read", "read_catalog", "read_ratings"]
