"""Where a table starts in a grid of text, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.ratings import Note
from recsys.data.reading.formats import cells, words
from recsys.data.reading.formats.table import TITLE_ROWS, Table, as_text
from recsys.data.wording import shorten
from recsys.errors import InputError

_HEAD_ROWS = 120
_JUDGED_COLUMNS = 200

Row = list[str]


def find_table(grid: Table, header: bool | None) -> Table:
    """The grid without its title rows, and with its header row as headings."""
    head = [as_text(data.slice(0, _HEAD_ROWS)).to_pylist() for data in grid.data]
    rows = {at: list(row) for at, row in enumerate(zip(*head, strict=True)) if any(row)}
    if not rows:
        raise InputError("The file is empty. Export it again, with a row for each rating.")
    first, has_header = _first_row(rows)
    has_header = has_header if header is None else header
    below = [at for at in rows if at > first]
    start = first
    if has_header:
        if not below:
            raise InputError("The file has a header but no rows below it. Export it again with its data.")
        start = below[1] if _is_units(rows[below[0]], [rows[at] for at in below[1:]]) else below[0]
    table = replace(
        grid,
        data=[data.slice(start) for data in grid.data],
        lines=grid.lines[start:],
        overfull=grid.overfull[grid.overfull >= start] - start,
    )
    if above := [at for at in rows if at < start and at != first]:
        lines = tuple(int(grid.lines[at]) for at in above[:3])
        examples = tuple(shorten(" ".join(filter(None, rows[at]))) for at in above[:3])
        table.notes.append(Note("guessed", "Skipped the text above the data", len(above), lines, examples))
    if has_header:
        written = sum(data[first].is_valid for data in grid.data)
        table.headings = _headings(rows[first][:written], table)
    elif header is None:
        table.notes.append(Note("guessed", "The first row is data: there is no header"))
    return _trimmed(table)


def _first_row(rows: dict[int, Row]) -> tuple[int, bool]:
    top = list(rows)[:TITLE_ROWS]
    worded = {at: rows[at] for at in top if not any(map(_is_data, rows[at])) and _filled(rows[at]) > 1}
    known = {at: words.known_roles(row[:_JUDGED_COLUMNS]) for at, row in worded.items()}
    first = next((at for at in top if _could_be_data(rows[at])), top[0])
    usual = median_high(map(_length, rows.values()))
    # A header is as long as the rows below it, or one shorter where it does not name the row labels.
    for at in sorted(known, key=lambda at: -known[at]):
        above = [rows[other] for other in top if other < at and _length(rows[other]) >= usual]
        if known[at] > 1 and sum(any(map(_is_data, row)) for row in above) < 3:
            return at, True
    for at in top:
        row, body = rows[at], [rows[other] for other in rows if other > at]
        if at < first or (_filled(row) < usual - 1 and not any(map(_is_data, row[:1]))):
            continue
        if _is_header(row, body):
            if not (len(body) > 1 and _filled(body[0]) > _filled(row) and _is_header(body[0], body[1:])):
                return at, True
        elif _length(row) >= usual:
            break
    return first, False


def _could_be_data(row: Row) -> bool:
    is_comment = bool(re.match(r"(#|%|//)(\s|%|$)", row[0]))
    is_label = row[0].endswith(":")
    return not is_comment and not is_label and (_filled(row) > 1 or any(map(cells.is_number, row)))


def _is_header(row: Row, body: list[Row]) -> bool:
    if not body:
        return not any(map(_is_data, row))
    row = row[:_JUDGED_COLUMNS]
    columns = [[other[at] for other in body if not cells.is_blank(other[at])] for at in range(len(row))]
    if _labels_a_matrix(row, columns) or _numbers_the_columns(row, columns):
        return True
    pairs = [(cell, column) for cell, column in zip(row, columns, strict=True) if column and cell]
    for test in (_is_data, _has_digit):
        votes = [not test(cell) for cell, column in pairs if not cells.is_blank(cell) and _most(test, column)]
        if votes:
            return 2 * sum(votes) > len(votes)
    if any(cell in column for cell, column in pairs):
        return False
    everything_repeats = all(min(Counter(column).values()) > 1 for _, column in pairs)
    return everything_repeats or words.known_roles(row) > 0


def _numbers_the_columns(row: Row, columns: list[list[str]]) -> bool:
    """Whether `0,1,2` is what pandas writes above unnamed columns, and not user 0's rating of item 1."""
    if len(row) < 3 or row != [str(at) for at in range(len(row))] or len(columns[0]) < 10:
        return False
    return "0" not in columns[0] or all(len(cell) > 1 for cell in columns[-1])


