import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.models.two_stage.trees import Booster
from recsys.search.auto import search
from tests.data import chain_rows, planted, ratings_of, shop_rows

SHOP = recsys.read_ratings(shop_rows(users=200, items=150))
MODEL = recsys.TwoStage(
    members=[recsys.Trending(), recsys.BuyAgain(), recsys.ALS(factors=8)], candidates=5, windows=3
)


@pytest.fixture(scope="module")
def fitted():
    return MODEL.fit(SHOP, repeats=True)


def test_the_forest_gives_what_scikit_learn_does():
    """This also pins the private arrays that the trees are taken from."""
    random = np.random.default_rng(0)
    table = random.normal(size=(3000, 5)).astype(np.float32)
    booster = Booster(table, table[:, 0] + table[:, 1] * table[:, 2] > 0.5, np.arange(5) == 0, 0.1, seed=0)
    for _ in range(2):
        forest = booster.grow(10)
        assert forest.log_odds(table) == pytest.approx(booster.classifier.decision_function(table), abs=1e-5)
    assert len(forest.roots) == 20 and np.bincount(forest.features, forest.gains).argmax() == 0


def test_it_learns_which_member_to_trust():
    train, test = recsys.split(ratings_of(chain_rows(), "interactions"), method="last")
    members = [recsys.Popularity(), recsys.ALS(factors=4), recsys.NextItem(memory=0.3, backwards=0)]
    fitted = recsys.TwoStage(members=members, split=recsys.Split(method="last")).fit(train)
    assert recsys.evaluate(fitted, test)["ndcg"] > 0.8 and fitted.signals.index[0] == "NextItem's score"
    listed = fitted.recommend_for(["i40", "i7"], reasons=1).iloc[0]
    assert (listed["item"], listed["basis"], list(listed["because"])) == ("i8", "follows", ["i7"])


def test_it_has_a_curve_and_signals_that_add_up(fitted):
    assert (
        fitted.history["training"].is_monotonic_decreasing
        and fitted.history["validation"].between(0.1, 1).all()
    )
    assert fitted.signals.sum() == pytest.approx(1) and "How often the user took it" in fitted.signals


def test_a_seed_repeats_on_any_number_of_threads_and_after_loading(fitted, monkeypatch, tmp_path):
    fitted.save(tmp_path / "model")
    expected = fitted.recommend(reasons=2)
    pd.testing.assert_frame_equal(
        recsys.load(tmp_path / "model").recommend(reasons=2), expected, check_exact=True
    )
    for threads in ("1", "4"):
        monkeypatch.setenv("RECSYS_THREADS", threads)
        assert MODEL.fit(SHOP, repeats=True).recommend(reasons=2).equals(expected)
    assert eval(MODEL.code()) == MODEL


def test_rules_apply_before_the_candidates_are_cut(fitted):
    rarest = SHOP.items[np.argsort(SHOP.item_counts)[:12]]
    for rules in ({"allow": rarest, "n": 12}, {"n": 100}, {"repeats": False, "n": 10}):
        listed = fitted.recommend(**rules)
        assert (
            len(listed) == rules["n"] * len(SHOP.users)
            and listed["item"].isin(rules.get("allow", SHOP.items)).all()
        )
    assert listed.merge(SHOP.to_frame(), on=["user", "item"]).empty


def test_a_list_and_its_reasons_score_each_member_once(fitted, monkeypatch):
    fitted.recommend(SHOP.users[:1], reasons=1)  # the first also samples what anyone gets
    kind, asked = type(fitted.scorer.first.members[-1]), []
    scores = kind.scores
    monkeypatch.setattr(kind, "scores", lambda self, batch: asked.append(len(batch)) or scores(self, batch))
    fitted.recommend(SHOP.users[:1], reasons=3)
    assert asked == [1]


def test_a_repeat_is_bought_before_and_never_its_own_reason(fitted):
    listed = fitted.recommend(reasons=2).merge(SHOP.to_frame(), "left", on=["user", "item"])
    assert (listed["basis"] == "bought before").equals(listed["value"].notna())
    assert not listed["because"][listed["value"].notna()].map(len).any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"members": [recsys.SVDpp()]}, "ranking models only"),
        ({"split": recsys.Split(method="random")}, "not a random"),
    ],
)
def test_what_it_cannot_use_is_refused(options, cause):
    with pytest.raises(recsys.InputError, match=cause):
        recsys.TwoStage(**{"members": [recsys.ALS()]} | options)


def test_auto_keeps_it_only_where_it_wins_and_never_tries_it_without_order():
    found = search(SHOP, effort="quick", repeats=True)
    assert isinstance(found.trials[-1].model, recsys.TwoStage)
    assert found.ranker == max(found.trials, key=lambda trial: trial.objective).model
    tried = {type(trial.model) for trial in search(planted(), effort="quick").trials}
    assert tried.isdisjoint({recsys.TwoStage, recsys.NextItem, recsys.Trending})


def test_a_backtest_leaves_out_the_windows_with_too_little_before_them():
    found = recsys.backtest([MODEL], SHOP, recsys.Split(days=45), windows=4, repeats=True)
    assert found.by_window().columns.tolist() == ["2024-03-06", "2024-04-20", "2024-06-04"]
    with pytest.raises(recsys.TrainingError, match="too few hits"):
        MODEL.fit(ratings_of([("a", "x", 1), ("a", "y", 1)], "interactions"))
