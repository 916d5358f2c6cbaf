"""Lists for items, lists that never go empty, and the quick ways to a list."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.recommending import factors, pruning
from tests.data import ALL_MODELS, group, planted, ratings_of, shop_rows

ROWS = shop_rows().query("quantity > 0")
SHOP = recsys.Popularity().fit(recsys.read_ratings(ROWS))


def test_together_follows_its_formula_order_by_order():
    pairs, usual, lately, weights = Counter(), Counter(), Counter(), []
    for _, order in ROWS.groupby("order_id"):
        age = (ROWS["date"].max() - order["date"].max()) / pd.Timedelta(days=1)
        weights.append(weight := 0.5 ** (age / 180) / len(order) ** 0.5)
        pairs.update(dict.fromkeys(permutations(order["product"], 2), weight))
        usual.update(dict.fromkeys(order["product"], weight))
        lately.update(dict.fromkeys(order["product"], 0.5 ** (age / 7) / len(order) ** 0.5))

    def score(count, item):
        share, recent_share = usual[item] / usual.total(), lately[item] / lately.total()
        return (count + 80 * np.mean(weights) * share) * ((recent_share + 1 / 40) / (share + 1 / 40)) ** 0.35

    expected = {pair: score(count, pair[1]) for pair, count in pairs.items()}
    found = SHOP.together(n=40)
    assert list(found) == ["source", "rank", "item", "score"]
    assert found.set_index(["source", "item"])["score"].to_dict() == pytest.approx(expected, rel=1e-4)
    assert found[found["source"] == "p3"].head(5).reset_index(drop=True).equals(SHOP.together("p3", n=5))


@pytest.mark.parametrize(
    ("columns", "unit", "with_x"),
    [
        (["order_id", "session", "date"], "order", "y"),
        (["session", "date"], "session", "yz"),
        (["date"], "day", "vyz"),
        ([], "user", "vwyz"),
    ],
)
def test_groups_are_orders_or_else_sessions_days_or_users(columns, unit, with_x):
    rows = pd.DataFrame(
        {
            "user": list("aaaaab"),
            "item": list("xyzvwx"),
            "order_id": list("112345"),
            "session": list("111234"),
        }
    ).assign(date=["2024-01-01"] * 4 + ["2024-01-02"] * 2)
    fitted = recsys.Popularity().fit(recsys.read_ratings(rows[["user", "item", *columns]]))
    assert (fitted.baskets.unit, "".join(sorted(fitted.together("x")["item"]))) == (unit, with_x)


def test_guests_orders_count_and_returned_items_do_not():
    rows = [("", "x", 1, "1"), ("", "y", 1, "1"), ("a", "x", 1, "2"), ("a", "z", 1, "2"), ("a", "z", -1, "3")]
    rows += [("b", "y", 1, "4"), ("b", "z", 1, "5")]
    ratings = recsys.read_ratings(pd.DataFrame(rows, columns=["user", "item", "quantity", "order_id"]))
    assert recsys.Popularity().fit(ratings).together("x")["item"].tolist() == ["y"]


def test_a_basket_gets_one_list_of_what_goes_with_all_of_it():
    each = SHOP.together(["p1", "p2"], n=40).pivot(index="item", columns="source", values="score")
    expected = (each / each.max()).fillna(0).mean(axis=1).drop(["p1", "p2"], errors="ignore").nlargest(5)
    found = SHOP.together(["p1", "p2"], n=5, basket=True)
    assert found["item"].tolist() == expected.index.tolist() and set(found["source"]) == {"basket"}


@pytest.mark.parametrize("model", [recsys.ALS(factors=4), recsys.ItemCF()])
def test_similar_takes_one_item_many_or_all_under_the_same_rules(model):
    fitted = model.fit(planted())
    one, every = fitted.similar("i0", block=["i3"]), fitted.similar(block=["i3"])
    assert list(one) == ["item", "similarity"] and len(every) == 600 and "i3" not in set(every["item"])
    assert every.loc[every["source"] == "i0", "score"].tolist() == pytest.approx(
        one["similarity"].tolist(), abs=1e-6
    )
    assert (every["source"].map(group) == every["item"].map(group)).all() and (
        every["source"] != every["item"]
    ).all()
    assert "fewer than 10" in fitted.similar(["i0"], allow=["i0", "i6"]).attrs["note"]


def test_unknown_ids_raise_unless_trending_items_may_stand_in():
    fitted = recsys.ItemCF().fit(SHOP.ratings)
    for ask in (
        lambda: fitted.recommend(["nobody"]),
        lambda: fitted.together("gone"),
        lambda: fitted.recommend_for(["gone"]),
    ):
        with pytest.raises(recsys.UnknownIdError):
            ask()
    trend = pd.Series(recsys.Trending().fit(SHOP.ratings).scorer.counts, SHOP.ratings.items)
    trend = trend.drop("p1").nlargest(3).index.tolist()
    options = {"n": 3, "block": ["p1"], "unknown": "trending"}
    mixed = fitted.recommend(["nobody", "c1", "else"], reasons=2, **options)
    assert mixed["item"].tolist() == [*trend, *fitted.recommend(["c1"], **options)["item"], *trend]
    assert mixed.attrs["unknown_users"] == ["nobody", "else"] and mixed["basis"][0] == "trending"
    assert fitted.recommend_for(["gone"], **options)["item"].tolist() == trend
    skipping = fitted.recommend_for(["gone", "p2"], **options)
    assert skipping.equals(fitted.recommend_for(["p2"], **options)) and skipping.attrs["unknown_items"] == [
        "gone"
    ]
    both = fitted.together(["gone", "p2"], **options)
    assert both["item"].tolist() == [*trend, *fitted.together("p2", **options)["item"]]
    assert both["source"].tolist() == ["gone"] * 3 + ["p2"] * 3 and both.attrs["trending"] == ["gone"]


@pytest.mark.parametrize("kind", ALL_MODELS)
def test_recent_items_come_on_top_of_a_users_history(kind):
    fitted = kind().fit(planted())
    had = fitted.ratings.to_frame().query("user == 'u0'").set_index("item")["value"].to_dict()
    new = next(item for item in fitted.ratings.items if item not in had)
    on_top = fitted.recommend_for({new: 5}, user="u0")
    assert on_top["item"].tolist() == fitted.recommend_for(had | {new: 5})["item"].tolist()
    assert set(on_top["user"]) == {"u0"} and fitted.recommend_for([], user="u0").equals(
        fitted.recommend(["u0"])
    )


@pytest.mark.parametrize("users", [None, ["u5"]])
def test_scoring_the_longest_rows_first_gives_the_lists_of_scoring_all(users, monkeypatch):
    random = np.random.default_rng(0)
    ratings = ratings_of(
        (f"u{u}", f"i{i}", 1) for i in range(900) for u in random.choice(50, 3, replace=False)
    )
    items = random.normal(size=(900, 8)) * random.lognormal(size=(900, 1))
    rows = random.normal(size=(50, 8)) * (np.arange(50) > 0)[:, None]  # one user ties on everything

    def lists(**rules):
        fitted = replace(recsys.Popularity().fit(ratings), scorer=factors.FactorScorer(rows, items))
        return fitted.recommend(users, **rules)

    cases = [{}, {"n": 70, "block": ratings.items[::2]}, {"allow": ["i1", "i2"]}]
    plain = [lists(**rules) for rules in cases]
    for module in (factors, pruning):
        monkeypatch.setattr(module, "TIER", 64)
    for rules, expected in zip(cases, plain, strict=True):
        pd.testing.assert_frame_equal(lists(**rules), expected, rtol=1e-4)


def test_a_list_is_an_ordinary_table():
    listed = SHOP.recommend(["c1"], n=2)
    pd.testing.assert_frame_equal(listed, pd.DataFrame({name: listed[name].to_numpy() for name in listed}))
    listed.columns.name, listed.loc[0, "item"] = "renamed", "changed"
    again = SHOP.recommend(["c1"], n=2)
    assert again.columns.name is None and again["item"][0] != "changed"