def _labels_a_matrix(row: Row, columns: list[list[str]]) -> bool:
    """Whether a row of numbers is item ids, as in `user,101,102,103`."""
    labels = row[1 : _length(row)]
    if len(labels) < 2 or len(set(labels)) < len(labels) or not all(label.isdecimal() for label in labels):
        return False
    if not row[0]:
        return len(set(columns[0])) >= 0.9 * max(map(len, columns))
    if words.match_id(row[0], words.USER | words.ITEM) or words.key(row[0]) in {"id", *words.NAME}:
        return row[0] not in columns[0]
    values = [number for column in columns[1:] for text in set(column) if (number := cells.to_number(text))]
    beyond = sum(float(label) > max(values, default=np.inf) for label in labels)
    counts_up = row[: len(labels) + 1] == [str(at) for at in range(len(labels) + 1)]
    return len(labels) > 2 and (beyond > len(labels) / 2 or (counts_up and beyond > 0))


def _is_units(row: Row, body: list[Row]) -> bool:
    """Whether the row below a header has words wherever the rest have numbers."""
    if not body or any(map(_has_digit, row)):
        return False
    judged = range(min(len(row), _JUDGED_COLUMNS))
    above_numbers = [row[at] for at in judged if _most(_is_data, [other[at] for other in body])]
    return sum(not cells.is_blank(cell) and cells.to_number(cell) is None for cell in above_numbers) > 1 and (
        not any(row[0] == other[0] for other in body)
    )


def _headings(row: Row, table: Table) -> Row:
    """R writes no heading above its row labels, and a comment mark has no column below it."""
    if row[0] in ("#", "%") and not pc.any(table.data[len(row) - 1].is_valid()).as_py():
        return row[1:]
    if len(row) == len(table.data) - 1 and _is_used(table.data[-1]).all():
        labels = table.data[0]
        if pc.count_distinct(labels).as_py() == len(labels):
            return ["", *row]
    return row


def _trimmed(table: Table) -> Table:
    """Drop the unnamed empty columns at both sides, and mark the rows that run past the last column."""
    headings = table.headings
    if headings is None:
        written = np.sum([data.slice(0, _HEAD_ROWS).is_valid().to_numpy() for data in table.data], axis=0)
        width = int(median_high(written))
    else:
        width = len(headings)
    for data in table.data[width:]:
        table.overfull = np.union1d(table.overfull, np.flatnonzero(_is_used(data)))

    def is_padding(at: int) -> bool:
        return not (headings and headings[at]) and not _is_used(table.data[at]).any()

    left = next((at for at in range(width) if not is_padding(at)), 0)
    right = next((at for at in reversed(range(width)) if not is_padding(at)), 0) + 1
    headings = headings and headings[left:right]
    saved_index = bool(headings and re.fullmatch(r"(Unnamed: 0)?", headings[0]))
    return replace(table, data=table.data[left:right], headings=headings, saved_index=saved_index)


def _is_used(data: pa.ChunkedArray) -> np.ndarray:
    return pc.match_substring_regex(data, r"\S").fill_null(False).to_numpy()


def _is_data(text: str) -> bool:
    return cells.is_number(text) or cells.is_date(text)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _most(test: Callable[[str], bool], column: list[str]) -> bool:
    return sum(map(test, column)) > 0.7 * len(column)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _length(row: Row) -> int:
    return max(at for at, cell in enumerate(row, 1) if cell) if any(row) else 0
