"""Which column of a long table is the user, the item, the value, the time, the name and the category."""

import re
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from recsys.data.reading import words
from recsys.data.reading.options import ROLES, Options
from recsys.data.reading.table import Column, Table, shorten
from recsys.errors import InputError

Roles = dict[str, Column]

# Amazon's ASIN, an ISBN, and an IMDb title.
_PRODUCT_CODE = re.compile(r"B0[0-9A-Z]{8}|\d{9}X|0\d{9}|97[89]\d{10}|tt\d{7,}")
_ENOUGH_ROWS = 50


def best(columns: Iterable[Column], match: Callable[[str], tuple[int, ...] | None]) -> Column | None:
    """The column whose heading matches best, and the first of equals."""
    found = [(rank, at, c) for at, c in enumerate(columns) if (rank := match(c.heading)) is not None]
    return min(found)[2] if found else None


def chosen_roles(table: Table, options: Options) -> Roles:
    choices = {role: getattr(options, role) for role in ROLES}
    roles = {r: table.column(c, r) for r, c in choices.items() if c is not None and c is not False}
    exclusive = [roles[role] for role in ("user", "item", "value", "time") if role in roles]
    if twice := [column for column in exclusive if exclusive.count(column) > 1]:
        raise InputError(f"The column “{shorten(twice[0].name)}” has two roles. Choose a column for each.")
    return roles


def time_column(columns: list[Column]) -> Column | None:
    """By its heading, as long as it holds times and not durations, or else the only column of dates."""
    dates = [column for column in columns if column.is_dates and not _is_about_others(column)]
    numbered = [
        column
        for column in columns
        if column.is_numeric
        and (column.is_epoch or words.key(column.heading) == "timestamp" or _is_dated_number(column))
    ]
    named = best([*dates, *numbered], partial(words.match, words=words.TIME))
    return named or (dates[0] if dates else None)


def guess_roles(table: Table, options: Options) -> Roles:
    if len(table.columns) < 2:
        raise InputError(
            "The file has only one column, and ratings need at least a user and an item. "
            "Separate the columns with commas, semicolons or tabs."
        )
    guess = _Guess(table, options)
    guess.by_heading()
    guess.by_position()
    guess.descriptions()
    return {role: guess.roles[role] for role in ROLES if role in guess.roles}


class _Guess:
    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        self.roles = chosen_roles(table, options)
        self.declined = {role for role in ROLES[2:] if getattr(options, role) is False}
        self.taken = set(self.roles.values())

    @property
    def free(self) -> list[Column]:
        columns = self.table.columns[self.table.saved_index :]
        return [column for column in columns if column not in self.taken]

    def offer(self, role: str, column: Column | None) -> None:
        if column is not None and role not in self.roles:
            self.taken.add(column)
            if role not in self.declined:
                self.roles[role] = column

    def by_heading(self) -> None:
        self.offer("user", best(self.free, _match_user))
        self.offer("item", best(self.free, partial(words.match_id, words=words.ITEM)))
        self.offer("time", time_column(self.free))
        for names in (words.RATING, words.COUNT, words.AMOUNT):
            match = partial(words.match, words=names)
            self.offer("value", best([column for column in self.free if column.is_numeric], match))
        # A rating column full of words is for the reader to refuse, not to pass over.
        self.offer("value", best([c for c in self.free if c.filled], _match_plain_rating))
        if "user" in self.roles:
            self.offer("item", best(self.free, words.match_name))
        elif len(titled := [c for c in self.free if words.key(c.heading) in words.NAME]) > 1 - (
            "item" in self.roles
        ):
            self.offer("item", best(titled, words.match_name))
            if "value" in self.roles or len(self.table.columns) == 2:
                self.offer("user", next((c for c in titled if c in self.free and not _is_title(c)), None))

    def by_position(self) -> None:
        """Fill the roles that no heading names, in the usual order: user, item, value, time."""
        wanted = [role for role in ("user", "item") if role not in self.roles]
        free = [column for column in self.free if column.filled and not _is_description(column)]
        if len(wanted) == 2 and len(free) > 3 and _counts_rows(free[0]):
            free = free[1:]
        if len(wanted) == 2 and len(free) > 3 and free[0].is_epoch and free[0].variety > 0.9:
            self.offer("time", free.pop(0))
        if wanted:
            self._ids_by_position(wanted, free)
        rest = [column for column in free if column not in self.taken and not _is_detail(column)]
        self.offer("time", next((column for column in rest if column.is_epoch), None))
        numeric = [c for c in rest if c not in self.taken and c.is_numeric and c.numbers.any()]
        if self.table.headings is None or len(numeric) == len(self.free) == 1 or len(wanted) == 2:
            varied = [column for column in numeric if len(column.filled) > 1]
            self.offer("value", next(iter([c for c in varied if c.is_scale] + varied + numeric), None))

    def _ids_by_position(self, wanted: list[str], free: list[Column]) -> None:
        named = self.table.headings is not None and (len(wanted) == 1 or "value" in self.roles)
        candidates = [column for column in free if not (column.is_numeric and (column.numbers % 1).any())]
        if len(candidates) > len(wanted):
            early_value = next((column for column in candidates[: len(wanted)] if column.is_scale), None)
            later = [column for column in free[len(wanted) :] if not column.is_epoch]
            if (
                early_value
                and later
                and "value" not in self.roles
                and _value_comes_early(early_value, free, later)
            ):
                candidates.remove(early_value)
            elif named:
                unlike_ids = [c for c in candidates if c.is_epoch or c.is_scale or _is_detail(c, ids=False)]
                candidates = [column for column in candidates if column not in unlike_ids]
                candidates = candidates if len(candidates) == len(wanted) else []
        ids = candidates[: len(wanted)]
        if len(ids) < len(wanted) or self._are_implausible(ids, free):
            raise InputError(
                f"Can't tell which column is the {' and which is the '.join(wanted)}, among "
                f"{self.table.listing}. Choose the columns, or head them “user”, “item” and “rating”."
            )
        if len(ids) == 2 and _has_product_codes(ids[0]) and not _has_product_codes(ids[1]):
            ids.reverse()
        for role, column in zip(wanted, ids, strict=True):
            self.offer(role, column)

    def _are_implausible(self, ids: list[Column], free: list[Column]) -> bool:
        """Whether this is a list of things, or has a rating where an id should be."""
        if len(self.table) < _ENOUGH_ROWS:
            return False
        if (
            len(free) == len(ids)
            and "value" not in self.roles
            and ids[-1].is_scale
            and len(ids[-1].filled) < 6
        ):
            return True
        first = self.roles.get("item", ids[0]) if len(ids) == 1 else ids[0]
        return len(first.filled) == len(first.sample) and first.variety == 1

    def descriptions(self) -> None:
        """A name or category column counts only if it says the same of an item each time."""
        item = self.roles["item"]
        for role, match in (
            ("name", words.match_name),
            ("category", partial(words.match, words=words.CATEGORY)),
        ):
            named = [column for column in self.free if match(column.heading) and _follows(column, item)]
            self.offer(role, best(named, match))


