"""Which files, or sheets of a workbook, have the ratings, and which has the items."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from recsys.data.catalog import Catalog
from recsys.data.reading.formats import words
from recsys.data.reading.formats.sources import Part
from recsys.data.reading.formats.table import Table
from recsys.data.reading.meaning.matrix import find_matrix
from recsys.data.reading.meaning.names import read_items
from recsys.data.reading.meaning.options import Options
from recsys.data.reading.meaning.roles import guess_roles
from recsys.data.wording import shorten
from recsys.errors import InputError, LimitError

_RATINGS = re.compile(r"rating|rated|review|interaction|\.inter$|^u\.data$|评分", re.I)
_SIDE_TABLE = re.compile(
    r"tag|friend|trust|contact|link|genome|test|valid|submission|propert|meta|return|refund", re.I
)
_SAMPLE = re.compile(r"sample|small", re.I)
_PERIOD = re.compile(r"(?i)\d+|(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")
# A key to the scale, such as "5 means excellent", has no more rows than this.
_LEGEND_ROWS = 11


def ratings_parts(parts: list[Part], options: Options) -> tuple[list[Part], list[Part]]:
    """The parts that make up the table of ratings, and those that have its columns but may not belong."""
    if options.sheet:
        return _named_parts(parts, [options.sheet] if isinstance(options.sheet, str) else options.sheet), []
    if len(parts) == 1:
        return parts, []
    main = max(parts, key=lambda part: _likelihood(part, options))
    table, sure, unsure = main.load(True), [], []
    for part in sorted(parts, key=lambda part: part.name if part.origin == "zip" else ""):
        is_series = _PERIOD.sub("", part.name) == _PERIOD.sub("", main.name)
        if part is main or _has_columns_of(part, table):
            # A published zip holds samples and folds of its ratings too.
            if is_series or part.origin == "file" or (part.origin == "sheet" and not _is_side(part)):
                sure.append(part)
            elif part.origin == "sheet" or (
                table.headings and not (_is_side(part) or _SAMPLE.search(part.name))
            ):
                unsure.append(part)
    return sure, unsure


def _named_parts(parts: list[Part], names: Sequence[str]) -> list[Part]:
    """Among several files, a sheet's name alone chooses it in each of them."""
    own_names = [{part.name, part.name.partition(": ")[2]} for part in parts]
    if unknown := [name for name in names if name not in set().union(*own_names)]:
        known = ", ".join(f"“{shorten(part.name)}”" for part in parts[:20] if part.name)
        remedy = f"Choose from {known}." if known else "It holds one table, so leave the sheet unset."
        raise InputError(f"The file has no sheet or file named “{unknown[0]}”. {remedy}")
    first, *rest = (part for part, own in zip(parts, own_names, strict=True) if own & set(names))
    if other := next((part for part in rest if not _has_columns_of(part, first.load(True))), None):
        raise InputError(
            f"“{shorten(other.name)}” lacks the columns of “{shorten(first.name)}”. Leave one out."
        )
    return [first, *rest]


def _has_columns_of(part: Part, main: Table) -> bool:
    try:
        table = part.load(True)
    except LimitError:
        return False
    except InputError:
        if part.origin == "file":
            raise
        return False
    if not (table.headings and main.headings):
        return [column.is_numeric for column in table.columns] == [
            column.is_numeric for column in main.columns
        ]
    own, wanted = ({column.name.casefold() for column in each.columns} for each in (table, main))
    if own != wanted and part.origin == "file":  # a later export may have a column more or less
        with suppress(InputError):
            return {column.name.casefold() for column in guess_roles(main, Options()).values()} <= own
    return own == wanted


def _is_side(part: Part) -> bool:
    return bool(_SIDE_TABLE.search(part.name.rpartition("/")[2]))


def _likelihood(part: Part, options: Options) -> tuple[int, ...]:
    """How much a part looks like the ratings, by its name and its first rows."""
    is_side, table = _is_side(part), None
    named = bool(_RATINGS.search(part.name.rpartition("/")[2])) and not is_side
    plain = Options(limits=options.limits)
    try:
        table = replace(part.load(True), doubts=[])
        is_matrix = find_matrix(table, plain) is not None
        roles = {} if is_matrix else guess_roles(table, plain)
    except InputError as error:
        # Better to report what is wrong with the ratings than to read some other table in their place.
        named = named and not (table and len(table) <= _LEGEND_ROWS)
        likely = (named and not _lists_items(part)) or (isinstance(error, LimitError) and not is_side)
        return likely, likely, named and likely, False, False, False, part.size
    headed = sum(words.is_plain(roles[role].heading, role) for role in ("user", "item") if roles)
    is_main = named or not (is_side or (headed < 2 and (_lists_items(part) or _lists(part, words.USER))))
    return (
        True,
        is_main,
        named,
        headed,
        is_matrix or "value" in roles,
        "time" in roles,
        part.size or len(table),
    )


def _lists(part: Part, names: dict[str, int]) -> bool:
    """Whether the name is like movies.csv, BX-Books.csv or u.item."""
    parts = [word for word in words.tokens(part.name.rpartition("/")[2]) if len(word) > 1]
    other = words.USER if names is words.ITEM else words.ITEM
    return any(words.match_id(w, names) for w in parts) and not any(words.match_id(w, other) for w in parts)


def _lists_items(part: Part) -> bool:
    return _lists(part, words.ITEM)


def find_catalog(parts: list[Part], items: pd.Index) -> tuple[Catalog, list[str]]:
    """Names from a table of items, categories from the same or another, and the names of those parts."""
    named, grouped = None, None
    for part in sorted(parts, key=lambda part: (not _lists_items(part), len(part.name))):
        with suppress(InputError):
            has_names, has_categories = _offers(part)
            if (has_names and not named) or (has_categories and not grouped):
                catalog = read_items(part.load(False), items)
                if has_names and not named and (catalog.names != "").any():
                    named = catalog, part.name
                if not grouped and (catalog.categories != "").any():
                    grouped = catalog, part.name
    if not (main := named or grouped):
        return Catalog.empty(), []
    catalog, (other, other_name) = main[0], grouped or main
    origins = list(dict.fromkeys([main[1], other_name]))
    return replace(catalog, categories=other.categories_of(catalog.items)), origins


def _offers(part: Part) -> tuple[bool, bool]:
    """Whether a part may have names, and categories. Users and tags have numbers and names too."""
    headings = part.load(True).headings
    if headings is None:
        return _lists_items(part), False
    has_ids = _lists_items(part) or any(words.match_id(heading, words.ITEM) for heading in headings)
    if not has_ids or any(words.key(heading) in ("user", "userid") for heading in headings):
        return False, False
    return any(map(words.match_name, headings)), any(words.match(h, words.CATEGORY) for h in headings)
