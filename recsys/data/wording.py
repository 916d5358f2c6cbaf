"""Small helpers for the text of notes and messages."""

from collections.abc import Iterable, Sequence
from itertools import count


def shorten(text: str, length: int = 40) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def in_words(name: str) -> str:
    """A setting's or a role's name as prose."""
    return name.replace("_", " ")


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after any that came before."""
    unique: list[str] = []
    for name in names:
        candidates = (name if k == 1 else f"{name} #{k}" for k in count(1))
        unique.append(next(each for each in candidates if each not in unique))
    return unique