def _match_user(heading: str) -> tuple[int, ...] | None:
    # A customer's name is a better id than the number of a session.
    found = words.match_id(heading, words.USER)
    return found and (found[2] >= words.USER["session"], *found)


def _match_plain_rating(heading: str) -> tuple[int, ...] | None:
    return (0,) if words.key(heading) in ("rating", "stars", "score", "评分", "value") else None


def _is_title(column: Column) -> bool:
    return words.key(column.heading) in ("title", "description")


def _is_description(column: Column) -> bool:
    return _is_title(column) or words.match(column.heading, words.CATEGORY) is not None


def _is_detail(column: Column, ids: bool = True) -> bool:
    ending = "".join(words.tokens(column.heading)[-1:])
    if ending.endswith("id"):
        return ids
    return ending in words.DETAIL or ending.endswith("price")


def _is_about_others(column: Column) -> bool:
    return bool(re.search("birth|dob|releas|publi|signup|regist|joined", words.key(column.heading)))


def _is_dated_number(column: Column) -> bool:
    """Whether the heading says date, above numbers such as 20240131 or a spreadsheet's 45322."""
    usual = np.median(column.numbers)
    is_date = bool(re.search("date|datum|日期", words.key(column.heading)))
    return (is_date and usual > 1900) or any(1950 * unit < usual < 2100 * unit for unit in (1e4, 1e8, 1e10))


def _counts_rows(column: Column) -> bool:
    start = column.sample[:20]
    return (
        any(start == [str(first + at) for at in range(len(start))] for first in (0, 1))
        and column.variety == 1
    )


def _value_comes_early(scale: Column, free: list[Column], later: list[Column]) -> bool:
    """Whether the order is user, rating, item or the like. Few items with counts look much the same."""
    if any(column.is_scale for column in later) or sum(column.is_scale for column in free) > 1:
        return False
    last = later[0]
    if not last.is_numeric:
        return len(last.filled) > len(scale.filled) or len(free) == 3
    return bool(
        last.numbers.min() > 10 and not (last.numbers % 1).any() and scale is free[0] and _unsorted(scale)
    )


def _unsorted(column: Column) -> bool:
    return len(column.filled) < 11 and column.sample != sorted(column.sample, key=column.sample.index)


def _has_product_codes(column: Column) -> bool:
    return 2 * sum(n for text, n in column.filled.items() if _PRODUCT_CODE.fullmatch(text)) > len(
        column.sample
    )


def _follows(column: Column, item: Column) -> bool:
    first: dict[str, str] = {}
    agreed = []
    for label, text in zip(item.sample, column.sample, strict=True):
        if text and label in first:
            agreed.append(first[label] == text)
        elif text:
            first[label] = text
    return sum(agreed) >= 0.7 * len(agreed)
