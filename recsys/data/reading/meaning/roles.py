"""Which column of a long table has which role: the user, the item, the value, the time and so on."""

import re
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from recsys.data.reading.formats import words
from recsys.data.reading.formats.table import Column, Table, listing
from recsys.data.reading.meaning.event_types import holds_event_types
from recsys.data.reading.meaning.options import ROLES, Options
from recsys.data.reading.meaning.shops import status_columns
from recsys.data.wording import shorten
from recsys.errors import InputError

Roles = dict[str, Column]

# Amazon's ASIN, an ISBN, an IMDb id, and a title with its year.
_PRODUCT_CODE = re.compile(r"B0[0-9A-Z]{8}|\d{9}X|0\d{9}|97[89]\d{10}|tt\d{7,}|.* \((19|20)\d\d\)")
_ORDER_NAME = re.compile(r"^\S*\d{4}\S*$")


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
    guess.order_and_event()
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
        self.offer("user", _best_ids(self.free, words.match_user))
        self.offer("item", _best_ids(self.free, words.match_item))
        self.offer("time", time_column(self.free))
        self.offer("event", _first(column for column in self.free if holds_event_types(column)))
        if "item" in self.roles:
            self.order_and_event()
        for names in (words.RATING, words.COUNT, words.AMOUNT):
            match = partial(words.match, words=names)
            self.offer("value", best([column for column in self.free if column.is_numeric], match))
        # A rating column full of words is for the reader to refuse, not to pass over.
        self.offer(
            "value", _first(c for c in self.free if c.filled and words.key(c.heading) in words.PLAIN_VALUE)
        )
        self.offer("value", _first(c for c in self.free if c.is_numeric and words.mentions_rating(c.heading)))
        self._ids_by_name()
        if "user" not in self.roles and (order := self.roles.get("order_id")):
            self.roles["user"] = order  # with no customer, each order is a user
            del self.roles["order_id"]

    def _ids_by_name(self) -> None:
        """A lone “Name” may be a person's or an item's. It takes a second id column to tell."""
        names = [column for column in self.free if words.key(column.heading) in words.NAME]
        if "user" in self.roles:
            self.offer("item", best(self.free, words.match_name))
        elif len(names) + ("item" in self.roles) > 1:
            self.offer("item", best(names, words.match_name))
            if "value" in self.roles or len(self.table.columns) == 2:
                self.offer("user", _first(c for c in names if c in self.free and not _is_title(c)))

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
        self.offer("time", _first(column for column in rest if column.is_epoch))
        numeric = [c for c in rest if c not in self.taken and c.is_numeric and c.numbers.any()]
        is_only_other = len(self.free) == 1 and self.roles.keys() <= {"user", "item", "time"}
        if (
            self.table.headings is None
            or len(wanted) == 2
            or (is_only_other and not words.match_order(self.roles["user"].heading))
        ):
            varied = [column for column in numeric if len(column.filled) > 1]
            own = [column for column in varied if not column.describes(self.roles["item"])]
            self.offer(
                "value",
                _first(
                    [
                        *sorted((c for c in own if c.is_scale), key=lambda c: len(c.filled) < 3),
                        *own,
                        *(c for c in numeric if c.is_scale),
                    ]
                ),
            )

    def _ids_by_position(self, wanted: list[str], free: list[Column]) -> None:
        candidates = [column for column in free if column.is_whole]
        if len(candidates) > len(wanted):
            if self.table.headings is not None and (len(wanted) == 1 or "value" in self.roles):
                # Where some headings are known, the order says little: take ids only if no choice is left.
                candidates = [
                    c for c in candidates if not (c.is_epoch or c.is_scale or _is_detail(c, ids=False))
                ]
                candidates = candidates if len(candidates) == len(wanted) else []
            elif len(wanted) == 2 and (value := _value_among_ids(*candidates[:3])):
                candidates.remove(value)
        ids = candidates[: len(wanted)]
        if len(ids) < len(wanted):
            raise InputError(
                f"Can't tell which column is the {' and which is the '.join(wanted)}, among "
                f"{listing(self.table.columns)}. "
                "Choose them, or head the columns “user”, “item” and “rating”."
            )
        if len(ids) == 2 and _has_product_codes(ids[0]) and not _has_product_codes(ids[1]):
            ids.reverse()
        for role, column in zip(wanted, ids, strict=True):
            self.offer(role, column)

    def descriptions(self) -> None:
        """A name or category column counts only if it says the same of an item each time."""
        has_reviews = any(words.key(column.heading) in words.REVIEW for column in self.free)
        for role, match in (("name", words.match_name), ("category", words.match_category)):
            fitting = []
            for column in (column for column in self.free if match(column.heading)):
                agreed = column.agreement(self.roles["item"])
                # Beside the text of a review, a title is the review's until it shows otherwise.
                needed = max(0.7 * len(agreed), has_reviews and _is_title(column))
                fitting += [column] * int(agreed.sum() >= needed)
            self.offer(role, best(fitting, match))

    def order_and_event(self) -> None:
        filled = [column for column in self.free if column.filled]
        # Shopify heads the order's number “Name”.
        self.offer(
            "order_id",
            _first(c for c in filled if words.key(c.heading) == "name" and c.mostly(_ORDER_NAME.search)),
        )
        self.offer("order_id", best(filled, words.match_order))
        self.offer("session", best(self.free, partial(words.match_id, words=words.SESSION)))
        self.offer("status", _first(status_columns(self.table.columns)))
        # A bare “type” may be the item's.
        events = [
            column
            for column in self.free
            if (key := words.key(column.heading)) in words.EVENT
            and not (key == "type" and column.describes(self.roles["item"]))
        ]
        self.offer("event", best(events, partial(words.match, words=words.EVENT)))


