from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.synthetic import synthetic
from tests.data import planted, ratings_of

TIMED = synthetic(5000, 300, 200)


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


def test_with_times_the_default_holds_out_each_users_latest():
    train, test = (part.to_frame().groupby("user")["time"] for part in recsys.split(TIMED))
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
        (TIMED, {"test_size": 1.5}, "test_size"),
    ],
)
def test_an_impossible_split_names_the_cause(ratings, options, cause):
    with pytest.raises(recsys.InputError, match=cause):
        recsys.split(ratings, **options)


def test_the_test_parts_values_change_no_model_and_no_choice_of_autos():
    from recsys.search.auto import search

    ratings = synthetic(3000, 120, 80)
    spoiled = replace(
        ratings, values=np.where(recsys.Split().held_out(ratings), 6 - ratings.values, ratings.values)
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
