"""A wide table, with a row for each user and a column for each item, or the other way round."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys.arrays import Array
from recsys.data.reading import words
from recsys.data.reading.entries import Entries, overfull_rows
from recsys.data.reading.ids import Ids, read_ids
from recsys.data.reading.numbers import read_numbers
from recsys.data.reading.options import Options
from recsys.data.reading.roles import Roles, best, chosen_roles, time_column
from recsys.data.reading.table import Column, Table, shorten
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
    if options.layout == "long" or (options.layout is None and _is_named_long(table, chosen)):
        return None
    matrix = _as_matrix(table, chosen, options)
    if options.layout is None and not _is_plausible(table, matrix):
        return None
    if not matrix.cells:
        raise InputError("A matrix needs columns of numbers, and the file has none. Choose the long layout.")
    return matrix


def _is_named_long(table: Table, chosen: Roles) -> bool:
    if "value" in chosen or {"user", "item"} <= chosen.keys():
        return True
    columns = table.columns[:_JUDGED_COLUMNS]
    users = [column for column in columns if words.match_id(column.heading, words.USER)]
    items = [column for column in columns if words.match_id(column.heading, words.ITEM)]
    has_value = any(words.key(c.heading) in ("rating", "quantity", "评分", "value") for c in columns)
    if len(columns) < 6 or has_value:
        return has_value or bool(users and items)
    # In a wide sheet, "The Game" is a film, and "Favourite film" is a question.
    return bool(users) and any(
        words.tokens(c.heading)[-1].endswith("id") or users[0].variety < 0.7
        for c in items
        if not c.is_scale or words.key(c.heading).endswith("id")
    )


def _as_matrix(table: Table, chosen: Roles, options: Options) -> Matrix:
    roles = {role: column for role, column in chosen.items() if role != "value"}
    if "user" in roles:
        roles.pop("item", None)
    left = [column for column in table.columns[:_JUDGED_COLUMNS] if column not in roles.values()]
    time = time_column([column for column in left if not column.is_scale])
    if time and options.time is None:
        roles["time"] = time
    if not {"user", "item"} & roles.keys() and (labels := _labels(table, [c for c in left if c is not time])):
        names_items = words.match_id(labels.heading, words.ITEM) or words.key(labels.heading) == "title"
        corner = re.search(r"[\\/]", labels.heading)
        roles["item" if names_items and not corner else "user"] = labels
    if "item" in roles:
        for role, match in (
            ("name", words.match_name),
            ("category", partial(words.match, words=words.CATEGORY)),
        ):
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
    if not columns:
        return None
    first, texts = columns[0], [column for column in columns if _is_text(column)]
    could_label = [first, *texts] if not first.is_scale or words.key(first.heading).endswith("id") else texts
    for match in (partial(words.match_id, words=words.USER), partial(words.match, words=words.NAME)):
        named = best([c for c in could_label if len(c.filled) > len(c.sample) / 2], match)
        if named and not words.match_id(first.heading, words.ITEM):
            return named
    if (
        table.saved_index
        or _is_text(first)
        or words.known_roles([first.heading])
        or words.key(first.heading) == "id"
    ):
        return first
    if texts and texts[0] in columns[:3]:
        return texts[0]
    is_ids = first.is_numeric and first.variety == 1 and not (first.numbers % 1).any()
    top = max((column.numbers.max() for column in columns[1:] if len(column.numbers)), default=0)
    counts_up = len(table) > 5 and bool((np.diff(first.numbers) == 1).all())
    return (
        first
        if is_ids
        and (
            counts_up
            or (first.numbers.max() > top and np.all(np.diff(first.numbers) > 0))
            or first.numbers.min() > top
        )
        else None
    )


def _is_text(column: Column) -> bool:
    """Not so for a survey's column in which many answered "Haven't seen it"."""
    return bool(column.filled) and not column.is_numeric and not (len(column.numbers) and _few_words(column))


def _few_words(column: Column) -> bool:
    return sum(not any(map(str.isdigit, text)) for text in column.filled) <= 2


def _is_not_an_item(column: Column, table: Table, on_a_scale: bool) -> bool:
    if _is_text(column) or (table.headings is not None and not column.heading):
        return True
    asks_something_else = (
        on_a_scale and column.is_numeric and bool(np.all((column.numbers > 10) & (column.numbers != 99)))
    )
    return words.key(column.heading) in _NOT_ITEMS or (table.headings is not None and asks_something_else)


