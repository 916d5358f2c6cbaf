import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.synthetic import synthetic
from tests.data import changed, planted, ratings_of, shop_rows

TIMED = synthetic(5000, 300, 200)
SHOP = recsys.read_ratings(shop_rows())


@pytest.mark.parametrize("method", ["random", "latest", "date"])
def test_the_parts_make_up_the_whole(method):
    train, test = recsys.split(TIMED, 0.25, method=method)
    together = pd.concat([train.to_frame(), test.to_frame()])
    assert sorted(together.to_numpy().tolist()) == sorted(TIMED.to_frame().to_numpy().tolist())
    assert len(test) / len(TIMED) == pytest.approx(0.25, abs=0.02)


def test_without_times_the_default_is_the_published_random_split():
    frame = planted().to_frame()
    expected = frame[np.random.RandomState(0).rand(len(frame)) < 0.8].reset_index(drop=True)
    pd.testing.assert_frame_equal(recsys.split(planted())[0].to_frame(), expected)


def test_latest_holds_out_each_users_latest():
    train, test = (part.to_frame().groupby("user")["time"] for part in recsys.split(TIMED, method="latest"))
    assert (test.min() >= train.max()[test.min().index]).all()
    assert len(train) == len(TIMED.users)


def test_equal_times_are_not_split_by_the_files_order():
    ratings = ratings_of((user, item, 1, "2020-01-01") for user in range(200) for item in range(10))
    assert len(recsys.split(ratings)[1].items) == 10


def test_after_a_date():
    train, test = recsys.split(TIMED, date="2022-01-01")
    assert train.times.max() < np.datetime64("2022-01-01") <= test.times.min()


@pytest.mark.parametrize(
    ("ratings", "options", "cause"),
    [
        (planted(), {"method": "latest"}, "needs a time"),
        (TIMED, {"date": "2050-01-01"}, "nothing to test on"),
        (TIMED, {"date": "soon"}, "not a date"),
        (planted(), {"days": 7}, "needs a time"),
        (TIMED, {"days": 7, "method": "random"}, "days needs a date"),
        (TIMED, {"days": 9000}, "nothing to train on"),
        (TIMED, {"test_size": 1.5}, "test_size"),
    ],
)
def test_an_impossible_split_names_the_cause(ratings, options, cause):
    with pytest.raises(recsys.InputError, match=cause):
        recsys.split(ratings, **options)


def test_the_test_parts_values_change_no_model_and_no_choice_of_autos():
    from recsys.search.auto import search

    ratings = synthetic(3000, 120, 80)
    spoiled = changed(
        ratings, values=np.where(recsys.Split().sides(ratings)[1], 6 - ratings.values, ratings.values)
    )
    one, other = recsys.Experiment(ratings), recsys.Experiment(spoiled)
    assert one.parts[1].digest != other.parts[1].digest
    for kind in recsys.MODELS.values():
        first, second = one.assess(kind()), other.assess(kind())
        assert first.stopped == second.stopped
        assert np.array_equal(first.history["validation"], second.history["validation"], equal_nan=True)
        assert np.array_equal(first.predictions.lists, second.predictions.lists)
        assert np.array_equal(first.predictions.ratings, second.predictions.ratings)
    assert search(one.train, effort="quick") == search(other.train, effort="quick")


def test_with_times_the_default_is_the_last_days_and_validation_the_days_before():
    midnight = SHOP.events.query("value > 0")["time"].max().ceil("D")
    for days, split in ((28, recsys.Split()), (10, recsys.Split(days=10))):
        rule, (train, test) = split.resolved(SHOP), split.apply(SHOP)
        start = midnight - pd.Timedelta(days=days)
        assert (rule.days, pd.Timestamp(rule.date)) == (days, start)
        assert train.events["time"].max() < start <= test.events["time"].min()
        inner = rule.for_validation(train).resolved(train)
        assert (inner.days, pd.Timestamp(inner.date)) == (days, start - pd.Timedelta(days=days))


def test_the_horizon_is_short_where_plenty_return():
    busy = ratings_of(
        (user, day, 1, pd.Timestamp("2024-01-01") + pd.Timedelta(days=day))
        for user in range(1000)
        for day in range(0, 150, 5)
    )
    assert recsys.Split().in_words(busy) == "the 7 days from 2024-05-19"


def test_a_mistyped_year_does_not_move_the_test():
    rows = shop_rows()
    stray = rows.head(1).assign(date=pd.Timestamp("2042-01-01"))
    assert recsys.Split().resolved(recsys.read_ratings(pd.concat([rows, stray]))) == recsys.Split().resolved(
        SHOP
    )


def test_where_too_few_return_it_takes_each_users_latest_and_says_so():
    ratings = recsys.sample()[0]
    assert recsys.split(ratings)[1].digest == recsys.split(ratings, method="latest")[1].digest
    assert "because too few users return" in recsys.Split().in_words(ratings)


def test_a_repeat_or_a_return_after_the_date_leaves_january_alone():
    rows = [
        ("c1", "tea", 5, "2024-01-05"),
        ("c3", "tea", 2, "2024-01-08"),
        ("c1", "tea", 1, "2024-06-05"),
        ("c3", "tea", -2, "2024-06-09"),
    ]
    ratings = ratings_of(rows, "interactions")
    whole, train, test = (
        each.to_frame()[["user", "value"]].to_numpy().tolist()
        for each in (ratings, *recsys.split(ratings, date="2024-03-01"))
    )
    assert (whole, train, test) == ([["c1", 6]], [["c1", 5], ["c3", 2]], [["c1", 1]])


@pytest.mark.parametrize("method", ["forward", "date", "latest", "last", "random"])
def test_no_split_cuts_an_order_in_two(method):
    rows = shop_rows(items=400).query("quantity > 0")
    slow = rows.assign(date=rows["date"] + pd.to_timedelta(5 * rows.groupby("order_id").cumcount(), "h"))
    train, test = (part.events for part in recsys.split(recsys.read_ratings(slow), method=method))
    assert set(train["order_id"]).isdisjoint(test["order_id"]) and len(train) + len(test) == len(rows)
    if method == "random":
        assert train.merge(test, on=["user", "item"]).empty
    if method in ("forward", "date"):
        assert train["time"].max() < test.groupby("order_id")["time"].max().min()


def test_a_random_split_holds_out_the_same_whole_pairs_with_repeats_as_without():
    ratings = recsys.read_ratings(shop_rows().query("quantity > 0"), order_id=False)
    pairs = ratings.to_frame()
    expected = pairs[np.random.RandomState(0).rand(len(pairs)) >= 0.8].reset_index(drop=True)
    pd.testing.assert_frame_equal(recsys.split(ratings, method="random")[1].to_frame(), expected)


def test_last_is_each_users_last_order_with_the_returns_after_it():
    rows, test = SHOP.events, recsys.split(SHOP, method="last")[1].events
    bought = rows[rows["value"] > 0]
    expected = rows[rows["time"] >= rows["user"].map(bought.groupby("user")["time"].max())]
    pd.testing.assert_frame_equal(test, expected.reset_index(drop=True))


def test_last_follows_the_file_without_times_and_leaves_everyone_one_row():
    rows = [("a", "z", 1), ("b", "x", 1), ("a", "y", 1), ("a", "x", 1), ("c", "x", 1), ("c", "z", 1)]
    test = recsys.split(ratings_of(rows, "interactions"), method="last")[1].to_frame()
    assert test[["user", "item"]].to_numpy().tolist() == [["a", "x"], ["c", "z"]]
