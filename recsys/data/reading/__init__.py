"""From a file as people have it to `Ratings`.

bytes (`sources`) → a `Table` (`delimited`, `workbook`, `records`, `frames`, `header`) → what its columns
mean (`roles`, `matrix`) → `Entries` (`long`, `wide`) → one row for each pair (`merging`).
"""

from recsys.data.reading.options import Limits, Options
from recsys.data.reading.reader import Reading, preview, read, read_catalog, read_ratings

__all__ = ["Limits", "Options", "Reading", "preview", "read", "read_catalog", "read_ratings"]
