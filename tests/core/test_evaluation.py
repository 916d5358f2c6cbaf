import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import recsys
from recsys.data.synthetic import synthetic
from recsys.evaluation.bootstrap import Leaderboard
from recsys.evaluation.evidence import Evidence
from recsys.evaluation.verdict import verdict
from tests.data import all_scores, changed, planted, ratings_of


def test_a_case_worked_by_hand():
    """Popularity's order is w, x, y, z. So a gets x, y; b gets y, z; d is cold, and so is item q."""
    had = {"a": "w", "b": "wx", "c": "wxy", "e": "wxyz"}
    train = ratings_of([(user, item, 1) for user, items in had.items() for item in items], "interactions")
    test = ratings_of(
        [("a", "y", 1), ("a", "z", 1), ("b", "y", 1), ("d", "w", 1), ("e", "q", 1)], "interactions"
    )
    second = 1 / np.log2(3)
    assert dict(recsys.evaluate(recsys.Popularity().fit(train), test, n=2)) == pytest.approx(
        {
            "precision": (1 / 2 + 1 / 2 + 0) / 3,
            "recall": (1 / 2 + 1 + 0) / 3,
            "hit_rate": 2 / 3,
            "ndcg": (second / (1 + second) + 1 + 0) / 3,
            "coverage": 3 / 4,
            "popularity": np.log([4, 3, 3, 2]).mean(),
            "personalization": 1 - 2 / 8,
            "users": 3,
            "cold_users": 1,
            "cold_items": 1,
        }
    )


@pytest.mark.parametrize("liked_above", [None, 1, 4])
def test_agrees_with_scikit_learn(liked_above):
    train, test = recsys.split(planted())
    fitted, rows = recsys.SVDpp().fit(train), test.to_frame()
    ours = recsys.evaluate(fitted, test, liked_above=liked_above)
    predicted = fitted.predict(rows["user"], rows["item"])
    assert ours["rmse"] == pytest.approx(metrics.root_mean_squared_error(rows["value"], predicted), rel=1e-5)
    assert ours["mae"] == pytest.approx(metrics.mean_absolute_error(rows["value"], predicted), rel=1e-5)
    scores, truth = all_scores(fitted).copy(), np.zeros(train.shape)
    scores[train.user_codes, train.item_codes] = -99
    truth[test.codes_in(train)] = test.values > (liked_above or train.values.mean())
    judged = truth.any(axis=1)
    assert ours["ndcg"] == pytest.approx(metrics.ndcg_score(truth[judged], scores[judged], k=10))


def test_rmse_counts_cold_ratings():
    fitted = recsys.Baseline().fit(ratings_of([("a", "x", 2), ("b", "y", 4)]))
    assert recsys.evaluate(fitted, ratings_of([("new", "unseen", 5)]))["rmse"] == pytest.approx(2)


@pytest.mark.parametrize("users", [300, 20_000])
def test_intervals_agree_with_the_paired_t_test(users):
    random = np.random.default_rng(1)
    base = random.random(users)
    sums = pd.DataFrame({"good": base + 0.03 + random.normal(0, 0.05, users), "poor": base})
    table = Leaderboard("ndcg", sums, np.ones(users)).table
    low, high = stats.ttest_rel(sums["good"], sums["poor"]).confidence_interval()
    assert table.loc["poor", ["behind_low", "behind_high"]].tolist() == pytest.approx(
        [low, high], abs=(high - low) / 15
    )
    assert table.loc["poor", "high"] - table.loc["poor", "low"] == pytest.approx(
        2 * 1.96 * stats.sem(base), rel=0.12
    )


