"""Item names and categories."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.data.ids import among
from recsys.data.storable import require_shapes, storable

CATEGORY_SEPARATOR = "|"


@storable("Catalog")
@dataclass(frozen=True, eq=False)
class Catalog:
    """A name and any number of categories for each item id.

    The three indexes are text and line up. `items` is unique, an unknown name is "", and an item's
    categories are joined by `CATEGORY_SEPARATOR`. The last `unmatched` items were in nobody's ratings when
    it was read, and do not count towards its length. `details` is the text of an item file's other columns.
    `unlisted` are the items that only the events name, where the others come from an item file.
    """

    items: pd.Index
    names: pd.Index
    categories: pd.Index
    unmatched: int = 0
    details: pd.Index | None = None
    unlisted: pd.Index | None = None

    def check_stored(self) -> None:
        columns = self.items.unique(), self.names, self.categories, self.details
        require_shapes(*((column, self.items.shape) for column in columns))

    def __len__(self) -> int:
        return len(self.items) - self.unmatched

    @classmethod
    def empty(cls) -> "Catalog":
        nothing = pd.Index([], dtype="str")
        return cls(nothing, nothing, nothing)

    @property
    def listed(self) -> pd.Index:
        return self.items if self.unlisted is None else self.items[~among(self.items, self.unlisted)]

    def added_to(self, earlier: "Catalog") -> "Catalog":
        """Both in one. Categories and details add up, and where both name an item, this one's name stands."""
        if earlier is self or earlier.items.empty:
            return self
        matched = earlier.items[: len(earlier)].append(self.items[: len(self)]).unique()
        items = matched.append([earlier.items, self.items]).unique()
        old, new = earlier.texts_of(items), self.texts_of(items)
        both = (old["categories"] + CATEGORY_SEPARATOR + new["categories"]).str.split(CATEGORY_SEPARATOR)
        details = (old["details"] + " " + new["details"]).mask(
            old["details"] == new["details"], old["details"]
        )
        return Catalog(
            items,
            pd.Index(new["name"].mask(new["name"] == "", old["name"]), dtype="str").rename(None),
            pd.Index(
                [CATEGORY_SEPARATOR.join(filter(None, dict.fromkeys(each))) for each in both], dtype="str"
            ),
            len(items) - len(matched),
            pd.Index(details.str.strip(), dtype="str").rename(None),
            items[~among(items, earlier.listed.append(self.listed))],
        )

    def renames(self, earlier: "Catalog") -> int:
        """How many items it would give another name than they have in `earlier`."""
        items = self.items[: len(self)]
        old, new = earlier.texts_of(items)["name"], self.texts_of(items)["name"]
        return int(((old != "") & (new != "") & (old != new)).sum())

    def names_of(self, items: Iterable[str]) -> pd.Index:
        """Names to show: the id where there is no name, and both where items share a name."""
        ids = pd.Index(items, dtype="str")
        labels = self._look_up(self._labels, ids)
        return labels.where(labels != "", ids)

    def categories_of(self, items: Iterable[str]) -> pd.Index:
        return self._look_up(self.categories, pd.Index(items, dtype="str"))

    def texts_of(self, items: pd.Index) -> pd.DataFrame:
        """Each item's name, categories and details, with "" for what is not known."""
        details = pd.Index([""] * len(self.items), dtype="str") if self.details is None else self.details
        columns = {"name": self.names, "categories": self.categories, "details": details}
        return pd.DataFrame({name: self._look_up(column, items) for name, column in columns.items()})

    @cached_property
    def digest(self) -> str:
        texts = self.texts_of(self.items).set_axis(self.items).assign(listed=among(self.items, self.listed))
        return hashlib.sha256(texts.to_json().encode()).hexdigest()

    def in_categories(self, items: pd.Index, wanted: Iterable[str]) -> Array:
        """Which of `items` are in at least one of the `wanted` categories."""
        members = self.memberships(items)
        return np.isin(np.arange(len(items)), members.index[members.isin(list(wanted))])

    @cached_property
    def category_names(self) -> list[str]:
        """Every category, those with the most matched items first."""
        members = self._memberships
        matched = members[among(members.index, self.items[: len(self)])]
        return list(dict.fromkeys([*matched.value_counts().index, *members.unique()]))

    def memberships(self, items: pd.Index) -> pd.Series:
        """An entry for each category of each item, indexed by the item's position in `items`."""
        members = self._memberships
        positions = items.get_indexer(members.index)
        return members.set_axis(positions)[positions >= 0]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"item": self.items, "name": self.names, "categories": self.categories})

    @cached_property
    def _labels(self) -> pd.Index:
        # An item that nobody has does not change the name of one that is in use.
        shared = self.names.duplicated(keep=False)
        shared[: len(self)] = self.names[: len(self)].duplicated(keep=False)
        shared &= self.names != ""
        return self.names.where(~shared, self.names + " [" + self.items + "]")

    @cached_property
    def _memberships(self) -> pd.Series:
        each = pd.Series(self.categories, index=self.items).str.split(CATEGORY_SEPARATOR).explode()
        return each[each != ""]

    def _look_up(self, column: pd.Index, ids: pd.Index) -> pd.Index:
        found = column.array.take(self.items.get_indexer(ids), allow_fill=True, fill_value="")
        return pd.Index(found, dtype="str")
