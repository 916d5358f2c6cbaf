"""What every registered model must do."""

import threading
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.synthetic import synthetic
from recsys.models.specs import from_spec, to_spec
from tests.data import (
    ALL_MODELS,
    PERSONAL_MODELS,
    RATING_MODELS,
    all_scores,
    changed,
    group,
    planted,
    ratings_of,
)

DATA = planted()
TIMED = changed(DATA, times=np.random.default_rng(0).integers(100, size=len(DATA)).astype("datetime64[D]"))
every_model = pytest.mark.parametrize("kind", ALL_MODELS)
personal_model = pytest.mark.parametrize("kind", PERSONAL_MODELS)


@cache
def fitted(kind):
    return kind().fit(DATA)


@personal_model
def test_recovers_the_planted_pattern(kind):
    lists = fitted(kind).recommend(n=2)
    assert (lists["user"].map(group) == lists["item"].map(group)).mean() > 0.9


@every_model
def test_a_seed_gives_the_same_model_on_any_number_of_threads(kind, monkeypatch):
    large = synthetic(70_000, 700, 400)
    model = kind(epochs=3) if "epochs" in kind.settings() else kind()
    lists = []
    for threads in ("1", "4", "4"):
        monkeypatch.setenv("RECSYS_THREADS", threads)
        lists.append(model.fit(large).recommend())
    assert lists[0].equals(lists[1]) and lists[1].equals(lists[2])


@every_model
def test_lists_leave_out_seen_and_validation_items(kind):
    train, validation = recsys.split(DATA)
    lists = kind().fit(train, validation).recommend(n=60)
    assert lists.merge(DATA.to_frame(), on=["user", "item"]).empty
    assert len(lists) + len(DATA) == 120 * 60
    assert (lists.groupby("user")["score"].diff().dropna() <= 0).all()


ODD_DATA = {
    "one row": [("a", "x", 3)],
    "one user": [("a", item, item) for item in range(1, 6)],
    "one item": [(user, "x", user) for user in range(1, 6)],
    "equal ratings": [(user, item, 4) for user in range(6) for item in range(6) if (user + item) % 3],
    "a user who has everything": [("all", item, item) for item in range(1, 6)] + [("b", 1, 2), ("c", 2, 5)],
    "seen but not rated": [("a", "x", np.nan), ("a", "y", 5), ("b", "x", 1), ("c", "z", np.nan)],
}


@every_model
@pytest.mark.parametrize("case", ODD_DATA)
def test_copes_with_odd_data(kind, case):
    ratings = ratings_of(ODD_DATA[case])
    model = recsys.Experiment(ratings).run(kind()).fitted
    lists = model.recommend(reasons=2)
    assert len(lists) == np.prod(ratings.shape) - len(ratings)
    assert np.isfinite(lists["score"]).all()
    assert np.isfinite(model.recommend_for([ratings.items[0]], reasons=1)["score"]).all()
    assert len(model.similar(ratings.items[0])) == len(ratings.items) - 1
    if model.predicts_ratings:
        assert model.completed().stack().between(*ratings.scale).all()


@pytest.mark.parametrize("kind", RATING_MODELS)
@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 100), (-10, 10)])
def test_defaults_suit_any_scale(kind, low, high):
    def error(ratings):
        train, test = recsys.split(ratings)
        return recsys.evaluate(kind().fit(train), test)["rmse"] / np.ptp(ratings.values)

    assert error(changed(DATA, values=low + (high - low) * (DATA.values - 1) / 4)) == pytest.approx(
        error(DATA), rel=0.02
    )


@pytest.mark.parametrize("kind", RATING_MODELS)
def test_a_rating_model_refuses_interactions_and_names_others(kind):
    with pytest.raises(recsys.InputError, match=r"purchases.*ALS"):
        kind().fit(changed(DATA, kind="interactions"))


