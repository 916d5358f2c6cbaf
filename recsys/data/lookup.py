"""Finding items or users by what someone types."""

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array

_MOST_WORDS = 8
# These letters hold no accent that could be taken off.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "ß": "ss", "æ": "ae", "œ": "oe", "&": " and "}
_ARTICLE = "the|an?|les?|la|l|il|el|der|die|das"


class Lookup:
    """A search that ignores accents, case and punctuation."""

    def __init__(self, ids: pd.Index, names: pd.Index, counts: Array) -> None:
        self._ids, self._counts, self._names = ids, counts, pd.Series(names, dtype="str")
        self._letters = _words(self._names).str.replace(" ", "")

    def find(self, text: str = "", most: int = 50) -> pd.Index:
        """The ids that match: whole titles, that very id, titles that start so, whole words, and the rest.

        Among equals, the most popular come first.
        """
        text = text.strip()
        query = _words(pd.Series([text], dtype="str"))[0]
        words, is_id = query.split()[:_MOST_WORDS], np.asarray(self._ids == text)
        matches = np.ones(len(is_id), dtype=bool) if words else self._names.str.contains(text, regex=False)
        for word in words:
            matches = matches & self._letters.str.contains(word, regex=False)
        found = np.flatnonzero(matches | is_id)
        signs = self._signs(found, query, is_id[found]) if words else [is_id[found]]
        order = np.lexsort((-self._counts[found], *(~np.asarray(sign) for sign in reversed(signs))))
        return self._ids[found[order[:most]]]

    def _signs(self, found: Array, query: str, is_id: Array) -> list[Array]:
        """Masks of the matches, the surest sign first."""
        names, letters = self._names.iloc[found], query.replace(" ", "")
        # "Matrix, The (1999)" is the whole title for both "matrix" and "the matrix".
        title = names.str.replace(r"\s*[(\[].*$", "", regex=True)
        moved = title.str.replace(rf"(?i)^(.*), ({_ARTICLE})'?$", r"\2 \1", regex=True)
        title, spaced = _words(moved), " " + _words(names) + " "
        forms = title, title.str.replace(rf"^({_ARTICLE}) ", "", regex=True), spaced
        whole = np.any([form.str.replace(" ", "") == letters for form in forms], axis=0)
        starts = np.any([(form + " ").str.startswith(f"{query} ") for form in forms[:2]], axis=0)
        has_words, has_starts = (
            np.all(
                [spaced.str.contains(f" {word}{end}", regex=False) for word in query.split()[:_MOST_WORDS]],
                axis=0,
            )
            for end in (" ", "")
        )
        return [whole, is_id, starts, has_words, has_starts]


def _words(texts: pd.Series) -> pd.Series:
    """In lower case, without accents, and with single spaces for punctuation."""
    texts = texts.str.normalize("NFKD").str.lower().str.replace("[\u0300-\u036f'’]", "", regex=True)
    for letter, plain in _PLAIN_LETTERS.items():
        texts = texts.str.replace(letter, plain)
    return texts.str.replace(r"[^\pL\pN\pM]+", " ", regex=True).str.strip()
