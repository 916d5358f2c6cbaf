import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import recsys
from recsys.data.synthetic import synthetic
from recsys.models.training import ValidationScorer
from recsys.search import scheduler
from recsys.search.auto import search
from recsys.search.blending import best_blend
from recsys.search.validation import ValidationExperiment
from tests.data import changed, ratings_of

RATINGS = changed(synthetic(8000, 250, 150), times=None)
CLICKS = changed(RATINGS, values=RATINGS.values * 0 + 1, kind="interactions")


def test_auto_beats_the_baselines_on_data_it_has_not_seen():
    train, test = recsys.split(RATINGS)
    best = recsys.auto(train, effort="quick")
    assert len(best.ranker.ratings) == len(best.rater.ratings) == len(train)
    assert (
        recsys.evaluate(best.ranker, test)["ndcg"]
        > 1.03 * recsys.evaluate(recsys.Popularity().fit(train), test)["ndcg"]
    )
    assert (
        recsys.evaluate(best.rater, test)["rmse"]
        < recsys.evaluate(recsys.Baseline().fit(train), test)["rmse"]
    )
    assert set(best.trials["model"]) >= {
        kind.title for kind in recsys.MODELS.values() if recsys.Experiment(train).can_use(kind())
    }


def test_interactions_get_no_rater_and_a_seed_repeats_on_any_executor():
    first = search(CLICKS, effort="quick", seed=3)
    with ThreadPoolExecutor(3) as pool:
        assert search(CLICKS, effort="quick", seed=3, executor=pool) == first
    assert first.rater is None and first.ranker == max(first.trials, key=lambda trial: trial.score).model
    assert search(CLICKS, effort="quick", seed=4) != first


def test_cancelling_keeps_the_best_so_far():
    signal, seen = threading.Event(), []

    def watch(trial, done):
        seen.append(trial)
        if len(seen) == 4:
            signal.set()

    found = search(CLICKS, on_trial=watch, cancel=signal)
    assert not found.finished and list(found.trials) == seen and len(seen) == 4
    assert found.ranker == max(seen, key=lambda trial: trial.score).model


def test_tuning_mends_poor_settings_and_keeps_the_others():
    train, test = recsys.split(CLICKS)
    poor = recsys.ALS(regularization=0.01, confidence=100, epochs=7)
    tuned = recsys.tune(poor, train, effort="quick")
    assert type(tuned.model) is recsys.ALS and tuned.model.epochs == 7
    assert recsys.evaluate(tuned, test)["ndcg"] > 1.3 * recsys.evaluate(poor.fit(train), test)["ndcg"]


@pytest.mark.parametrize(
    "members",
    [
        [recsys.ItemCF(neighbours=5), recsys.UserCF(neighbours=8), recsys.ALS(factors=2)],
        [recsys.Baseline(), recsys.BiasedMF(regularization=0.03)],
    ],
)
def test_a_blends_score_is_what_the_fitted_blend_gets(members):
    validation = ValidationExperiment(RATINGS, recsys.Split())
    blend = best_blend(validation, members)
    assert blend.score == pytest.approx(validation.run_trial(blend.model).score, rel=0.01)
    assert blend.objective > max(
        validation.validation_scorer(each.predicts_ratings)(validation.fit_scorer(each))
        * (-1 if each.predicts_ratings else 1)
        for each in members
    )


def test_models_that_need_too_much_memory_are_not_tried():
    found = search(CLICKS, effort="quick", memory=0.9 * recsys.EASE().estimated_bytes(CLICKS))
    assert found.trials and not any(isinstance(trial.model, recsys.EASE) for trial in found.trials)


def test_data_too_small_to_judge_gets_the_plainest_models():
    best = recsys.auto(ratings_of([("a", "x", 5)]))
    assert (best.ranker.model, best.rater.model) == (recsys.Popularity(), recsys.Baseline())


def test_the_strong_defaults_are_tried_on_any_budget_and_the_rest_is_named(monkeypatch):
    monkeypatch.setattr(scheduler, "search_budget", lambda train, effort: 1e-3)
    best = recsys.auto(RATINGS, effort="quick")
    assert set(best.trials["model"]) == {"Popularity", "Baseline", "ALS", "SVD++"}
    assert best.rater.model.title == "SVD++" and "EASE would take too long at this effort." in best.skipped


def test_rare_hits_are_judged_on_more_users():
    sparse = changed(synthetic(60_000, 20_000, 60_000), times=None, kind="interactions")
    validation = ValidationExperiment(sparse, recsys.Split())
    usual = ValidationScorer.of(*validation.parts, False, False, 3).evaluator
    assert len(validation.validation_scorer(False).evaluator.users) > 2 * len(usual.users)
