"""Adding any rows after a date changes nothing that is trained or listed at that date."""

import numpy as np
import pandas as pd
import pytest

import recsys
from tests.data import ALL_MODELS, shop_rows

DATE = "2024-06-01"


def past_and_whole(seed, kind):
    """The rows before the date; and those mixed with later new rows, repeats, returns or re-ratings."""
    random = np.random.default_rng(seed)
    past = shop_rows(seed, users=50, items=30, days=150).query("date < @DATE")
    again = past.sample(300, random_state=seed).assign(
        date=pd.Timestamp(DATE) + pd.to_timedelta(random.integers(10**5, size=300), "min"),
        quantity=random.integers(-3, 4, size=300),
    )
    # A return keeps its order's id, and anything else is a new order.
    again["order_id"] = again["order_id"].where((again["quantity"] < 0) & (kind == "interactions"), "again")
    later = pd.concat([again, shop_rows(seed + 100, users=70, items=45, days=60, start=DATE)])
    places = np.r_[np.arange(len(past)), random.uniform(-50, len(past), len(later))]
    whole = pd.concat([past, later]).iloc[np.argsort(places, kind="stable")]
    # The products are renamed at the date.
    past, whole = (
        each.assign(title=np.where(each["date"] < DATE, "Old ", "New ") + each["product"].str[-1] + "x")
        for each in (past, whole)
    )
    if kind == "ratings":
        past, whole = (each.assign(quantity=each["quantity"] % 5 + 1) for each in (past, whole))
    return (recsys.read_ratings(each, kind=kind, name="title") for each in (past, whole))


@pytest.mark.parametrize("kind", ["interactions", "ratings"])
@pytest.mark.parametrize("seed", range(3))
def test_every_model(seed, kind):
    past, whole = past_and_whole(seed, kind)
    train = recsys.split(whole, date=DATE)[0]
    pd.testing.assert_frame_equal(train.events, past.events)
    assert train.digest == past.digest
    for model in (each() for each in ALL_MODELS if each().suits(past)):
        assert model.fit(train).recommend(repeats=True).equals(model.fit(past).recommend(repeats=True))


@pytest.mark.parametrize("repeats", [False, True])
def test_early_stopping_and_autos_choice(repeats):
    _, whole = past_and_whole(0, "interactions")
    shorter = whole.take_events(whole.log.times < np.datetime64("2024-06-10"))
    split = recsys.Split(date=DATE)
    one, other = (recsys.Experiment(each, split, repeats) for each in (whole, shorter))
    curves = [each.assess(recsys.LFM()).history["validation"] for each in (one, other)]
    assert curves[0].notna().all() and curves[0].equals(curves[1])
    found = [recsys.auto(each.train, split=split, repeats=repeats, effort="quick") for each in (one, other)]
    assert found[0].trials.equals(found[1].trials) and found[0].ranker.recommend().equals(
        found[1].ranker.recommend()
    )
