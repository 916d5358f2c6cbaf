"""What a caller can tell the reader: limits, and corrections to its guesses."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

from recsys.data.ratings import Kind
from recsys.errors import InputError, LimitError

Layout: TypeAlias = Literal["long", "matrix"]
# A name or a position from 0. None asks for a guess, and False says that there is no such column.
ColumnChoice: TypeAlias = str | int | None

ROLES = ("user", "item", "value", "time", "name", "category")

_CELLS_PER_ROW = 20
# A cell that passes through an object of its own, as in a workbook, takes several times the memory.
OBJECT_COST = 4


@dataclass(frozen=True)
class Limits:
    """The most that reading will take on. Without `cells`, a table may have 20 cells for each of `rows`."""

    file_bytes: int = 8_000_000_000
    unpacked_bytes: int = 8_000_000_000
    rows: int = 200_000_000
    cells: int | None = None

    def check_file(self, size: int) -> None:
        _refuse_past(size, self.file_bytes, f"is larger than {_megabytes(self.file_bytes)}")

    def check_unpacked(self, size: int) -> None:
        _refuse_past(size, self.unpacked_bytes, f"unpacks to more than {_megabytes(self.unpacked_bytes)}")

    def check_rows(self, rows: int) -> None:
        _refuse_past(rows, self.rows, f"has more than {self.rows:,} rows of data")

    def check_cells(self, cells: int, cost: int = 1) -> None:
        most = self._most_cells // cost
        _refuse_past(cells, most, f"has more than {most:,} cells")

    def check_columns(self, columns: int) -> None:
        """A column takes the memory of a thousand cells, even with no rows in it."""
        most = min(max(self._most_cells // 1000, 1000), 100_000)
        _refuse_past(columns, most, f"has more than {most:,} columns")

    @property
    def _most_cells(self) -> int:
        return self.rows * _CELLS_PER_ROW if self.cells is None else self.cells


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `read` and `read_ratings`. None asks for a guess."""

    user: ColumnChoice = None
    item: ColumnChoice = None
    value: ColumnChoice = None
    time: ColumnChoice = None
    name: ColumnChoice = None
    category: ColumnChoice = None
    kind: Kind | None = None
    layout: Layout | None = None
    missing: float | Literal[False] | None = None
    swap: bool = False
    day_first: bool | None = None
    header: bool | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    min_user_ratings: int = 1
    min_item_ratings: int = 1
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        choices = {
            "kind": ("ratings", "interactions"),
            "layout": ("long", "matrix"),
            "decimal": (".", ","),
            "day_first": (True, False),
            "header": (True, False),
        }
        for option, allowed in choices.items():
            if (given := getattr(self, option)) is not None and given not in allowed:
                raise InputError(f"{option} can't be {given!r}. Use {allowed[0]!r} or {allowed[1]!r}.")
        if self.missing is not None and (self.missing is True or not isinstance(self.missing, Real)):
            raise InputError(f"missing can't be {self.missing!r}. Give a number, or False for no marker.")
        for option in ("min_user_ratings", "min_item_ratings"):
            if not isinstance(given := getattr(self, option), Integral) or int(given) < 0:
                raise InputError(f"{option} can't be {given!r}. Give a whole number, such as 5.")


def options_from_text(pairs: Iterable[str]) -> dict[str, Any]:
    """Keywords of `Options` from `name=value`: all text, but for true, false and numbers."""
    known = [each.name for each in fields(Options) if each.name != "limits"]
    options: dict[str, Any] = {}
    for pair in pairs:
        name, _, text = pair.partition("=")
        if name not in known or not text:
            raise InputError(f"Can't use “{pair}”. Write name=value, with one of: {', '.join(known)}.")
        is_plain = name != "sheet" and re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?", text.lower())
        options[name] = json.loads(text.lower()) if is_plain else text
    return options


def _refuse_past(amount: int, limit: int, problem: str) -> None:
    if amount > limit:
        raise LimitError(
            f"The file {problem}, which is the limit here. "
            "Use a part of it, or run Recsys Lab on your own machine with higher limits."
        )


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 1e6 else f"{size:,} bytes"
