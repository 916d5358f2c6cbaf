"""The bundled data sets, as the dashboard offers them."""

from collections.abc import Callable
from typing import NamedTuple

from recsys.data import samples
from recsys.data.ratings import Ratings
from recsys.storage.dataset import Dataset


class Sample(NamedTuple):
    """`code` is the Python that loads it, and `about` its credit or description."""

    title: str
    load: Callable[[], Ratings]
    code: str
    about: str


SAMPLES = {
    "sample": Sample(
        "MovieLens sample",
        lambda: samples.sample()[0],
        "ratings, catalog = recsys.sample()",
        samples.MOVIELENS_TERMS,
    ),
    "shop": Sample(
        "Grocery shop sample", samples.shop_sample, "ratings = recsys.shop_sample()", samples.SHOP_TERMS
    ),
    "example": Sample(
        "5 × 5 example",
        samples.worked_example,
        "ratings = recsys.worked_example()",
        "Five users and five items, with four ratings missing. Recommend shows the matrix completed.",
    ),
}


def name_of(dataset: Dataset) -> str:
    return SAMPLES[dataset.id].title if dataset.id in SAMPLES else dataset.metadata.name