def _first(columns: Iterable[Column]) -> Column | None:
    return next(iter(columns), None)


def _best_ids(columns: list[Column], match: Callable[[str], tuple[int, ...] | None]) -> Column | None:
    """As `best`, passing over a column that is mostly empty or numbers the lines, if another will do."""
    headed = [column for column in columns if column.filled and match(column.heading)]
    most = max((len(column.filled) for column in headed), default=0)

    def is_poor(column: Column) -> bool:
        numbers_lines = (column.is_scale and 2 * len(column.filled) < most) or (
            column.is_numeric and len(column.filled) == len(column.sample) > 20 and column.variety == 1
        )
        return numbers_lines or len(column.filled) < 2 or 2 * column.filled.total() < len(column.sample)

    return best(
        [c for c in headed if len(headed) > 1 and not is_poor(c) and not (match(c.heading) or (1,))[0]]
        or headed,
        match,
    )


def _is_title(column: Column) -> bool:
    return words.key(column.heading) in ("title", "description")


def _is_description(column: Column) -> bool:
    return _is_title(column) or words.match_category(column.heading) is not None


def _is_detail(column: Column, ids: bool = True) -> bool:
    ending = "".join(words.tokens(column.heading)[-1:])
    if ending.endswith("id"):
        return ids
    return ending in words.DETAIL or ending.endswith("price")


def _is_about_others(column: Column) -> bool:
    return bool(re.search("birth|dob|releas|publi|signup|regist|joined", words.key(column.heading)))


def _is_dated_number(column: Column) -> bool:
    """Whether the heading says date, above numbers such as 20240131, a spreadsheet's 45322, or day 312."""
    usual = np.median(column.numbers)
    is_date = bool(re.search("date|datum|日期", words.key(column.heading)))
    is_date |= not column.is_whole and 35_000 < column.numbers.min() <= column.numbers.max() < 55_000
    is_day = words.key(column.heading) == "day" and column.numbers.max() > 31
    return (
        is_day
        or (is_date and usual > 1900)
        or any(1950 * unit < usual < 2100 * unit for unit in (1e4, 1e8, 1e10))
    )


def _counts_rows(column: Column) -> bool:
    start = column.sample[:20]
    return (
        any(start == [str(first + at) for at in range(len(start))] for first in (0, 1))
        and column.variety == 1
    )


def _value_among_ids(first: Column, second: Column, third: Column) -> Column | None:
    """The value, where the order is user, rating, item or the like. A user and an item make a rare pair."""
    if first.is_scale == second.is_scale or third.is_scale or third.is_epoch:
        return None
    if third.is_numeric and third.variety > 0.3:
        return None
    value, other = (first, second) if first.is_scale else (second, first)
    return value if _repeated(first, second) > 0.1 and _repeated(other, third) < 0.002 else None


def _repeated(*columns: Column) -> float:
    """The share of rows that have the same cells in these columns as an earlier row."""
    return float(pd.DataFrame({column.name: column.head for column in columns}).duplicated().mean())


def _has_product_codes(column: Column) -> bool:
    return column.mostly(_PRODUCT_CODE.fullmatch, share=0.5)
