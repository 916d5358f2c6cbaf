"""A file's cells by column, before they mean anything."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.compute.arrays import Array
from recsys.data.ratings import Note
from recsys.data.reading.formats import cells
from recsys.data.wording import shorten
from recsys.errors import InputError

Layout: TypeAlias = Literal["long", "matrix", "baskets", "sequences"]

PREVIEW_ROWS = 20
TITLE_ROWS = 40
BATCH_ROWS = 20_000
_SAMPLE_CELLS = 100_000
_COMPARED_ROWS = 50_000
_MOST = 0.9


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as trimmed text, with "" where there is nothing."""
    if pa.types.is_floating(column.type):
        # Arrow would write a long whole number with an exponent.
        whole = pc.and_(pc.equal(column, pc.floor(column)), pc.less(pc.abs(column), 2.0**53))
        digits = pc.if_else(whole, column, None).cast(pa.int64()).cast(pa.string())
        column = pc.if_else(pc.is_nan(column), "", pc.coalesce(digits, column.cast(pa.string())))
    return pc.utf8_trim(column.cast(pa.large_string()).fill_null(""), " \t\r\n\0\u00a0\u3000\ufeff\u200b")


def distinct(column: pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """A code for each row and the text of each code, so that work is done once for each different cell."""
    encoded = pc.dictionary_encode(column, null_encoding="encode")
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    return codes, as_text(encoded.chunks[-1].dictionary)


def columns_of(batches: Iterable[Sequence[Sequence[str | None]]]) -> list[pa.ChunkedArray]:
    """Batches of rows as text columns. A short row ends in nulls."""
    tables = [
        pa.table({str(at): pa.array(texts, pa.string()) for at, texts in enumerate(zip_longest(*rows))})
        for rows in batches
    ]
    return pa.concat_tables(tables, promote_options="default").columns if tables else []


class Doubt(NamedTuple):
    """A guess with weak evidence, and the keywords that would confirm it."""

    text: str
    keywords: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Column:
    """One column, and what a sample of its cells looks like. `heading` is "" where there is none."""

    name: str
    heading: str
    cells: pa.ChunkedArray
    sample_rows: int

    @cached_property
    def sample(self) -> list[str]:
        """Runs of rows from all over the table, the same rows for each of its columns."""
        rows, run = len(self.cells), self.sample_rows // 5
        if rows <= self.sample_rows:
            return as_text(self.cells).to_pylist()
        runs = [self.cells.slice(start, run).chunks for start in np.linspace(0, rows - run, 5, dtype=int)]
        return as_text(pa.concat_arrays([chunk for chunks in runs for chunk in chunks])).to_pylist()

    @cached_property
    def filled(self) -> Counter[str]:
        return Counter({text: n for text, n in Counter(self.sample).items() if not cells.is_blank(text)})

    @cached_property
    def numbers(self) -> Array:
        parsed = {text: number for text in self.filled if (number := cells.to_number(text)) is not None}
        return np.repeat(list(parsed.values()), [self.filled[text] for text in parsed] or 0)

    @property
    def is_numeric(self) -> bool:
        return len(self.numbers) > 0.75 * self.filled.total()

    @cached_property
    def is_dates(self) -> bool:
        return self.mostly(cells.is_date, share=0.6)

    @property
    def is_epoch(self) -> bool:
        """Whether these could be seconds, or thousandths of them and so on, from 1990 to 2040."""
        if not self.is_numeric:
            return False
        low, high = np.quantile(self.numbers, [0.1, 0.9], method="nearest")
        return any(low >= 6.3e8 * unit and high <= 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))

    @property
    def is_scale(self) -> bool:
        """Whether the numbers are as small as ratings, apart from a marker such as 99."""
        return self.is_numeric and bool(np.isin(np.ceil(abs(self.numbers)), [*range(11), 99]).mean() >= _MOST)

    @cached_property
    def variety(self) -> float:
        """The share of different cells among all rows: 1 where nothing repeats."""
        return pc.count_distinct(self.cells, mode="all").as_py() / len(self.cells)

    @property
    def is_whole(self) -> bool:
        """Whether these could be ids, as text or as whole numbers."""
        return not (self.is_numeric and (self.numbers % 1).any())

    @cached_property
    def head(self) -> Array:
        """A code for each of the first rows, or -1 where the cell is empty."""
        codes, texts = distinct(self.cells[:_COMPARED_ROWS])
        return np.where(pc.equal(texts, "").to_numpy(zero_copy_only=False)[codes], -1, codes)

    def agreement(self, key: "Column") -> Array:
        """For each row that repeats a `key`, whether this column says what it said in the key's first row."""
        own, keys = (codes[(self.head >= 0) & (key.head >= 0)] for codes in (self.head, key.head))
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        return np.delete(own == own[firsts][groups], firsts)

    def describes(self, key: "Column") -> bool:
        """Whether it is a fact about the key, such as an item's price, and not about the row."""
        agreed = self.agreement(key)
        return len(agreed) >= 12 and agreed.mean() > 0.995

    def mostly(self, test: Callable[[str], object], share: float = _MOST) -> bool:
        passed = sum(count for text, count in self.filled.items() if test(text))
        return passed > 0 and passed >= share * self.filled.total()