def test_the_verdict_gives_one_answer_even_where_models_are_close():
    base = np.linspace(0.2, 0.4, 200)
    scores = {"Trending": base - 0.1, "A": base, "B": base - 0.0001 + np.tile([0.05, -0.05], 100)}
    sums = {
        name: pd.DataFrame({"ndcg": each, "hit_rate": 2 * each, "judged": 1}) for name, each in scores.items()
    }
    assert verdict(Evidence(sums, ("Trending",), (1000, 120, 4), "May", "returning users", "took")) == [
        "Use A: of 100 returning users, 60 took something from its top 10, against 40 for Trending, the best "
        "baseline.",
        "The test is May. Of that activity, 12% came from new users, who have no history to go on, and "
        "under 1% went to new items.",
        "A has NDCG@10 0.300, 0.100 ahead of Trending (95% interval of its lead: 0.100 to 0.100). "
        "B would do about as well.",
    ]
    level = {"Trending": sums["B"], "A": sums["A"]}
    assert (
        "0.300, level with"
        in verdict(Evidence(level, ("Trending",), (1000, 0, 0), "May", "users", "took"))[-1]
    )
    assert Leaderboard("rmse", pd.DataFrame(scores), np.ones(200)).best == "Trending"


def test_findings_on_the_sample():
    models = [
        recsys.EASE(),
        recsys.SVDpp(),
        recsys.LFM(**recsys.LFM.presets["Tutorial"]),
        recsys.BiasedMF(**recsys.BiasedMF.presets["Overfit"]),
    ]
    comparison = recsys.compare(models, recsys.sample()[0])
    findings = "\n".join(comparison.findings)
    assert {"Popularity", "Baseline"} < set(comparison.table.index) and comparison.ranking.best == "EASE"
    assert "EASE" not in findings and "Too little" not in findings
    assert "(Tutorial): overfits" not in findings, "its curve only wobbles near zero"
    for expected in (
        "LFM (Tutorial), Biased MF (Overfit): loses to popularity",
        "(Overfit): overfits",
        "SVD++: predicts well but ranks badly",
        "SVD++: everyone gets",
    ):
        assert expected in findings
    groups = comparison.by_history().query("model == 'EASE'")
    assert np.average(groups["ndcg"], weights=groups["users"]) == pytest.approx(
        comparison.table["ndcg"]["EASE"]
    )


def test_tiny_data_gets_no_verdict():
    comparison = recsys.compare([recsys.ALS()], planted(users=9, items=12))
    assert comparison.verdict[0].startswith("Too little data") and comparison.choice is None
    assert not any(name in " ".join(comparison.verdict) for name in comparison.table.index)
    with pytest.raises(recsys.InputError, match="too little"):
        recsys.compare([], ratings_of([("a", "x", 1)]))


def test_cross_validation_equals_fitting_each_fold_by_hand():
    ratings = changed(synthetic(3000, 100, 80), times=None)
    table = recsys.cross_validate([recsys.Baseline(), recsys.EASE()], ratings, folds=3, seed=4).set_index(
        ["model", "fold"]
    )
    fold = np.random.default_rng(4).permutation(len(ratings)) % 3
    for k in range(3):
        train, test = ratings.take(fold != k), ratings.take(fold == k)
        assert (
            table.loc[("Baseline", k + 1), "rmse"]
            == recsys.evaluate(recsys.Baseline().fit(train), test)["rmse"]
        )
        assert table.loc[("EASE", k + 1), "ndcg"] == recsys.evaluate(recsys.EASE().fit(train), test)["ndcg"]


def test_a_baseline_that_is_as_good_and_reaches_more_users_is_the_answer():
    ndcg = np.linspace(0.2, 0.4, 200)
    sums = {
        "Trending": pd.DataFrame({"ndcg": ndcg, "hit_rate": 0.45, "judged": 1}),
        "ALS": pd.DataFrame({"ndcg": ndcg + np.tile([0.052, -0.05], 100), "hit_rate": 0.41, "judged": 1}),
    }
    answer, _, figures = verdict(Evidence(sums, ("Trending",), (1, 0, 0), "May", "users", "took"))
    assert answer.startswith("Use Trending: of 100 users, 45 took") and "0.001 behind ALS" in figures
