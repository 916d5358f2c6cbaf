"""Models that users write themselves."""

from dataclasses import dataclass

import numpy as np
import pytest

import recsys
from recsys.data import storable
from recsys.models.model import ClosedForm
from recsys.recommending.factors import FactorScorer
from recsys.recommending.scorer import Biases
from tests.data import all_scores, planted

DATA = planted()
USERS, ITEMS = (np.random.default_rng(count).normal(0, 0.3, (count, 5)) for count in DATA.shape)
BIASES = Biases(3.0, np.zeros(len(USERS)), np.zeros(len(ITEMS)), noise=1.0)


@dataclass(frozen=True, kw_only=True)
class Untagged(recsys.Model):
    title = "Mine"

    def start(self, train):
        return ClosedForm(FactorScorer(USERS, np.asfortranarray(ITEMS), BIASES))


@recsys.storable("tests.Tagged")
@dataclass(frozen=True, kw_only=True)
class Tagged(Untagged):
    pass


class OwnALS(recsys.ALS):
    pass


def test_five_factors_in_any_layout_give_their_dot_products():
    fitted = Untagged().fit(DATA)
    users, items = np.indices(DATA.shape).reshape(2, -1)
    expected = (3 + USERS @ ITEMS.T).clip(1, 5).ravel()
    assert fitted.predict(DATA.users[users], DATA.items[items]) == pytest.approx(expected, abs=1e-5)


def test_bare_factors_rank_for_users_and_for_someone_new():
    fitted = recsys.Recommender(Untagged(), DATA, FactorScorer(USERS, ITEMS), history=None)
    assert all_scores(fitted) == pytest.approx(USERS @ ITEMS.T, abs=1e-5)
    assert np.isfinite(fitted.recommend_for(["i0"], reasons=1)["score"]).sum() == 10


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ((USERS, ITEMS[:, :4]), "one width"),
        ((USERS[:, 0], ITEMS[:, 0]), "one width"),
        ((USERS[1:], ITEMS, BIASES), "one bias for each row"),
        ((USERS, ITEMS[1:]), "59 items, and the data has 120 and 60"),
    ],
)
def test_factors_that_do_not_fit_are_refused(arrays, cause):
    with pytest.raises(recsys.InputError, match=cause):
        recsys.Recommender(Untagged(), DATA, FactorScorer(*arrays), history=None)


@pytest.mark.parametrize("kind", [Untagged, OwnALS])
def test_saving_what_would_not_load_is_refused(kind, tmp_path):
    with pytest.raises(recsys.InputError, match=f"{kind.__name__} can't be saved.*recsys.storable"):
        kind().fit(DATA).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_tagged_model_loads_wherever_its_class_is_defined(tmp_path, monkeypatch):
    (fitted := Tagged().fit(DATA)).save(tmp_path / "model")
    loaded = recsys.load(tmp_path / "model")
    assert loaded.model == Tagged() and loaded.recommend().equals(fitted.recommend())
    monkeypatch.delitem(storable.BY_TAG, "tests.Tagged")
    with pytest.raises(recsys.InputError, match=r"“tests\.Tagged”.*Import the module"):
        recsys.load(tmp_path / "model")


def test_a_tag_belongs_to_one_type():
    with pytest.raises(recsys.InputError, match="belongs to ALS"):
        recsys.storable("ALS")(OwnALS)
