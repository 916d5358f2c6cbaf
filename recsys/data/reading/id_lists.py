"""A list of item ids, such as what is in stock."""

import re
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from recsys.data.ids import among
from recsys.data.reading.formats.sources import utf8
from recsys.data.reading.meaning.ids import read_ids
from recsys.data.wording import shorten
from recsys.errors import InputError

_CELL = re.compile(r'\s*"([^"]*)"|([^\t;,]+)')


class IdList(NamedTuple):
    found: pd.Index
    unknown: list[str]


def read_id_list(content: bytes, items: pd.Index, pasted: bool = False) -> IdList:
    """Those of `items` that are listed, and the ids that match none.

    In a table only the first column counts. A file with several lines is one. So is `pasted` text with a
    heading or with tabs; otherwise commas, semicolons and spaces all part its ids.
    """
    text, known = utf8(content)[0].decode().strip() if content.strip() else "", set(items.tolist())
    lines = [line.strip() for line in text.splitlines()]
    # An id may itself hold a comma.
    rows = [[line] if line in known else [(a or b).strip() for a, b in _CELL.findall(line)] for line in lines]
    if not (rows := [row for row in rows if any(row)]):
        return IdList(items[:0], [])
    has_heading = not any(cell in known or re.search(r"\d", cell) for cell in rows[0])
    if len(rows) > 1 and (has_heading or "\t" in text or not pasted):
        rows = [row[:1] for row in rows[has_heading and len(rows[0]) > 1 :]]
    cells = [part for row in rows for cell in row if cell for part in _parts(cell, known)]
    ids = read_ids(pa.chunked_array([cells], pa.string()))
    is_item = among(ids.labels, items)
    unknown = [
        cell for cell, code in zip(cells, ids.codes, strict=True) if not (is_item[code] or cell in known)
    ]
    if (found := items[among(items, ids.labels.append(pd.Index(cells, dtype="str")))]).empty and not pasted:
        raise InputError(
            f"None of the listed ids is an item here. Put one id on each line, like “{shorten(items[0])}”."
        )
    return IdList(found, list(dict.fromkeys(unknown)))


def _parts(cell: str, known: set[str]) -> list[str]:
    """The cell's words, where it is no id and most of them are."""
    words = cell.split()
    return words if cell not in known and 2 * sum(word in known for word in words) > len(words) else [cell]
