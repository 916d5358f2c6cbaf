"""Events, their merged view and their timeline, against pandas."""

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.compute.arrays import stable_order
from tests.data import all_scores, ratings_of, shop_rows

ROWS = shop_rows()
SHOP = recsys.read_ratings(ROWS)
END = ROWS.query("quantity > 0")["date"].max()


def by_pair(ratings, column):
    return ratings.to_frame().set_index(["user", "item"])[column].to_dict()


def kept_purchases():
    net = ROWS.groupby(["customer", "product"])["quantity"].transform("sum")
    kept = ROWS[(net > 0) & (ROWS["quantity"] > 0)]
    return kept.assign(age=(END - kept["date"]) / pd.Timedelta(days=1))


def test_the_events_are_the_files_rows_and_read_back_as_they_are():
    assert SHOP.events.to_numpy().tolist() == ROWS.to_numpy().tolist()
    assert list(SHOP.events) == ["user", "item", "value", "time", "order_id"]
    assert recsys.read_ratings(SHOP.events).digest == SHOP.digest


def test_interactions_add_up_at_the_time_of_the_last_purchase():
    totals = ROWS.groupby(["customer", "product"])["quantity"].sum()
    assert by_pair(SHOP, "value") == totals[totals > 0].to_dict() and (totals == 0).any()
    assert by_pair(SHOP, "time") == kept_purchases().groupby(["customer", "product"])["date"].max().to_dict()
    assert SHOP.repeat_share == pytest.approx(kept_purchases().duplicated(["customer", "product"]).mean())


def test_the_latest_rating_wins():
    rated = ROWS.assign(quantity=np.random.default_rng(0).integers(1, 6, len(ROWS)))
    expected = rated.sort_values("date", kind="stable").groupby(["customer", "product"])["quantity"].last()
    assert by_pair(recsys.read_ratings(rated, kind="ratings"), "value") == expected.to_dict()


def test_the_digest_covers_times_orders_types_and_each_repeat():
    typed = ROWS.assign(event="view")
    first = ROWS.index == ROWS.index[ROWS.duplicated(["customer", "product"], keep="last")][0]
    variants = [
        ROWS,
        ROWS.assign(date=ROWS["date"].mask(first, ROWS["date"] - pd.Timedelta(days=3))),
        ROWS.assign(order_id=np.arange(len(ROWS))),
        typed,
        typed.assign(event=typed["event"].mask(first, "cart")),
    ]
    assert len({recsys.read_ratings(each).digest for each in variants}) == len(variants)


def test_the_timeline_has_each_users_purchases_in_order():
    timeline, kept = SHOP.timeline.take(np.array([7, 3])), kept_purchases().sort_values("date", kind="stable")
    own = pd.concat([kept[kept["customer"] == user] for user in SHOP.users[[7, 3]]])
    assert SHOP.items[timeline.items].tolist() == own["product"].tolist()
    assert timeline.ages == pytest.approx(own["age"].to_numpy(), abs=1e-3)
    assert (
        timeline.steps.tolist()
        == (own.groupby("customer")["date"].rank("dense", ascending=False) - 1).tolist()
    )


def test_without_times_the_timeline_follows_the_file():
    ratings = ratings_of([("a", "z", 1), ("b", "x", 1), ("a", "y", 1), ("a", "z", 1)], "interactions")
    assert ratings.items[ratings.timeline.items].tolist() == ["z", "y", "z", "x"]
    assert ratings.timeline.steps.tolist() == ratings.timeline.ages.tolist() == [2, 1, 0, 0]


def test_two_lines_of_one_order_are_no_repeat():
    assert ratings_of([("a", "x", 1, "2024-01-01", "o1")] * 2, "interactions").repeat_share == 0


def test_trending_counts_each_user_once_by_their_last_purchase():
    ages = kept_purchases().groupby(["product", "customer"])["age"].min()
    expected = (0.5 ** (ages / 10)).groupby("product").sum()[SHOP.items]
    assert all_scores(recsys.Trending(half_life=10).fit(SHOP))[0] == pytest.approx(
        expected.to_numpy(), rel=1e-4
    )


def test_buy_again_counts_a_users_own_orders_and_says_so():
    kept, fitted = kept_purchases(), recsys.BuyAgain(half_life=30).fit(SHOP, repeats=True)
    expected = kept.assign(weight=0.5 ** (kept["age"] / 30)).pivot_table(
        "weight", "customer", "product", "sum"
    )
    assert all_scores(fitted) == pytest.approx(
        expected.loc[SHOP.users, SHOP.items].fillna(0).to_numpy(), abs=2e-4
    )
    listed = fitted.recommend(["c0"], n=30, reasons=2)
    had = listed["item"].isin(kept.query("customer == 'c0'")["product"])
    assert (
        listed["basis"].tolist() == np.where(had, "bought before", "trending").tolist() and 0 < had.sum() < 30
    )
    assert fitted.recommend(["c0"], repeats=False)["item"].equals(
        recsys.Trending().fit(SHOP).recommend(["c0"])["item"]
    )


@pytest.mark.parametrize("span", [5, 2**40, 2**62])
def test_stable_order(span):
    keys = np.random.default_rng(0).choice(np.random.default_rng(1).integers(-span, span, 50), 1000)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()


def test_the_shop_sample():
    shop = recsys.shop_sample()
    assert (len(shop.events), *shop.shape) == (253_035, 450, 32_442) and shop.repeat_share > 0.3
    assert len(shop.catalog) == len(shop.items) and "bananas" in shop.item_names[shop.item_counts.argmax()]
