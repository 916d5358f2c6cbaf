"""The reader's public functions."""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd
import pyarrow as pa

from recsys.data.catalog import Catalog
from recsys.data.events import Kind
from recsys.data.ratings import Note, Ratings
from recsys.data.reading.formats.limits import Limits
from recsys.data.reading.formats.sources import Part, Source, parts_of
from recsys.data.reading.formats.table import Table
from recsys.data.reading.meaning.choosing import find_catalog, ratings_part
from recsys.data.reading.meaning.ids import read_ids
from recsys.data.reading.meaning.long import long_entries
from recsys.data.reading.meaning.matrix import find_matrix
from recsys.data.reading.meaning.merging import to_ratings
from recsys.data.reading.meaning.names import catalog_of, read_items
from recsys.data.reading.meaning.options import ColumnChoice, Layout, Options
from recsys.data.reading.meaning.roles import guess_roles
from recsys.data.reading.meaning.wide import matrix_entries
from recsys.data.storable import storable
from recsys.data.wording import shorten
from recsys.errors import InputError

_DEFAULT_LIMITS = Limits()


@storable("Reading")
@dataclass(frozen=True, eq=False)
class Reading:
    """Ratings, and how the file was understood.

    `roles` names the column of each role before any `swap`, so that it can be passed back as options.
    `sheets` lists the tables of a workbook or zip, and `sheet` is the one that was read. The counts are of
    rows that are not blank, or of the filled cells of a matrix.
    """

    ratings: Ratings
    preview: pd.DataFrame
    roles: dict[str, str]
    layout: Layout
    missing: float | None
    sheet: str | None
    sheets: tuple[str, ...]

    @property
    def kept(self) -> int:
        return len(self.ratings)

    @property
    def merged(self) -> int:
        return self._count("merged")

    @property
    def left_out(self) -> int:
        return self._count("left out")

    @property
    def rows_in_file(self) -> int:
        return self.kept + self.merged + self.left_out

    def _count(self, action: str) -> int:
        return sum(note.count for note in self.ratings.notes if note.action == action)


def read_ratings(
    source: Source,
    *,
    user: ColumnChoice = None,
    item: ColumnChoice = None,
    value: ColumnChoice = None,
    time: ColumnChoice = None,
    name: ColumnChoice = None,
    category: ColumnChoice = None,
    order_id: ColumnChoice = None,
    event: ColumnChoice = None,
    kind: Kind | None = None,
    layout: Layout | None = None,
    missing: float | Literal[False] | None = None,
    swap: bool = False,
    day_first: bool | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    min_user_ratings: int = 1,
    min_item_ratings: int = 1,
    limits: Limits = _DEFAULT_LIMITS,
) -> Ratings:
    """Read a path, a binary file or a DataFrame. Each keyword overrides a guess: see docs/data-formats.md."""
    return read(**locals()).ratings


def read(
    source: Source,
    *,
    user: ColumnChoice = None,
    item: ColumnChoice = None,
    value: ColumnChoice = None,
    time: ColumnChoice = None,
    name: ColumnChoice = None,
    category: ColumnChoice = None,
    order_id: ColumnChoice = None,
    event: ColumnChoice = None,
    kind: Kind | None = None,
    layout: Layout | None = None,
    missing: float | Literal[False] | None = None,
    swap: bool = False,
    day_first: bool | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    min_user_ratings: int = 1,
    min_item_ratings: int = 1,
    limits: Limits = _DEFAULT_LIMITS,
) -> Reading:
    """As `read_ratings`, with a preview of the file and an account of its rows."""
    keywords = dict(locals())
    try:
        return _read(keywords.pop("source"), Options(**keywords))
    finally:
        pa.default_memory_pool().release_unused()


def _read(source: Source, chosen: Options) -> Reading:
    if isinstance(source, pd.DataFrame) and "kind" in source.attrs and "value" in source.columns:
        # A frame from `Ratings.to_frame` has nothing left to guess.
        missing = False if chosen.missing is None else chosen.missing
        chosen = replace(chosen, kind=chosen.kind or source.attrs["kind"], missing=missing)
    table, sheet, others = _open(source, chosen)
    if matrix := find_matrix(table, chosen):
        roles, entries = matrix.roles, matrix_entries(table, matrix, chosen)
    else:
        roles = guess_roles(table, chosen)
        entries = long_entries(table, roles, chosen)
    if entries.times is None:
        roles.pop("time", None)
    entries.notes[:0] = table.notes
    pa.default_memory_pool().release_unused()  # before merging, which is the peak
    ratings = to_ratings(entries, chosen)

    catalog, origins = Catalog.empty(), [sheet]
    if not chosen.swap and "item" in roles and roles.keys() & {"name", "category"}:
        ids = read_ids(roles["item"].cells) if matrix else entries.items
        times = None if matrix or not entries.times else entries.times.values
        catalog = catalog_of(ids, ratings.items, roles.get("name"), roles.get("category"), times)
    elif others and chosen.name is not False:
        catalog, origins = find_catalog(others, ratings.items)
    if len(catalog):
        origin = " and ".join(f"“{shorten(name)}”" for name in origins if name) or "the file"
        text = f"Found names or categories for {len(catalog):,} of {len(ratings.items):,} items in {origin}"
        ratings = replace(
            ratings,
            has_item_file=origins != [sheet],
            catalog=catalog,
            notes=(*ratings.notes, Note("guessed", text, len(catalog))),
        )
    return Reading(
        ratings,
        table.preview(),
        {role: column.name for role, column in roles.items()},
        "matrix" if matrix else "long",
        entries.missing,
        sheet or None,
        tuple(sorted([sheet, *(part.name for part in others)])) if sheet else (),
    )


def preview(
    source: Source, *, header: bool | None = None, sheet: str | None = None, limits: Limits = _DEFAULT_LIMITS
) -> pd.DataFrame:
    """The first rows as text, whatever they mean."""
    return _open(source, Options(header=header, sheet=sheet, limits=limits))[0].preview()


def read_catalog(source: Source, ratings: Ratings, *, limits: Limits = _DEFAULT_LIMITS) -> Catalog:
    """Names and categories from a table of items. Its length is how many of them `ratings` has."""
    parts = parts_of(source, Options(limits=limits))
    if len(parts) > 1 and len(catalog := find_catalog(parts, ratings.items)[0]):
        return catalog
    if len(parts) > 1 and parts[0].size:
        raise InputError(
            "No file in the zip has names for these items. Unpack it, and use the file of items."
        )
    return read_items(parts[0].load(False), ratings.items)


def _open(source: Source, options: Options) -> tuple[Table, str, list[Part]]:
    """The table of ratings, its name, and the other parts. The bytes of a plain file are let go here."""
    parts = parts_of(source, options)
    part = ratings_part(parts, options)
    table = part.load(False)
    others = [other for other in parts if other is not part]
    if others and options.sheet is None:
        text = f"Read “{shorten(part.name)}”, one of {len(parts)} tables in the file. The others are"
        table.notes.insert(
            0, Note("guessed", text, examples=tuple(shorten(other.name) for other in others[:8]))
        )
    return table, part.name, others