@every_model
def test_every_setting_changes_the_result(kind):
    base = kind(epochs=8) if "epochs" in kind.settings() else kind()
    base = base.with_settings(neighbours=20)  # there are only 60 items
    before = all_scores(base.fit(TIMED))
    for name, setting in kind.settings().items():
        if name not in ("patience", "new_items"):  # these need other data, and have their own tests
            value = getattr(base, name)
            other = (
                not value
                if isinstance(value, bool)
                else value // 2 or 1
                if isinstance(value, int)
                else value / 2 or 0.5
            )
            assert not np.allclose(
                all_scores(replace(base, **{name: other}).fit(TIMED)), before, 1e-6, 1e-7
            ), name
        assert setting.help.endswith(".")


@every_model
def test_identical_after_saving_and_loading(kind, tmp_path):
    fitted(kind).save(tmp_path / "model")
    for ask in (
        lambda each: each.recommend(reasons=2),
        lambda each: each.recommend_for({"i1": 5}),
        lambda each: each.history,
    ):
        pd.testing.assert_frame_equal(
            ask(recsys.load(tmp_path / "model")), ask(fitted(kind)), check_exact=True
        )


@personal_model
def test_a_newcomer_gets_more_of_what_they_like_and_not_of_what_they_hate(kind):
    tastes = {f"i{item}": 5 for item in (0, 3, 6, 9)} | {f"i{item}": 1 for item in (1, 4, 7, 10, 13, 16)}
    listed = fitted(kind).recommend_for(tastes, n=8, reasons=3)
    assert set(listed["item"].map(group)) == {0}
    assert not set(listed["item"]) & set(tastes)
    assert {tastes[reason] for reasons in listed["because"] for reason in reasons} == {5}


@every_model
def test_a_newcomer_with_nothing_gets_popular_items(kind):
    listed = fitted(kind).recommend_for({}, n=5)
    counts = DATA.to_frame()["item"].value_counts()
    assert listed.attrs["popular"]
    assert counts[listed["item"]].tolist() == counts.head(5).tolist()


@pytest.mark.parametrize("kind", PERSONAL_MODELS)
def test_reasons_are_the_users_own_liked_items(kind):
    reasons = fitted(kind).recommend(reasons=3).explode("because").dropna()
    own = reasons.merge(DATA.to_frame(), "left", left_on=["user", "because"], right_on=["user", "item"])
    assert len(own) and (own["value"] >= 4).all()


@pytest.mark.parametrize("shape", [{}, {"users": 30, "items": 90}])
@pytest.mark.parametrize(
    "model",
    [
        recsys.ItemCF(popularity_damping=0.2),
        recsys.UserCF(popularity_damping=0.2),
        recsys.EASE(regularization=20, activity_damping=0.5, frequency_scaling=0.3),
        recsys.ALS(regularization=5),
        recsys.Blend(members=[recsys.EASE(), recsys.ALS()], weights=[2, 1]),
    ],
    ids=lambda model: model.title,
)
def test_exact_explanations_add_up_to_the_score(model, shape):
    train, validation = recsys.split(planted(**shape))
    recommender = model.fit(train, validation)
    for user, _, item, score in recommender.recommend(["u0", "u7"], n=3).to_numpy():
        reasons = recommender.explain(user, item, n=None)
        assert set(reasons["basis"]) == {"contribution"}
        assert reasons["weight"].sum() == pytest.approx(score, rel=1e-3)
        assert reasons["disliked"].equals(reasons["value"] < 3)
        assert (recommender.explain(user, item, n=99)["value"] > 3).all()


@every_model
def test_cancelling_stops_it(kind):
    (signal := threading.Event()).set()
    with pytest.raises(recsys.Cancelled):
        kind().fit(DATA, cancel=signal)


@every_model
def test_it_says_so_before_running_out_of_memory(kind):
    with pytest.raises(recsys.TrainingError, match=r"would need about .* Use (ALS|BiasedMF)"):
        kind().check(DATA, memory=1000)


@every_model
def test_its_text_forms_give_it_back(kind):
    for model in (kind(), *(kind(**values) for values in (*kind.presets.values(), *kind.starting_points))):
        assert (
            from_spec(to_spec(model))
            == from_spec(to_spec(model, complete=True))
            == eval(model.code())
            == model
        )
