"""Files without columns: a basket or a user's items on each line, or a block of lines for each item."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.ratings import Note
from recsys.data.reading.formats import cells, words
from recsys.data.reading.formats.limits import OBJECT_COST, Limits
from recsys.data.reading.formats.table import BATCH_ROWS, Doubt, Layout, Table, as_text

Lines = Callable[[], Iterable[Sequence[str]]]

_HEAD_LINES = 200
_COMMENT = re.compile(r"(#|%|//)\s|sep=|```")
_MEANINGS = {
    "baskets": "a basket, which counts as a user",
    "sequences": "a user, and then their items in order",
}


def lines_of_text(text: bytes, separator: str) -> Lines:
    head = text[:50_000].splitlines()[:-1][:_HEAD_LINES]
    # A spreadsheet that held each line in one cell puts quotes around it.
    if all(re.fullmatch(rb'"[^"]*"|[^",]*', line) for line in head) and b"," in b"".join(head):
        text, separator = text.replace(b'"', b""), ","
    return lambda: csv.reader(io.TextIOWrapper(io.BytesIO(text), "utf-8"), delimiter=separator[0])


def lines_of_grid(grid: Table) -> Lines:
    return lambda: (
        line
        for start in range(0, len(grid), _HEAD_LINES)
        for line in zip(
            *(as_text(data.slice(start, _HEAD_LINES)).to_pylist() for data in grid.data), strict=True
        )
    )


def unfolded(lines: Lines, layout: Layout | None, header: bool | None, limits: Limits) -> Table | None:
    """A table with a row for each item of each line, or None where the lines are rows of columns."""
    try:
        head = [line for line in map(_trimmed, islice(lines(), _HEAD_LINES)) if line]
    except csv.Error:
        return None
    if not head or (layout not in _MEANINGS and (layout or not _are_lists(head))):
        return None
    skipped = int(_is_heading(head[0]) if header is None else header)
    has_counts = all(line[0] == str(len(line) - 1) for line in head[skipped:])
    guess: Layout
    guess, is_sure = ("baskets", True) if has_counts else _layout(head[skipped:])
    stream, batches, rows = iter(lines()), [], 0
    while batch := list(islice(stream, BATCH_ROWS)):
        batches.append(
            pa.array([[cell for cell in _trimmed(line) if cell] for line in batch], pa.list_(pa.string()))
        )
        limits.check_rows(rows := rows + len(batches[-1].values))
        limits.check_cells(rows, OBJECT_COST)
    lists = pa.concat_arrays(batches)
    used = np.flatnonzero(pc.list_value_length(lists))[skipped:]
    lists, chosen = lists.take(used), layout or guess
    items = pc.list_slice(lists, int(has_counts or chosen == "sequences"))
    owners = pc.list_parent_indices(items)
    users = pc.list_element(lists, 0).take(owners) if chosen == "sequences" else pc.add(owners, 1)
    data = [pa.chunked_array([users]), pa.chunked_array([items.flatten()])]
    table = Table(data, used[owners] + 1, ["user", "item"], layout=chosen)
    table.notes.append(Note("guessed", f"Read each line as {_MEANINGS[chosen]}"))
    if not (layout or is_sure):
        text = f"Each line was read as {_MEANINGS[chosen]}, but its first cell could be a user or an item."
        table.doubts.append(Doubt(text, {"layout": chosen}))
    return table


def _trimmed(line: Sequence[str]) -> list[str]:
    texts = [cell.strip() for cell in line]
    while texts and cells.is_blank(texts[-1]):
        texts.pop()
    return [] if texts and _COMMENT.match(texts[0]) else texts


def _are_lists(head: list[list[str]]) -> bool:
    """Whether lines of many lengths hold ids of one kind, with no gaps among them."""
    body = head[_is_heading(head[0]) :]
    lengths, later = Counter(map(len, body)), [cell for line in body for cell in line[1:]]
    if len(lengths) < 3 or max(lengths.values()) > 0.7 * len(body):
        return False
    if not _is_heading(head[0]) and words.known_roles(head[0][:40]) > 1:
        return False
    if all(map(str.isdecimal, later)):  # ratings are small numbers, in a matrix or in the third column
        third = [int(line[2]) for line in body if len(line) > 2]
        return max(third) > 10 and np.median([int(cell) for cell in later]) > 5
    are_names = [
        any(map(str.isalpha, cell)) and not (cells.is_number(cell) or cells.is_date(cell)) for cell in later
    ]
    return bool(np.mean(are_names) > 0.95)


def _is_heading(line: list[str]) -> bool:
    """As in `Item 1, Item 2`, or the `0, 1, 2` of pandas."""
    numbered = [re.fullmatch(r"(?i)(item|product|)\W?_?(\d+)", cell) for cell in line[1:]]
    counts_up = [int(found[2]) for found in numbered if found] in (
        list(range(1, len(line))),
        list(range(2, len(line) + 1)),
    )
    is_marked = (
        len(line) > 2 and counts_up and (not line[1].isdecimal() or (line[0] == "0" and len(line) > 10))
    )
    return is_marked or (len(line) <= 2 and words.key(line[-1]) in ("items", "products", "basket"))


def _layout(head: list[list[str]]) -> tuple[Layout, bool]:
    """Whether the first cells are users, and whether that is sure. Users come once, and items come again."""
    firsts, later = [line[0] for line in head], {cell for line in head for cell in line[1:]}
    shared = sum(first in later for first in firsts) / len(firsts)
    if len(set(firsts)) < len(firsts):
        return ("baskets", True) if shared > 0.1 else ("sequences", False)
    rises = all(map(str.isdecimal, firsts)) and (np.diff([int(first) for first in firsts]) > 0).all()
    is_sure = min(map(len, head)) > 1 and bool(rises or not shared)
    return "sequences" if is_sure or len(firsts) > 20 else "baskets", is_sure


def with_blocks_as_columns(text: bytes) -> bytes:
    """The Netflix Prize's form, a line such as `17:` above each item's rows, as a table with a header."""
    if not (first := re.match(rb"\d+:\n([^\n:]+)\n", text[:200])):
        return text
    headings = [b"date" if cells.is_date(cell) else b"rating" for cell in first[1].decode().split(",")[1:]]
    parts = re.split(rb"(?m)^(\d+):\n", text.rstrip() + b"\n")
    blocks = (
        rows.replace(b"\n", b",%s\n" % item) for item, rows in zip(parts[1::2], parts[2::2], strict=True)
    )
    return b",".join([b"user", *headings, b"item"]) + b"\n" + b"\n".join(blocks)