@dataclass(eq=False)
class Table:
    """Columns of equal length. `lines` has each row's line in the file, and is a range where it can be.

    `overfull` has the rows with more cells than the table has columns: their cells can't be trusted.
    `starts` has the first row of each file or sheet, where several were stacked. `layout` is set where lines
    of items were unfolded into a row each.
    """

    data: list[pa.ChunkedArray]
    lines: Array | range
    headings: list[str] | None = None
    saved_index: bool = False
    separator: str | None = None
    overfull: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    notes: list[Note] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    starts: dict[str, int] = field(default_factory=dict)
    layout: Layout = "long"

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def columns(self) -> list[Column]:
        sample_rows = int(np.clip(_SAMPLE_CELLS // len(self.data), 20, 1000))
        columns: dict[str, Column] = {}
        for at, (heading, data) in enumerate(zip_longest(self.headings or [], self.data, fillvalue=""), 1):
            name = heading or f"Column {at}"
            while name in columns:
                name = f"{name} ({at})"
            columns[name] = Column(name, heading, data, sample_rows)
        return list(columns.values())

    def column(self, choice: object, role: str) -> Column:
        """The column with this name or position."""
        if isinstance(choice, int | np.integer) and not isinstance(choice, bool):
            found = self.columns[choice:][:1] if choice >= -len(self.columns) else []
        else:
            found = [column for column in self.columns if column.name == choice]
            found += [c for c in self.columns if c.name.casefold() == str(choice).strip().casefold()]
        if not found:
            raise InputError(
                f"There is no column {choice!r} to use as the {role}. Choose from {listing(self.columns)}."
            )
        return found[0]

    def blank(self, rows: Array) -> Array:
        """Which of these rows have nothing in any column."""
        if not len(rows):
            return np.zeros(0, dtype=bool)
        wanted = np.zeros(len(self), dtype=bool)
        wanted[rows] = True
        mask = pa.array(wanted)
        return reduce(pc.and_, (pc.equal(as_text(data.filter(mask)), "") for data in self.data)).to_numpy()

    def locate(self, row: int) -> tuple[int, str]:
        """A row's line and its text."""
        file = [f"{name}: " for name, start in self.starts.items() if start <= row][-1:]
        texts = (as_text(data.slice(row, 1))[0].as_py() for data in self.data[:12])
        return int(self.lines[row]), "".join(file) + shorten(", ".join(texts), 80)

    def preview(self) -> pd.DataFrame:
        head = {column.name: as_text(column.cells.slice(0, PREVIEW_ROWS)) for column in self.columns}
        return pa.table(head).to_pandas()


def listing(columns: Sequence[Column]) -> str:
    names = ", ".join(f"“{shorten(column.name)}”" for column in columns[:12])
    return names + (", …" if len(columns) > 12 else "")
