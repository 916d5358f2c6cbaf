"""Users or items as points, placed by the direction of their factors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.compute.parallel import parallel_map, serial_blas, spans
from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.recommending.similarity import EmbeddingSpace, Side

MOST_SHOWN = 3000
OTHER = "Other"
_CLUSTERS = 8


@storable("Map")
@dataclass(frozen=True, eq=False)
class Map:
    """A point for every row. `shown` are the most active, on which the map was fitted.

    `explained` is each axis' share of the variance; t-SNE has none.
    """

    points: Array
    shown: Array
    explained: tuple[float, ...] = ()


def most_active(space: EmbeddingSpace, side: Side, most: int) -> Array:
    return np.argsort(-space.counts(side), kind="stable")[:most]


def _shown(space: EmbeddingSpace, side: Side) -> Array:
    """The most active rows. Items that nobody has yet get up to a tenth of the places."""
    active, new = most_active(space, side, MOST_SHOWN), np.flatnonzero(space.counts(side) == 0)
    new = new[: MOST_SHOWN // 10]
    return pd.unique(np.r_[active[: MOST_SHOWN - len(new)], new, active])[:MOST_SHOWN]


def pca_map(space: EmbeddingSpace, side: Side = "items") -> Map:
    """Three axes. Those that the factors lack are zero."""
    from sklearn.decomposition import PCA

    directions, shown = space.directions(side), _shown(space, side)
    points, explained = np.zeros((len(directions), 3), dtype=np.float32), np.zeros(3)
    if np.ptp(directions[shown], axis=0).any():
        axes = min(3, len(shown))
        pca = PCA(axes, svd_solver="covariance_eigh").fit(directions[shown])
        points[:, :axes], explained[:axes] = pca.transform(directions), pca.explained_variance_ratio_
    return Map(points, shown, tuple(explained.tolist()))


def tsne_map(space: EmbeddingSpace, side: Side = "items") -> Map:
    """Two axes. A row that is not shown gets the place of the most similar one that is."""
    from sklearn.manifold import TSNE

    directions, shown = space.directions(side), _shown(space, side)
    known = directions[shown]
    if len(np.unique(known, axis=0)) < 5:
        return Map(pca_map(space, side).points[:, :2], shown)
    perplexity = min(25, (len(shown) - 1) / 3)
    placed = TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=0).fit_transform(known)
    nearest = parallel_map(
        lambda rows: (directions[rows] @ known.T).argmax(axis=1), spans(len(directions), 512)
    )
    points = placed[np.concatenate(nearest)]
    points[shown] = placed
    return Map(points, shown)


def clusters(space: EmbeddingSpace, side: Side = "items") -> pd.Categorical:
    """A named group for every row, by k-means on the most active."""
    from sklearn.cluster import KMeans

    directions, shown = space.directions(side), _shown(space, side)
    count = max(1, min(_CLUSTERS, len(np.unique(directions[shown[:500]].round(3), axis=0)) // 3))
    with serial_blas():
        groups = KMeans(count, n_init=1, random_state=0).fit(directions[shown]).predict(directions)
    # Number the groups by their most active member, so that the colours are stable.
    order = pd.unique(np.r_[groups[shown], groups])
    groups = pd.Index(order).get_indexer(groups)
    names = [f"{k + 1}. {_name(space, side, groups == k)}" for k in range(len(order))]
    return pd.Categorical.from_codes(groups, names)


def main_categories(ratings: Ratings) -> pd.Categorical:
    """For each item, the most telling of the largest categories that it is in, which is the smallest."""
    largest = ratings.catalog.category_names[:_CLUSTERS]
    members = ratings.catalog.memberships(ratings.items)
    codes = np.full(len(ratings.items), len(largest))
    for number, name in enumerate(largest):
        codes[members.index[members == name]] = number
    return pd.Categorical([*largest, OTHER], list(dict.fromkeys([*largest, OTHER])))[codes]


def _name(space: EmbeddingSpace, side: Side, members: Array) -> str:
    """The categories that the group has far more of than the rest do, or else its best-known items."""
    ratings = space.ratings
    everyone = ratings.item_counts.astype(float)
    if side == "items":
        weights = np.where(members, everyone, 0)
    else:
        weights = np.bincount(
            ratings.item_codes[members[ratings.user_codes]], minlength=len(everyone)
        ).astype(float)
    known = most_active(space, "items", MOST_SHOWN)
    tags = ratings.catalog.memberships(ratings.items[known])
    own, usual = (
        pd.Series(each[known][tags.index] / each[known].sum().clip(1)).groupby(tags.to_numpy()).sum()
        for each in (weights, everyone)
    )
    telling = (own - usual)[(own > 0.25) & (own > 1.4 * usual)].nlargest(2).index
    # For users, an item that they have more often than others do says more than one that everybody has.
    famous = np.argsort(-weights * (weights / everyone.clip(min=1)), kind="stable")
    examples = "; ".join(ratings.item_names[famous[: 1 if len(telling) else 2]])
    return f"{', '.join(telling)}: {examples}" if len(telling) else examples
