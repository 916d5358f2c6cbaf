"""Users or items as points, placed by the direction of their factors."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.compute.parallel import serial_blas
from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.data.wording import distinct
from recsys.embedding.tsne import tsne
from recsys.recommending.similarity import EmbeddingSpace, Side

MOST_SHOWN = 3000
OTHER = "Other"
_CLUSTERS, _CATEGORIES = 12, 8
_MOST_CLUSTERED = 1000


@storable("Map")
@dataclass(frozen=True, eq=False)
class Map:
    """A point for every row. `shown` are the most active, on which the map was fitted.

    `explained` is each axis' share of the variance. t-SNE has none, and has NaN for rows that are not shown.
    """

    points: Array
    shown: Array
    explained: tuple[float, ...] = ()

    def including(self, space: EmbeddingSpace, side: Side, codes: Array) -> "Map":
        """The map with a place for these rows too: that of the most similar row that is shown."""
        if not len(missing := codes[np.isnan(self.points[codes, 0])]):
            return self
        points, likeness = (
            self.points.copy(),
            space.directions(side, missing) @ space.directions(side, self.shown).T,
        )
        points[missing] = points[self.shown[likeness.argmax(axis=1)]]
        return replace(self, points=points)


def most_active(space: EmbeddingSpace, side: Side, most: int) -> Array:
    return np.argsort(-space.counts(side), kind="stable")[:most]


def _shown(space: EmbeddingSpace, side: Side) -> Array:
    """The most active rows. Items that nobody has yet get up to a tenth of the places."""
    active, new = most_active(space, side, MOST_SHOWN), np.flatnonzero(space.counts(side) == 0)
    new = new[: MOST_SHOWN // 10]
    return pd.unique(np.r_[active[: MOST_SHOWN - len(new)], new, active])[:MOST_SHOWN]


@serial_blas()
def pca_map(space: EmbeddingSpace, side: Side = "items") -> Map:
    """Three axes. Those that the factors lack are zero."""
    shown = _shown(space, side)
    known = space.directions(side, shown)
    axes, explained = _main_axes(known)
    return Map((space.directions(side) - known.mean(axis=0)) @ axes, shown, tuple(explained.tolist()))


@serial_blas()
def tsne_map(space: EmbeddingSpace, side: Side = "items", dimensions: int = 2) -> Map:
    """A layout in which neighbours lie together."""
    shown = _shown(space, side)
    known = space.directions(side, shown)
    start = ((known - known.mean(axis=0)) @ _main_axes(known)[0])[:, :dimensions]
    points = np.full((len(space.counts(side)), dimensions), np.nan, dtype=np.float32)
    points[shown] = tsne(known, start) if len(np.unique(start.round(4), axis=0)) >= 5 else start
    return Map(points, shown)


def _main_axes(rows: Array) -> tuple[Array, Array]:
    """The first three principal axes as columns, and their shares of the variance."""
    centred = (rows - rows.mean(axis=0)).astype(float)
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(centred.T @ centred))
    axes = axes[:, :3] * np.where(centred[0] @ axes[:, :3] < 0, -1, 1)  # the first row fixes the signs
    return axes.astype(np.float32), variances[:3].clip(0) / max(variances.sum(), 1e-9)


def clusters(space: EmbeddingSpace, side: Side, placed: Map) -> pd.Categorical:
    """A named group for each row that is shown, by Ward's method on the map. A name has one or two lines."""
    points, groups = placed.points[placed.shown], np.full(len(placed.points), -1)
    count = min(_CLUSTERS, round(len(np.unique(points.round(3), axis=0)) ** 0.5 / 2))
    # They are numbered by their most active member, so that the colours are stable.
    groups[placed.shown] = pd.factorize(_ward_groups(points, count))[0] if count > 1 else 0
    ratings, known = space.ratings, most_active(space, "items", MOST_SHOWN)
    items, names = ratings.items[known], ratings.item_names[known]
    words = (
        pd.Series(names, dtype="str").str.lower().str.findall(r"[^\W\d_]{3,}").explode().dropna().str.title()
    )
    tags = (
        ratings.catalog.memberships(items),
        words[~pd.MultiIndex.from_arrays([words.index, words]).duplicated()],
    )
    # Each group's use of each well-known item.
    if side == "items":
        members = groups[known] == np.arange(groups.max() + 1)[:, None]
        use = members * ratings.item_counts[known]
    else:
        members = groups[placed.shown] == np.arange(groups.max() + 1)[:, None]
        use = members.astype(np.float32) @ ratings.matrix[placed.shown][:, known].astype(bool)
    return pd.Categorical.from_codes(
        groups, distinct(_name(own, use.sum(axis=0), names, tags) for own in use)
    )


def _ward_groups(points: Array, count: int) -> Array:
    """Ward's method holds every distance, so it gets a sample, and each point joins its nearest in that."""
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial import KDTree

    sample = points[:: -(-len(points) // _MOST_CLUSTERED)]
    return fcluster(ward(sample), count, "maxclust")[KDTree(sample).query(points)[1]]


def main_categories(ratings: Ratings) -> pd.Categorical:
    """For each item, the most telling of the largest categories that it is in, which is the smallest."""
    largest = ratings.catalog.category_names[:_CATEGORIES]
    members = ratings.catalog.memberships(ratings.items)
    codes = np.full(len(ratings.items), len(largest))
    for number, name in enumerate(largest):
        codes[members.index[members == name]] = number
    return pd.Categorical([*largest, OTHER], list(dict.fromkeys([*largest, OTHER])))[codes]


def _name(own: Array, usual: Array, names: pd.Index, tag_kinds: tuple[pd.Series, ...]) -> str:
    """The categories, or else the words, that a group has far more of than all do, over its typical item."""
    # For users, an item that they have more often than others do says more than one that everybody has.
    typical = names[np.argsort(-own * (own / usual.clip(min=1)), kind="stable")[:2]]
    for tags, least, excess in zip(tag_kinds, (0.25, 0.15), (1.4, 3), strict=True):
        here, overall = (
            pd.Series(each[tags.index] / each.sum().clip(1)).groupby(tags.to_numpy()).sum()
            for each in (own, usual)
        )
        if len(telling := (here - overall)[(here > least) & (here > excess * overall)].nlargest(2).index):
            return f"{', '.join(telling)}\n{typical[0]}"
    return "\n".join(typical)
