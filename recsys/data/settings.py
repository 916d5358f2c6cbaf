"""Settings as dataclass fields whose metadata drives validation, widgets, the command line and search."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from recsys.errors import InputError


@dataclass(frozen=True)
class Setting:
    """`search` is the range (or the choices) that tuning tries; None leaves the setting alone."""

    default: Any
    help: str
    low: float = 0
    high: float = math.inf
    choices: tuple[Any, ...] = ()
    search: tuple[Any, ...] | None = None

    def checked(self, name: str, value: Any) -> Any:
        """The value in its plain Python type, so that equal settings have equal keys."""
        if isinstance(self.default, bool) or self.choices:
            allowed = self.choices or (False, True)
            if value not in allowed:
                raise InputError(f"{name} is {value!r}. Use one of: {', '.join(map(str, allowed))}.")
            return type(self.default)(value)
        whole = isinstance(self.default, int)
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not is_number or not self.low <= value <= self.high:
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{name} is {value!r}. Use {kind} from {self.low:,} to {self.high:,}.")
        return type(self.default)(value)


def setting(default: Any, help: str, low: float = 0, high: float = math.inf, **more: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(default, help, low, high, **more)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The part of a model that can be checked, shown and stored."""

    title: ClassVar[str]

    def __post_init__(self) -> None:
        for name, described in self.settings().items():
            object.__setattr__(self, name, described.checked(name, getattr(self, name)))

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        return {each.name: each.metadata["setting"] for each in fields(cls) if "setting" in each.metadata}

    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        values = {each.name: (getattr(self, each.name), each.default) for each in fields(self)}
        return {name: value for name, (value, default) in values.items() if value != default}

    def code(self) -> str:
        """The Python that builds this model."""
        return f"recsys.{type(self).__name__}({self.describe()})"

    def pairs(self, complete: bool = False) -> list[str]:
        """`name=value` for the changed settings, or for all. `from_pairs` reads them."""
        values = (
            {each.name: getattr(self, each.name) for each in fields(self)} if complete else self.changes()
        )
        return [f"{name}={value}" for name, value in values.items()]

    @classmethod
    def from_pairs(cls, pairs: Iterable[str]) -> Self:
        defaults, values = {each.name: each.default for each in fields(cls)}, {}
        for pair in pairs:
            name, _, text = (part.strip() for part in pair.partition("="))
            if name not in defaults:
                raise InputError(
                    f"{cls.title} has no setting “{name}”. It has: {', '.join(defaults) or 'none'}."
                )
            # Text that is not of the setting's type stays text, and the check names it.
            values[name] = text
            if not isinstance(defaults[name], str):
                with suppress(ValueError, RecursionError):
                    values[name] = json.loads(text.lower())
        return cls(**values)

    def describe(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self.changes().items())
