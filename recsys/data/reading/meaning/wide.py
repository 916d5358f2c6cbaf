"""A matrix as entries: one for each cell that holds a rating."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.compute.arrays import Array
from recsys.data.ids import Ids
from recsys.data.ratings import Note
from recsys.data.reading.formats import words
from recsys.data.reading.formats.table import Column, Table, listing
from recsys.data.reading.meaning.entries import Entries, overfull_rows
from recsys.data.reading.meaning.ids import read_ids
from recsys.data.reading.meaning.matrix import Matrix
from recsys.data.reading.meaning.numbers import read_numbers
from recsys.data.reading.meaning.options import Options
from recsys.data.reading.meaning.times import read_times
from recsys.data.reading.meaning.values import missing_marker
from recsys.data.wording import counted, shorten

_TOTALS = f"(?i)(grand )?({'|'.join(words.SUMMARY)}):?"
_JUDGED_ROWS = 200


def matrix_entries(table: Table, matrix: Matrix, options: Options) -> Entries:
    columns, ignored = matrix.cells, matrix.ignored
    codes, numbers = _encoded(columns, options.decimal, table.separator)
    if _counts_ratings(numbers[codes[:_JUDGED_ROWS]]):
        ignored, columns, codes = [*ignored, columns[0]], columns[1:], codes[:, 1:]
    row_ids = read_ids(matrix.labels.cells) if matrix.labels else _numbered(len(table), table)
    column_ids = _headings(columns) if table.headings else _numbered(len(columns))
    totals = row_ids.where(_TOTALS)
    uses = pd.Series((codes[~totals] if totals.any() else codes).ravel("K"), copy=False).value_counts()
    counts = uses.groupby(numbers[uses.index]).sum().drop(np.inf, errors="ignore")
    filled = (~np.isnan(numbers))[codes]
    area = np.count_nonzero(filled.any(axis=1) & ~totals) * np.count_nonzero(filled.any(axis=0))
    missing = missing_marker(counts, options.missing, gapless_matrix=counts.sum() > 0.95 * area)
    if missing is not None:
        filled &= (numbers != missing)[codes]
    options.limits.check_rows(int(np.count_nonzero(filled)))
    rows, places = (index.astype(np.int32) for index in np.nonzero(filled))

    def locate(entry: int) -> tuple[int, str]:
        column = columns[places[entry]]
        return int(table.lines[rows[entry]]), shorten(f"{column.name}: {column.cells[rows[entry]]}", 80)

    sides = [row_ids.take(rows), column_ids.take(places)]
    rows_are_items = ("item" in matrix.roles) != bool(options.swap)
    users, items = reversed(sides) if rows_are_items else sides
    entries = Entries(users, items, numbers[codes[filled]], locate, "cell", np.ones(len(rows), dtype=bool))
    across = ("item", "user") if rows_are_items else ("user", "item")
    entries.guessed("Read as a matrix with a row for each {} and a column for each {}".format(*across))
    if ignored:
        entries.guessed(f"Skipped the columns that hold no ratings: {listing(ignored)}")
    if marked := int(counts.get(missing, 0)):
        text = f"Read {counted(marked, 'cell')} with the value {missing:g} as empty"
        entries.notes.append(Note("guessed", text, marked))
    entries.check_ids(overfull_rows(table)[rows])
    entries.leave_out(totals[rows], "in a row of totals")
    entries.leave_out(np.isinf(entries.values), "with text in place of a number")
    entries.interpret(replace(options, missing=False))
    entries.missing = missing
    if time := matrix.roles.get("time"):
        entries.add_times(time, read_times(time, options.day_first), options, rows)
    return entries


def _encoded(columns: list[Column], decimal: str | None, separator: str | None) -> tuple[Array, Array]:
    """Rows × columns of codes, most often a byte each, and the number that each code stands for.

    The columns are read as one, so that all of them have the same decimal mark.
    """
    has_text = any(not pa.types.is_primitive(column.cells.type) for column in columns)
    common = pa.string() if has_text else pa.float64()
    stacked = pa.chunked_array([chunk for c in columns for chunk in c.cells.cast(common, safe=False).chunks])
    chunks = pc.dictionary_encode(stacked, null_encoding="encode").chunks
    numbers = read_numbers(pa.chunked_array([chunks[-1].dictionary]), decimal, separator)
    indices = [chunk.indices.to_numpy() for chunk in chunks]
    codes = np.concatenate(indices, dtype=np.min_scalar_type(len(numbers)), casting="unsafe")
    return codes.reshape(len(columns), -1).T, numbers


def _counts_ratings(grid: Array) -> bool:
    """Whether the first column is the number of ratings in the rest of its row."""
    first, rest = grid[:, 0], grid[:, 1:]
    if rest.shape[1] < 3 or (len(np.unique(first)) < 2 and not first[0] > 10):
        return False
    shares = [np.mean((np.isfinite(rest) & (rest != marker)).sum(axis=1) == first) for marker in (99, 0, -1)]
    return bool(max(shares) >= 0.9)


def _numbered(count: int, table: Table | None = None) -> Ids:
    """Ids from 0. The blank rows of a table take no number."""
    steps = np.ones(count, dtype=bool) if table is None else ~table.blank(np.arange(count))
    return Ids((np.cumsum(steps, dtype=np.int32) - 1).clip(0), pd.RangeIndex(count).astype("str"))


def _headings(columns: list[Column]) -> Ids:
    """A form heads a grid of questions like "Rate these films [Heat]": the item is in the brackets."""
    headings = [column.heading for column in columns]
    asked = [re.fullmatch(r"(?s)(.*?)\s*\[(.+)\]", heading) for heading in headings]
    questions = Counter(found[1] for found in asked if found)
    items = [
        found[2] if found and questions[found[1]] > 1 else heading
        for found, heading in zip(asked, headings, strict=True)
    ]
    return read_ids(pa.chunked_array([items if len(set(items)) == len(set(headings)) else headings]))
