"""The registry: a new model is one file here and one import below, in the order that users see."""

from recsys.models.model import Model

# ruff: noqa: F401, I001
from recsys.models.popularity import Popularity
from recsys.models.trending import Trending
from recsys.models.buy_again import BuyAgain
from recsys.models.baseline import Baseline
from recsys.models.user_cf import UserCF
from recsys.models.item_cf import ItemCF
from recsys.models.lfm import LFM
from recsys.models.biased_mf import BiasedMF
from recsys.models.svdpp import SVDpp
from recsys.models.als import ALS
from recsys.models.ease import EASE
from recsys.models.next_item import NextItem
from recsys.models.content import Content
from recsys.models.bayesian_svdpp import BayesianSVDpp

MODELS: dict[str, type[Model]] = {
    name.lower(): each
    for name, each in list(globals().items())
    if isinstance(each, type) and issubclass(each, Model) and each is not Model
}
__all__ = [each.__name__ for each in MODELS.values()]
