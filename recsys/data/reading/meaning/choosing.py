"""Which file of a zip, or sheet of a workbook, has the ratings, and which has the items."""

import re
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from recsys.data.catalog import Catalog
from recsys.data.reading.formats import words
from recsys.data.reading.formats.sources import Part
from recsys.data.reading.meaning.matrix import find_matrix
from recsys.data.reading.meaning.names import read_items
from recsys.data.reading.meaning.options import Options
from recsys.data.reading.meaning.roles import guess_roles
from recsys.data.wording import shorten
from recsys.errors import InputError, LimitError

_RATINGS = re.compile(r"rating|rated|review|interaction|\.inter$|^u\.data$|评分", re.I)
_SIDE_TABLE = re.compile(r"tag|friend|trust|contact|link|genome|test|valid|submission|propert|meta", re.I)


def ratings_part(parts: list[Part], options: Options) -> Part:
    if options.sheet is not None:
        if chosen := [part for part in parts if part.name == options.sheet]:
            return chosen[0]
        names = ", ".join(f"“{shorten(part.name)}”" for part in parts[:20] if part.name)
        remedy = f"Choose from {names}." if names else "It holds one table, so leave the sheet unset."
        raise InputError(f"The file has no sheet or file named “{options.sheet}”. {remedy}")
    return parts[0] if len(parts) == 1 else max(parts, key=lambda part: _likelihood(part, options))


def _likelihood(part: Part, options: Options) -> tuple[int, ...]:
    """How much a part looks like the ratings, by its name and its first rows."""
    is_side = bool(_SIDE_TABLE.search(part.name.rpartition("/")[2]))
    named = bool(_RATINGS.search(part.name.rpartition("/")[2])) and not is_side
    plain = Options(limits=options.limits)
    try:
        table = part.load(True)
        is_matrix = find_matrix(table, plain) is not None
        roles = {} if is_matrix else guess_roles(table, plain)
    except InputError as error:
        # Better to report what is wrong with the ratings than to read some other table in their place.
        likely = (named and not _lists_items(part)) or (isinstance(error, LimitError) and not is_side)
        return likely, likely, named and likely, False, False, False, part.size
    is_main = named or not (is_side or _lists_items(part) or _lists(part, words.USER))
    headed = bool(roles and words.match_id(roles["user"].heading, words.USER))
    has_value = is_matrix or "value" in roles
    return True, is_main, named, headed, has_value, "time" in roles, part.size or len(table)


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
