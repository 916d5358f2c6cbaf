"""The reader's public functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from recsys.data.catalog import Catalog
from recsys.data.events import Kind
from recsys.data.ratings import Note, Ratings
from recsys.data.reading.formats.limits import Limits
from recsys.data.reading.formats.sources import Part, Source, parts_of
from recsys.data.reading.formats.table import Doubt, Layout, Table
from recsys.data.reading.meaning.choosing import find_catalog, ratings_parts
from recsys.data.reading.meaning.combining import stacked, with_customers
from recsys.data.reading.meaning.doubts import doubts_about
from recsys.data.reading.meaning.entries import Entries
from recsys.data.reading.meaning.ids import read_ids
from recsys.data.reading.meaning.long import long_entries
from recsys.data.reading.meaning.matrix import find_matrix
from recsys.data.reading.meaning.merging import to_ratings
from recsys.data.reading.meaning.names import catalog_of, read_items
from recsys.data.reading.meaning.options import ColumnChoice, Options
from recsys.data.reading.meaning.roles import Roles, guess_roles
from recsys.data.reading.meaning.wide import matrix_entries
from recsys.data.storable import storable
from recsys.data.wording import listed, shorten
from recsys.errors import InputError, names_its_keywords

_DEFAULT_LIMITS = Limits()


@storable("Reading")
@dataclass(frozen=True, eq=False)
class Reading:
    """Ratings, and how the file was understood.

    `roles` names the column of each role before any `swap`, so that it can be passed back as options.
    `sheets` lists the source's tables, and `used` those that hold the ratings; `sheet` is the first.
    `event_types` has each type's rows, weight and effect. The counts are of rows that are not blank, or of
    the filled cells of a matrix.
    """

    ratings: Ratings
    preview: pd.DataFrame
    roles: dict[str, str]
    layout: Layout
    missing: float | None
    sheet: str | None
    sheets: tuple[str, ...]
    event_types: pd.DataFrame | None = None
    used: tuple[str, ...] = ()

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


class UnclearError(InputError):
    """The file can be read, but a guess is doubtful. `keywords` would confirm the best guess, `reading`."""

    def __init__(self, reading: Reading, doubts: list[Doubt]) -> None:
        self.reading, self.doubts = reading, [doubt.text for doubt in doubts]
        self.keywords = {name: value for doubt in doubts for name, value in doubt.keywords.items()}
        confirming = ", ".join(f"{name}={value!r}" for name, value in self.keywords.items())
        super().__init__(
            f"It is unclear how to read the file. {' '.join(self.doubts)} If that is right, confirm it "
            f"with {confirming}. If not, set {listed(list(self.keywords))} otherwise."
        )


@names_its_keywords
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
    session: ColumnChoice = None,
    status: ColumnChoice = None,
    weights: Mapping[str, float] | Literal[False] | None = None,
    guest: str | int | None = None,
    kind: Kind | None = None,
    layout: Layout | None = None,
    missing: float | Literal[False] | None = None,
    swap: bool | None = None,
    day_first: bool | None = None,
    header: bool | None = None,
    sheet: str | Sequence[str] | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    min_user_ratings: int = 1,
    min_item_ratings: int = 1,
    limits: Limits = _DEFAULT_LIMITS,
) -> Ratings:
    """Read a path, a binary file, a DataFrame, or a list of these as one.

    Each keyword overrides a guess: see docs/data-formats.md. A doubtful guess raises `UnclearError`.
    """
    return read(**locals()).ratings


@names_its_keywords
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
    session: ColumnChoice = None,
    status: ColumnChoice = None,
    weights: Mapping[str, float] | Literal[False] | None = None,
    guest: str | int | None = None,
    kind: Kind | None = None,
    layout: Layout | None = None,
    missing: float | Literal[False] | None = None,
    swap: bool | None = None,
    day_first: bool | None = None,
    header: bool | None = None,
    sheet: str | Sequence[str] | None = None,
    encoding: str | None = None,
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


def best_reading(source: Source, **options: Any) -> Reading:
    """As `read`, with any doubts among the notes, for a file that its owner has seen read before."""
    try:
        return read(source, **options)
    except UnclearError as unclear:
        if (guest := unclear.keywords.get("guest")) is not None:  # nobody is dropped on a doubt alone
            kept = f"The user “{shorten(guest)}” has far more rows than any other, and may be all the guests"
            return noted(best_reading(source, **options | {"guest": False}), kept)
        return noted(unclear.reading, *(doubt.removesuffix(".") for doubt in unclear.doubts))


def noted(reading: Reading, *texts: str) -> Reading:
    notes = (*reading.ratings.notes, *(Note("guessed", text) for text in texts))
    return replace(reading, ratings=replace(reading.ratings, notes=notes))


def _read(source: Source, chosen: Options) -> Reading:
    is_own_frame = isinstance(source, pd.DataFrame) and "kind" in source.attrs and "value" in source.columns
    if isinstance(source, pd.DataFrame) and is_own_frame:  # nothing is left to guess
        chosen = replace(chosen, kind=chosen.kind or source.attrs["kind"], missing=chosen.missing or False)
        is_own_frame = chosen.kind == source.attrs["kind"] and chosen.missing is False
    table, used, others = _open(source, chosen)
    if matrix := find_matrix(table, chosen):
        roles, entries = matrix.roles, matrix_entries(table, matrix, chosen)
    else:
        roles = guess_roles(table, chosen)
        entries = long_entries(table, roles, chosen, is_own_frame)
    if entries.times is None:
        roles.pop("time", None)
    entries.notes[:0] = table.notes
    pa.default_memory_pool().release_unused()  # before merging, which is the peak
    ratings, item_files = _with_names(to_ratings(entries, chosen), entries, roles, others, chosen)
    doubts = [*table.doubts, *entries.doubts]
    if not (matrix or is_own_frame):
        doubts += doubts_about(ratings, entries.losses, table, roles, chosen)
    if strays := [
        f"“{shorten(part.name)}”" for part in others if part.origin == "file" and part.name not in item_files
    ]:
        text = f"{listed(strays)} went unused: it has neither the ratings' columns nor item names."
        doubts += [] if chosen.sheet else [Doubt(text, {"sheet": used})]
    reading = Reading(
        ratings,
        table.preview(),
        {role: column.name for role, column in roles.items()},
        "matrix" if matrix else table.layout,
        entries.missing,
        used[0] or None,
        tuple(sorted(filter(None, [*used, *(part.name for part in others)]))),
        entries.event_types,
        tuple(filter(None, used)),
    )
    if doubts:
        raise UnclearError(reading, doubts)
    return reading


def _with_names(
    ratings: Ratings, entries: Entries, roles: Roles, others: list[Part], chosen: Options
) -> tuple[Ratings, list[str]]:
    """With the names and categories in the table's own columns and in other parts, and those parts' names."""
    catalog, origins = (
        find_catalog(others, ratings.items) if chosen.name is not False else (Catalog.empty(), [])
    )
    if not chosen.swap and "item" in roles and roles.keys() & {"name", "category"}:
        is_long = entries.unit == "row"
        ids = entries.items if is_long else read_ids(roles["item"].cells)
        times = entries.times.values if is_long and entries.times else None
        ratings = replace(
            ratings, catalog=catalog_of(ids, ratings.items, roles.get("name"), roles.get("category"), times)
        )
    if len(catalog):
        ratings = ratings.with_catalog(catalog)
    if found := len(ratings.catalog):
        origin = listed([f"“{shorten(name)}”" for name in origins] or ["the file"])
        text = f"Found names or categories for {found:,} of {len(ratings.items):,} items in {origin}"
        ratings = replace(ratings, notes=(*ratings.notes, Note("guessed", text, found)))
    return ratings, origins


def preview(
    source: Source,
    *,
    header: bool | None = None,
    sheet: str | Sequence[str] | None = None,
    encoding: str | None = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> pd.DataFrame:
    """The first rows as text, whatever they mean."""
    return _open(source, Options(header=header, sheet=sheet, encoding=encoding, limits=limits))[0].preview()


def sheets_of(source: Source, *, limits: Limits = _DEFAULT_LIMITS) -> list[str]:
    """The names that `sheet` can take."""
    return sorted(part.name for part in parts_of(source, Options(limits=limits)) if part.name)


def read_catalog(
    source: Source, ratings: Ratings, *, encoding: str | None = None, limits: Limits = _DEFAULT_LIMITS
) -> Catalog:
    """Names and categories from a table of items. Its length is how many of them `ratings` has."""
    parts = parts_of(source, Options(layout="long", encoding=encoding, limits=limits))
    if len(parts) > 1 and len(catalog := find_catalog(parts, ratings.items)[0]):
        return catalog
    if len(parts) > 1 and parts[0].size:
        raise InputError(
            "No file in the zip has names for these items. Unpack it, and use the file of items."
        )
    return read_items(parts[0].load(False), ratings.items)


def _open(source: Source, options: Options) -> tuple[Table, list[str], list[Part]]:
    """The table of ratings, its parts' names, and the other parts. A plain file's bytes are let go here."""
    parts = parts_of(source, options)
    chosen, unsure = ratings_parts(parts, options)
    used = [part.name for part in chosen]
    table, orders = with_customers(
        stacked(chosen, options.limits), [part for part in parts if part.name not in used]
    )
    others = [part for part in parts if part.name not in (*used, orders)]
    if others and not options.sheet:
        text = (
            f"Read {listed([f'“{shorten(name)}”' for name in used])}, of {len(parts)} tables. The others are"
        )
        table.notes.insert(
            0, Note("guessed", text, examples=tuple(shorten(part.name) for part in others[:8]))
        )
    if unsure:
        text = f"“{shorten(unsure[0].name)}” has the same columns as “{shorten(used[0])}”, and was left out."
        table.doubts.append(Doubt(text, {"sheet": used}))
    return table, used, others
