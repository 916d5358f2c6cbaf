"""A wide table, with a row for each user and a column for each item, or the other way round."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from recsys.data.reading.formats import words
from recsys.data.reading.formats.cells import is_blank, to_number
from recsys.data.reading.formats.table import Column, Doubt, Table
from recsys.data.reading.meaning.options import Options
from recsys.data.reading.meaning.roles import Roles, best, chosen_roles, time_column
from recsys.data.wording import shorten
from recsys.errors import InputError

# Labels and times stand at the left, and this many columns show what the rest are like.
_JUDGED_COLUMNS = 40
_NOT_ITEMS = {*words.SUMMARY, "id", "index", "age", "year", "gender", "sex", "phone", "zip", "年龄", "序号"}


@dataclass(frozen=True)
class Matrix:
    """`roles` has the column of row labels, as "user" or as "item", and any time, name or category."""

    roles: Roles
    cells: list[Column]
    ignored: list[Column]

    @property
    def labels(self) -> Column | None:
        return self.roles.get("user") or self.roles.get("item")


def find_matrix(table: Table, options: Options) -> Matrix | None:
    """The table as a matrix, or None where it is a long table."""
    chosen = chosen_roles(table, options)
    if options.layout not in (None, "matrix") or (options.layout is None and _is_named_long(table, chosen)):
        return None
    matrix = _as_matrix(table, chosen, options)
    if options.layout is None and not _is_plausible(table, matrix):
        return None
    if not matrix.cells:
        raise InputError("A matrix needs columns of numbers, and the file has none. Choose the long layout.")
    table.doubts += _doubts(table, matrix, chosen, options)
    return matrix


def _doubts(table: Table, matrix: Matrix, chosen: Roles, options: Options) -> list[Doubt]:
    labels, headings = matrix.labels, [column.heading for column in matrix.cells[:_JUDGED_COLUMNS]]
    if not (labels or table.headings or options.layout):
        texts = [text for column in matrix.cells[:_JUDGED_COLUMNS] for text in column.sample]
        pairs = set(zip(matrix.cells[0].sample, matrix.cells[1].sample, strict=True))
        could_be_pairs = len(matrix.cells) <= 5 and len(pairs) == len(matrix.cells[0].sample) >= 8
        has_zeros = any(to_number(text) in (0, -1, 99) for text in set(texts))
        if not any(map(is_blank, texts)) and (could_be_pairs or not has_zeros):
            text = "It was read as a matrix, but with no headings or gaps, each row could be one rating."
            return [Doubt(text, {"layout": "matrix"})]
    elif labels and options.swap is None and not {"user", "item"} & chosen.keys():
        says_whose = (
            words.known_roles([labels.heading, *words.tokens(labels.heading)]) or "time" in matrix.roles
        )
        if not (
            says_whose
            or "item" in matrix.roles
            or _enumerates(labels.sample, words.USER)
            or _enumerates(headings, words.ITEM)
        ):
            first = shorten(labels.sample[0])
            text = f"The matrix's rows, such as “{first}”, were read as users. They could be items."
            return [Doubt(text, {"swap": False})]
    return []


def _is_named_long(table: Table, chosen: Roles) -> bool:
    if "value" in chosen or {"user", "item"} <= chosen.keys():
        return True
    columns = table.columns[:_JUDGED_COLUMNS]
    users = [column for column in columns if words.match_id(column.heading, words.USER)]
    items = [column for column in columns if words.match_id(column.heading, words.ITEM)]
    values = [column for column in columns if words.key(column.heading) in words.PLAIN_VALUE]
    if values and (users or len(columns) < 6 or words.key(values[0].heading) == "rating"):
        return bool(items) or len(columns) < 6 or not users or users[0].variety < 0.9
    if any(_is_id(column) and (users or column.variety < 0.7) for column in items):
        return True
    if not (users and items):
        return False
    # In a sheet with a row for each person, "The Game" is a film, and "Favourite film" is a question.
    is_narrow = len(columns) < (4 if all(column.is_scale for column in items) else 6)
    return is_narrow or users[0].variety < 0.7


def _is_id(column: Column) -> bool:
    return words.key(column.heading).endswith("id")


def _as_matrix(table: Table, chosen: Roles, options: Options) -> Matrix:
    roles = {
        role: column
        for role, column in chosen.items()
        if role in ("user", "item", "time", "name", "category")
    }
    if "user" in roles:
        roles.pop("item", None)
    left = [column for column in table.columns[:_JUDGED_COLUMNS] if column not in roles.values()]
    time = time_column([column for column in left if not column.is_scale])
    if time and options.time is None:
        roles["time"] = time
    if not {"user", "item"} & roles.keys() and (labels := _labels(table, [c for c in left if c is not time])):
        roles["item" if _labels_are_items(labels, left) else "user"] = labels
    if "item" in roles:
        for role, match in (("name", words.match_name), ("category", words.match_category)):
            column = best([column for column in left if column is not roles["item"]], match)
            if column and getattr(options, role) is None:
                roles[role] = column
    rest = [column for column in table.columns if column not in roles.values() and column is not time]
    judged = [column for column in rest[:_JUDGED_COLUMNS] if len(column.numbers)]
    on_a_scale = sum(column.is_scale for column in judged) >= 0.7 * len(judged)
    edges = {*rest[:_JUDGED_COLUMNS], *rest[-_JUDGED_COLUMNS:]}
    ignored = [column for column in rest if column in edges and _is_not_an_item(column, table, on_a_scale)]
    return Matrix(roles, [column for column in rest if column not in ignored], ignored)


def _labels(table: Table, columns: list[Column]) -> Column | None:
    """The column that says whose row it is."""
    if not columns:
        return None
    first, texts = columns[0], [column for column in columns if _is_text(column)]
    could_label = [first, *texts] if not first.is_scale or _is_id(first) else texts
    for match in (partial(words.match_id, words=words.USER), partial(words.match, words=words.NAME)):
        named = best([c for c in could_label if len(c.filled) > len(c.sample) / 2], match)
        if named and not words.match_id(first.heading, words.ITEM):
            return named
    is_headed = words.known_roles([first.heading]) or words.key(first.heading) == "id"
    if table.saved_index or _is_text(first) or is_headed:
        return first
    if texts and texts[0] in columns[:3]:
        return texts[0]
    return first if _numbers_the_rows(first, columns[1:]) else None


def _numbers_the_rows(first: Column, others: list[Column]) -> bool:
    """Whether the numbers are ids and not ratings: they count up, or lie above the rest."""
    if not (first.is_numeric and first.is_whole and first.variety == 1):
        return False
    top = max((column.numbers.max() for column in others if len(column.numbers)), default=0)
    steps = np.diff(first.numbers)
    counts_up = len(steps) > 4 and (steps == 1).all()
    return bool(counts_up or first.numbers.min() > top or (first.numbers.max() > top and (steps > 0).all()))


def _labels_are_items(labels: Column, columns: list[Column]) -> bool:
    """By the heading above the labels, or else by labels like “Movie 3” or headings like “User 3”."""
    if re.search(r"[\\/]", labels.heading):
        return False
    if words.match_id(labels.heading, words.ITEM) or words.key(labels.heading) == "title":
        return True
    headings = [column.heading for column in columns if column is not labels]
    return not words.match_id(labels.heading, words.USER) and (
        _enumerates(headings, words.USER) or _enumerates(labels.sample, words.ITEM)
    )


def _enumerates(texts: list[str], names: dict[str, int]) -> bool:
    """Whether most are like “User 3” or, for items, like “Heat (1995)”."""
    is_title = [names is words.ITEM and bool(re.search(r"\((19|20)\d\d\)$", text)) for text in texts]
    return 2 * max(
        sum(is_title), sum(re.sub(r"[\W_]*\d+$", "", text).lower() in names for text in texts)
    ) > len(texts)


def _is_text(column: Column) -> bool:
    """Not so for a survey's column in which many answered "Haven't seen it"."""
    return bool(column.filled) and not column.is_numeric and not (len(column.numbers) and _few_words(column))


