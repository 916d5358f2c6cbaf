"""A list of item ids, such as what is in stock."""

import csv
import io

import pandas as pd
import pyarrow as pa

from recsys.data.reading.formats.sources import utf8
from recsys.data.reading.meaning.ids import read_ids
from recsys.data.wording import shorten
from recsys.errors import InputError


def read_id_list(content: bytes, items: pd.Index) -> pd.Index:
    """Those of `items` that are listed: one on each line, in the first column, or all on one line."""
    text = utf8(content)[0].decode().strip() if content.strip() else ""
    lines = pd.Index(text.split("\n"), dtype="str").str.strip()
    delimiter = next((mark for mark in "\t;" if mark in lines[0]), ",")
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
    except csv.Error:
        rows = []
    cells = rows[0] if len(rows) == 1 else [row[0] for row in rows if row]
    ids = (
        read_ids(pa.chunked_array([[cell.strip() for cell in cells]], pa.string())).labels if cells else lines
    )
    # An id may itself hold a comma.
    found = items[items.isin(ids) | items.isin(lines)]
    if text and found.empty:
        raise InputError(
            f"None of the listed ids is an item here. Put one id on each line, like “{shorten(items[0])}”."
        )
    return found
