"""Whether a reading makes sense. A choice that the caller made is never doubted."""

import re
from collections.abc import Iterator

import numpy as np

from recsys.data.ratings import Note, Ratings
from recsys.data.reading.formats import words
from recsys.data.reading.formats.table import Column, Doubt, Table, listing
from recsys.data.reading.meaning.options import Options
from recsys.data.reading.meaning.roles import Roles
from recsys.data.wording import counted, shorten

_ENOUGH_ROWS = 12


def doubts_about(
    ratings: Ratings, lost: list[Note], table: Table, roles: Roles, options: Options
) -> Iterator[Doubt]:
    """What speaks against the reading of a long table."""
    unused = [column for column in table.columns[table.saved_index :] if column not in roles.values()]
    for role in ("user", "item", "value"):
        if role in roles and getattr(options, role) is None:
            column = roles[role]
            if role == "value":
                problem = _against_value(column, roles, unused, ratings)
            else:
                count = len(ratings.users if options.after_swap(role) == "user" else ratings.items)
                problem = _against_ids(role, count, len(ratings.log), roles, unused)
            if problem:
                yield Doubt(
                    f"“{shorten(column.name)}” was read as the {role}, but {problem}.", {role: column.name}
                )
    if sum(note.count for note in lost) > max(len(table) / 2, _ENOUGH_ROWS) and None in (
        options.user,
        options.item,
    ):
        text = f"Most rows could not be used. {max(lost, key=lambda note: note.count).text}."
        yield Doubt(text, {role: roles[role].name for role in ("user", "item")})


def _against_ids(role: str, count: int, rows: int, roles: Roles, unused: list[Column]) -> str:
    column, is_order = roles[role], role == "user" and words.match_order(roles[role].heading)
    if count == 1 and rows >= _ENOUGH_ROWS / 2:
        return f"then there is only one {role}, and models learn from what many have in common"
    if role == "item" and _holds_lists(column):
        return "its cells look like lists of items. Give each item a row, or each basket a line of its own"
    if is_order and (people := [each for each in unused if _is_ids(each) and each.describes(column)]):
        return f"it holds orders, and {listing(people)} might name the customer"
    if role == "item" and rows >= _ENOUGH_ROWS and _never_repeats(column) and _never_repeats(roles["user"]):
        return "no item and no user comes twice, so the table seems to be a list and not a log"
    if rows < _ENOUGH_ROWS or words.is_plain(column.heading, role):
        return ""
    if count <= 3 or (count <= 10 and rows > 100 * count):
        return f"then {counted(rows, 'row')} have only {counted(count, role)}"
    if column.is_dates or (column.is_epoch and count > rows / 2):
        return "its values look like times"
    other = roles["item" if role == "user" else "user"]
    if _never_repeats(column) or (role == "user" and _never_repeats(other)):
        return "the table has a row for each user or for each item, so it seems to be a list and not a log"
    rivals = [
        each
        for each in unused
        if _is_ids(each) and not any(each.describes(roles[side]) for side in ("user", "item"))
    ]
    is_headed = (
        words.match_user(column.heading)
        or words.match_item(column.heading)
        or words.match_name(column.heading)
    )
    return f"{listing(rivals)} could be the {role} as well" if rivals and not is_headed else ""


def _against_value(column: Column, roles: Roles, unused: list[Column], ratings: Ratings) -> str:
    numbers = column.numbers
    if len(column.filled) < 2 or not len(numbers) or words.match(column.heading, words.COUNT):
        return ""
    if column.is_epoch:
        return "its numbers look like times"
    # Counts have a long tail, and scales end by 100.
    if column.is_whole and numbers.max() > 100 and np.median(numbers) > max(numbers.max() / 5, 90):
        return "its numbers look like ids"
    for role in ("user", "item"):
        if column.describes(roles[role]) and len(np.unique(ratings.values[:10_000])) > 1:
            return f"it never varies for one {role}, so it seems to be a fact about the {role}"
    if words.match(column.heading, words.RATING) or words.mentions_rating(column.heading):
        return ""
    if named := words.match(column.heading, words.AMOUNT):
        return "its heading does not say that it is a rating or a count" if named[1] else ""
    rivals = [
        each for each in unused if each.is_numeric and len(each.filled) > 1 and not _never_repeats(each)
    ]
    rivals = [
        each for each in rivals if each.is_scale >= column.is_scale and not each.describes(roles["item"])
    ]
    if rivals:
        return f"{listing(rivals)} could be the value as well"
    return (
        "its numbers look like a measurement"
        if column.mostly(re.compile(r"-?\d{2,3}\.\d{5,}").fullmatch)
        else ""
    )


def _is_ids(column: Column) -> bool:
    """Whether it has many labels that come again, unlike a text, a time or a scale."""
    is_varied = 10 < len(np.unique(column.head)) < 0.9 * len(column.head)
    is_time = column.is_dates or column.is_epoch or words.match(column.heading, words.TIME)
    return is_varied and column.is_whole and not (column.is_scale or is_time)


def _never_repeats(column: Column) -> bool:
    return len(np.unique(column.head)) == len(column.head) and column.is_whole and column.variety == 1


def _holds_lists(column: Column) -> bool:
    """A title with a comma is no list: its parts do not turn up in other titles."""
    lists = [re.split(r"\s*[,;|]\s*", re.sub(r"""[\[\]{}'"]""", "", text)) for text in column.filled]
    parts = [part for each in lists for part in each]
    is_bracketed = column.mostly(re.compile(r"\[.*\]").fullmatch) and len(parts) > len(lists)
    return is_bracketed or (
        len(set(map(len, lists))) > 2 and len(parts) > 1.5 * len(lists) and len(set(parts)) < 0.6 * len(parts)
    )