def _is_plausible(table: Table, matrix: Matrix) -> bool:
    judged = [column for column in matrix.cells[:_JUDGED_COLUMNS] if column.filled]
    if len(matrix.cells) < 2 or len(matrix.ignored) > len(matrix.cells):
        return False
    if any(column.is_epoch for column in judged):
        return False
    labels = matrix.labels
    # The first column may count each row's ratings.
    one_scale = all(column.is_scale for column in judged[labels is None and len(judged) > 5 :])
    has_gaps = any(column.filled.total() < 0.9 * len(column.sample) for column in matrix.cells[:-1][:3])
    if labels is not None:
        if len(matrix.cells) > 3:
            return labels.variety > 0.7 or (one_scale and not matrix.ignored)
        each_once = labels.variety > 0.9 or (has_gaps and labels.variety > 0.6)
        return each_once and (
            has_gaps
            or one_scale
            or (table.headings is not None and not table.saved_index and len(matrix.cells) > 2)
            or (table.saved_index and judged[0].variety > 0.9)
        )
    if len(matrix.cells) > 3:
        return (
            one_scale
            or has_gaps
            or (len(matrix.cells) > 6 and 0 in judged[0].numbers)
            or len(matrix.cells) > 12
        )
    pairs = list(zip(matrix.cells[0].sample, matrix.cells[1].sample, strict=True))
    return (
        one_scale
        and len(matrix.cells) == 3
        and (has_gaps or (table.headings is not None and len(set(pairs)) < 0.9 * len(pairs)))
    )


def matrix_entries(table: Table, matrix: Matrix, options: Options) -> Entries:
    columns = matrix.cells
    texts = any(not pa.types.is_primitive(column.cells.type) for column in columns)
    common = pa.string() if texts else pa.float64()
    stacked = pa.chunked_array([chunk for c in columns for chunk in c.cells.cast(common, safe=False).chunks])
    grid = read_numbers(stacked, options.decimal, table.separator).reshape(len(columns), -1).T
    ignored = matrix.ignored
    if _counts_ratings(grid):
        ignored, columns, grid = [*ignored, columns[0]], columns[1:], grid[:, 1:]
    filled = ~np.isnan(grid)
    used_rows = filled.any(axis=1)
    rows, places = (index.astype(np.int32) for index in np.nonzero(filled))
    labels = matrix.labels
    row_ids = (
        read_ids(labels.cells)
        if labels
        else _numbered(
            np.cumsum(~table.blank(np.arange(len(table)))) - 1
            if not used_rows.all()
            else np.arange(len(table))
        )
    )
    column_ids = _headings(columns) if table.headings else _numbered(np.arange(len(columns)))

    def locate(entry: int) -> tuple[int, str]:
        column = columns[places[entry]]
        return int(table.lines[rows[entry]]), shorten(f"{column.name}: {column.cells[rows[entry]]}", 80)

    sides = [row_ids.take(rows), column_ids.take(places)]
    users, items = reversed(sides) if "item" in matrix.roles else sides
    entries = Entries(users, items, grid[filled], locate, "cell", np.ones(len(rows), dtype=bool))
    across = ("item", "user") if ("item" in matrix.roles) != options.swap else ("user", "item")
    entries.guessed("Read as a matrix with a row for each {} and a column for each {}".format(*across))
    if ignored:
        names = ", ".join(f"“{shorten(column.name)}”" for column in ignored[:10])
        entries.guessed(f"Skipped the columns that hold no ratings: {names}")
    entries.check_ids(overfull_rows(table)[rows])
    entries.leave_out(sides[0].where(f"(?i)(grand )?({'|'.join(words.SUMMARY)}):?"), "in a row of totals")
    entries.leave_out(np.isinf(entries.values), "with text in place of a number")
    gapless = bool(np.isfinite(grid[used_rows][:, filled.any(axis=0)]).mean() > 0.95) if len(rows) else False
    marked = entries.interpret(options, gapless_matrix=gapless)
    if entries.missing is not None:
        entries.leave_out(marked, f"with {entries.missing:g}, which stands for no rating")
    if "time" in matrix.roles:
        entries.add_times(matrix.roles["time"], options, rows)
    return entries


def _counts_ratings(grid: Array) -> bool:
    """Whether the first column is the number of ratings in the rest of its row."""
    first, rest = grid[:1000, 0], grid[:1000, 1:]
    if len(np.unique(first)) < 2 or rest.shape[1] < 3:
        return False
    shares = [np.mean((np.isfinite(rest) & (rest != marker)).sum(axis=1) == first) for marker in (99, 0, -1)]
    return bool(max(shares) >= 0.9)


def _numbered(codes: Array) -> Ids:
    return Ids(codes.astype(np.int32), pd.RangeIndex(codes.max() + 1).astype("str"))


def _headings(columns: list[Column]) -> Ids:
    """A form heads a grid of questions like "Rate these films [Heat]": the item is in the brackets."""
    headings = [column.heading for column in columns]
    asked = [re.fullmatch(r"(?s)(.*?)\s*\[(.+)\]", heading) for heading in headings]
    questions = [found[1] for found in asked if found]
    items = [
        found[2] if found and questions.count(found[1]) > 1 else heading
        for found, heading in zip(asked, headings, strict=True)
    ]
    return read_ids(pa.chunked_array([items if len(set(items)) == len(set(headings)) else headings]))
