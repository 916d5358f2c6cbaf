"""Forward tests, backtests and their verdicts, against pandas."""

import re

import numpy as np
import pandas as pd
import pytest

import recsys
from tests.data import planted, shop_rows

ROWS = shop_rows(users=150)
SHOP = recsys.read_ratings(ROWS)


def kept(rows):
    totals = rows.groupby(["customer", "product"])["quantity"].sum()
    return totals[totals > 0].reset_index().groupby("customer")["product"].agg(set)


def by_hand(model, start, stop, repeats):
    """The NDCG and whether there is a hit, for each user who can be judged."""
    before = ROWS[ROWS["date"] < start]
    had, took = kept(before), kept(ROWS[ROWS["date"].between(start, stop, "left")])
    lists = (
        model.fit(recsys.read_ratings(before)).recommend(repeats=repeats).groupby("user")["item"].agg(list)
    )
    discounts, results = 1 / np.log2(np.arange(2, 12)), {}
    for user in took.index.intersection(had.index):
        if wanted := took[user] if repeats else took[user] - had[user]:
            hits = np.isin(lists[user], list(wanted))
            results[user] = hits @ discounts[: len(hits)] / discounts[: len(wanted)].sum(), hits.any()
    return pd.DataFrame(results.values(), columns=["ndcg", "hit"])


@pytest.mark.parametrize("repeats", [False, True])
def test_figures_at_a_date(repeats):
    train, test = recsys.split(SHOP, date="2024-06-20")
    ours = recsys.evaluate(recsys.ItemCF().fit(train), test, repeats=repeats)
    twin = by_hand(recsys.ItemCF(), "2024-06-20", "2030-01-01", repeats)
    assert [ours["ndcg"], ours["hit_rate"], ours["users"]] == pytest.approx([*twin.mean(), len(twin)])


def test_an_item_of_the_validation_part_is_no_new_hit():
    rest, test = recsys.split(SHOP, date="2024-06-20")
    train, validation = recsys.split(rest, date="2024-05-01")
    both = validation.to_frame().merge(test.to_frame(), on=["user", "item"])
    again = test.take(
        (test.to_frame()["user"] + test.to_frame()["item"]).isin(both["user"] + both["item"]).to_numpy()
    )
    fresh = pd.DataFrame(
        {"user": ["c0"], "item": [next(iter(set(train.items) - kept(ROWS)["c0"]))], "value": [1]}
    )
    asked = recsys.read_ratings(
        pd.concat([again.to_frame().drop(columns="time"), fresh]), kind="interactions"
    )
    assert (
        len(again) > 20 and recsys.evaluate(recsys.Popularity().fit(train, validation), asked)["users"] == 1
    )


def test_the_baselines_follow_the_data():
    def baselines(ratings):
        return set(recsys.compare([], ratings).table.index)

    once = recsys.read_ratings(ROWS.query("quantity > 0").drop_duplicates(["customer", "product"]))
    assert baselines(SHOP) == {"Popularity", "Trending", "BuyAgain"}
    assert baselines(once) == {"Popularity", "Trending"}
    assert baselines(planted()) == {"Popularity", "Baseline"}


def test_the_verdict_leads_with_what_would_have_happened():
    comparison = recsys.compare([recsys.ItemCF()], SHOP, recsys.Split(date="2024-06-20"), repeats=True)
    own, other = (
        by_hand(each, "2024-06-20", "2030-01-01", True)["hit"].mean()
        for each in (recsys.BuyAgain(), recsys.ItemCF())
    )
    assert comparison.choice == "BuyAgain" and comparison.verdict[0] == (
        f"Use BuyAgain: of 100 returning users, {100 * own:.0f} took something from its top 10, "
        f"against {100 * other:.0f} for ItemCF, the best trained model."
    )
    assert "NDCG@10" in comparison.verdict[2] and "ItemCF: loses to BuyAgain" in comparison.findings[0]


def test_the_verdict_gives_the_shares_of_new_users_and_items():
    rows = pd.concat([ROWS, shop_rows(1, users=190, items=50, days=20, start="2024-06-21")])
    before, later = (rows.query(f"quantity > 0 and date {side} '2024-06-20'") for side in ("<", ">="))
    shares = [f"{(~later[name].isin(before[name])).mean():.0%}" for name in ("customer", "product")]
    verdict = recsys.compare([], recsys.read_ratings(rows), recsys.Split(date="2024-06-20")).verdict
    assert re.findall(r"\d+%", verdict[1]) == shares


@pytest.mark.parametrize("repeats", [False, True])
def test_a_backtest_is_each_window_by_hand_and_pools_them(repeats):
    found = recsys.backtest(
        [recsys.ItemCF()], SHOP, recsys.Split(date="2024-06-21", days=20), windows=3, repeats=repeats
    )
    borders = ["2024-05-12", "2024-06-01", "2024-06-21", "2024-07-11"]
    twins = {borders[k]: by_hand(recsys.ItemCF(), *borders[k : k + 2], repeats) for k in range(3)}
    assert found.by_window().loc["ItemCF"].to_dict() == pytest.approx(
        {day: twin["ndcg"].mean() for day, twin in twins.items()}
    )
    pooled = pd.concat(twins.values()).mean().tolist()
    assert [found.ranking.table["value"]["ItemCF"], found.evidence.hit_rate("ItemCF")] == pytest.approx(
        pooled
    )
    assert found.verdict[0].startswith(f"Use {found.choice}") and "3 successive windows" in found.verdict[1]


def test_folds_of_timed_data_are_windows_unless_random_ones_are_asked_for():
    windows = recsys.cross_validate([recsys.Trending()], SHOP, folds=3)
    assert (
        windows["ndcg"].tolist() == recsys.backtest([], SHOP, windows=3).by_window().loc["Trending"].tolist()
    )
    timed = recsys.read_ratings(ROWS, order_id=False)
    assert "window" not in recsys.cross_validate(
        [recsys.Trending()], timed, 3, split=recsys.Split(method="random")
    )


def test_a_backtest_of_each_users_last_steps_back_one_order():
    found = recsys.backtest([], SHOP, recsys.Split(method="last"), windows=2).by_window()
    train, test = recsys.split(recsys.split(SHOP, method="last")[0], method="last")
    assert found.loc["Trending", "1 back"] == recsys.evaluate(recsys.Trending().fit(train), test)["ndcg"]


@pytest.mark.parametrize(
    ("ratings", "options", "cause"),
    [
        (planted(), {}, "needs times"),
        (SHOP, {"windows": 1}, "Use 2 to 20"),
        (SHOP, {"split": recsys.Split(days=150)}, "second window"),
    ],
)
def test_an_impossible_backtest_names_the_cause(ratings, options, cause):
    with pytest.raises(recsys.InputError, match=cause):
        recsys.backtest([], ratings, **options)


def test_auto_and_tune_follow_what_the_lists_are_for():
    def repeats_in(fitted):
        return len(fitted.recommend().merge(SHOP.to_frame(), on=["user", "item"])) / (10 * len(SHOP.users))

    assert repeats_in(recsys.auto(SHOP, effort="quick").ranker) == 0
    best = recsys.auto(SHOP, effort="quick", repeats=True)
    assert repeats_in(best.ranker) > 0.5 and "BuyAgain" in set(best.trials["model"])
    assert repeats_in(recsys.tune(recsys.BuyAgain(), SHOP, effort="quick", repeats=True)) > 0.5
