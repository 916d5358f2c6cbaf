"""A caller's corrections to the reader's guesses."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, get_args

from recsys.data.events import Kind
from recsys.data.reading.formats.sources import ParseOptions
from recsys.data.reading.formats.table import Layout
from recsys.errors import InputError

# A name or a position from 0. None asks for a guess, and False says that there is no such column.
ColumnChoice: TypeAlias = str | int | None

ROLES = ("user", "item", "value", "time", "name", "category", "order_id", "event", "session", "status")


@dataclass(frozen=True, kw_only=True)
class Options(ParseOptions):
    """The keywords of `read` and `read_ratings`. None asks for a guess."""

    user: ColumnChoice = None
    item: ColumnChoice = None
    value: ColumnChoice = None
    time: ColumnChoice = None
    name: ColumnChoice = None
    category: ColumnChoice = None
    order_id: ColumnChoice = None
    event: ColumnChoice = None
    session: ColumnChoice = None
    status: ColumnChoice = None
    weights: Mapping[str, float] | Literal[False] | None = None
    guest: str | int | None = None
    kind: Kind | None = None
    missing: float | Literal[False] | None = None
    swap: bool | None = None
    day_first: bool | None = None
    sheet: str | Sequence[str] | None = None
    decimal: Literal[".", ","] | None = None
    min_user_ratings: int = 1
    min_item_ratings: int = 1

    def __post_init__(self) -> None:
        choices = {
            "kind": ("ratings", "interactions"),
            "layout": get_args(Layout),
            "decimal": (".", ","),
            "day_first": (True, False),
            "header": (True, False),
        }
        for option, allowed in choices.items():
            if (given := getattr(self, option)) is not None and given not in allowed:
                raise InputError(f"{option} can't be {given!r}. Use {' or '.join(map(repr, allowed))}.")
        if self.missing is not None and (self.missing is True or not isinstance(self.missing, Real)):
            raise InputError(f"missing can't be {self.missing!r}. Give a number, or False for no marker.")
        if self.weights and not (
            isinstance(self.weights, Mapping) and all(map(_is_weight, self.weights.values()))
        ):
            raise InputError(
                "weights must give a number for each event type, as in {'view': 0.1, 'purchase': 1}."
            )
        for option in ("min_user_ratings", "min_item_ratings"):
            if not isinstance(given := getattr(self, option), Integral) or int(given) < 0:
                raise InputError(f"{option} can't be {given!r}. Give a whole number, such as 5.")

    def after_swap(self, role: str) -> str:
        """The role that a column plays in the end."""
        return {"user": "item", "item": "user"}.get(role, role) if self.swap else role


def _is_weight(given: object) -> bool:
    return isinstance(given, Real) and abs(float(given)) <= 1e9


def options_from_text(pairs: Iterable[str]) -> dict[str, Any]:
    """Keywords of `Options` from `name=value`: all text, but for true, false and numbers.

    Weights are written `view:0.1,purchase:1`, and several sheets as `sheet=` for each.
    """
    known = [each.name for each in fields(Options) if each.name != "limits"]
    options: dict[str, Any] = {}
    for pair in pairs:
        name, _, text = pair.partition("=")
        if name not in known or not text:
            raise InputError(f"Can't use “{pair}”. Write name=value, with one of: {', '.join(known)}.")
        if name == "sheet":
            options[name] = [*options.get(name, ()), text]
        elif name == "weights" and ":" in text:
            options[name] = {
                key: _plain(value) for key, _, value in (each.rpartition(":") for each in text.split(","))
            }
        else:
            options[name] = _plain(text)
    return options


def options_as_text(options: Mapping[str, Any]) -> list[str]:
    return [
        f"{name}={each}"
        for name, value in options.items()
        for each in (value if isinstance(value, list) else [value])
    ]


def _plain(text: str) -> Any:
    return (
        json.loads(text.lower()) if re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?", text.lower()) else text
    )