def _few_words(column: Column) -> bool:
    return sum(not any(map(str.isdigit, text)) for text in column.filled) <= 2


def _is_not_an_item(column: Column, table: Table, on_a_scale: bool) -> bool:
    if _is_text(column) or (table.headings is not None and not column.heading):
        return True
    off_the_scale = column.is_numeric and bool(np.all((column.numbers > 10) & (column.numbers != 99)))
    return words.key(column.heading) in _NOT_ITEMS or bool(column.heading and on_a_scale and off_the_scale)


def _is_plausible(table: Table, matrix: Matrix) -> bool:
    width, labels = len(matrix.cells), matrix.labels
    judged = [column for column in matrix.cells[:_JUDGED_COLUMNS] if column.filled]
    if width < 2 or len(matrix.ignored) > width + 2 or any(column.is_epoch for column in judged):
        return False
    # The first column may count each row's ratings.
    one_scale = all(column.is_scale for column in judged[labels is None and len(judged) > 5 :])
    has_gaps = any(column.filled.total() < 0.9 * len(column.sample) for column in matrix.cells[:-1][:3])
    is_headed = table.headings is not None
    if labels is None:
        if width > 3:
            return one_scale or has_gaps or width > 12 or (width > 6 and 0 in judged[0].numbers)
        pairs = list(zip(matrix.cells[0].sample, matrix.cells[1].sample, strict=True))
        return one_scale and width == 3 and (has_gaps or (is_headed and len(set(pairs)) < 0.9 * len(pairs)))
    if width > 3:
        return (labels.variety > 0.7 and _are_alike(judged)) or (one_scale and not matrix.ignored)
    if labels.variety <= (0.6 if has_gaps else 0.9):
        return False
    if has_gaps or one_scale:
        return True
    # After a saved index, a long table has a column of users, which repeat.
    return judged[0].variety > 0.9 if table.saved_index else is_headed and width > 2 and _are_alike(judged)


def _are_alike(columns: list[Column]) -> bool:
    """Whether the columns measure one thing: they are sparse, or their numbers are of a size."""
    sizes = [abs(column.numbers[column.numbers != 0]) for column in columns]
    if not any(map(len, sizes)) or sum(map(len, sizes)) < 0.7 * sum(len(column.sample) for column in columns):
        return True
    usual = np.log10([np.median(size) for size in sizes if len(size)])
    return bool(np.mean(abs(usual - np.median(usual)) < 1) > 0.8)
