"""A reason names what put the item there, and someone new gets a list about their taste."""

import numpy as np
import pytest

import recsys
from tests.data import PERSONAL_MODELS, group, planted, planted_rows, ratings_of, shop_rows


@pytest.mark.parametrize(
    ("kind", "basis"),
    [(recsys.Popularity, "popular"), (recsys.Baseline, "popular"), (recsys.Trending, "trending")],
)
def test_a_list_that_anyone_would_get_cites_no_history(kind, basis):
    fitted = kind().fit(recsys.sample()[0])
    listed = fitted.recommend(["1"], reasons=3)
    assert set(listed["basis"]) == {basis} and not listed["because"].map(len).any()
    assert fitted.explain("1", listed["item"][0]).empty


@pytest.mark.parametrize("kind", [recsys.ItemCF, recsys.UserCF, recsys.EASE, recsys.ALS])
def test_a_bestseller_that_every_group_has_is_listed_as_popular(kind):
    liked = [row for row in planted_rows() if row[2] > 3]
    ratings = ratings_of(
        [*liked, *((f"u{user}", "hit", 5) for user in range(120) if user % 10)], "interactions"
    )
    listed = kind().fit(ratings).recommend([f"u{user}" for user in range(0, 120, 10)], n=61, reasons=2)
    is_hit = listed["item"] == "hit"
    assert is_hit.sum() == 12 and set(listed["basis"][is_hit]) == {"popular"}
    own_taste = listed[~is_hit].groupby("user").head(1)
    assert set(own_taste["basis"]) == {"contribution"}


def test_scores_of_next_to_nothing_have_no_contributions():
    listed = recsys.ALS().fit(recsys.worked_example()).recommend(reasons=2)
    assert listed["score"].max() < 1e-6 and set(listed["basis"]) == {"popular"}


@pytest.mark.parametrize("kind", [kind for kind in PERSONAL_MODELS if kind.task == "ranking"])
def test_a_repeat_is_never_its_own_reason(kind):
    listed = (
        kind().fit(recsys.read_ratings(shop_rows())).recommend(repeats=True, reasons=3).explode("because")
    )
    assert len(listed) and not (listed["item"] == listed["because"]).any()


@pytest.mark.parametrize(
    ("genre", "titles"),
    [
        ("Horror", ["Scream (1996)", "Halloween (1978)", "Ring, The (2002)"]),
        ("Animation", ["Toy Story (1995)", "Shrek (2001)", "Finding Nemo (2003)"]),
        ("Musical", ["Grease (1978)", "Singin' in the Rain (1952)", "West Side Story (1961)"]),
    ],
)
@pytest.mark.parametrize("kind", [recsys.Trending, recsys.ALS, recsys.SVDpp])
def test_focus_keeps_a_newcomers_list_to_their_taste(kind, genre, titles):
    ratings, catalog = recsys.sample()
    liked = ratings.items[ratings.item_names.isin(titles)]
    listed = kind().fit(ratings).recommend_for(liked, focus=True, reasons=1)
    assert len(liked) == 3 and catalog.categories_of(listed["item"]).str.contains(genre).sum() >= 5
    assert set(np.concatenate(listed["because"].to_numpy())) <= set(liked)


def test_autos_ranker_focuses_by_default_and_within_the_rules():
    ranker = recsys.auto(planted(), effort="quick").ranker
    assert ranker.focus and set(ranker.recommend_for(["i0", "i3"])["item"].map(group)) == {0}
    assert len(ranker.recommend_for(["i0", "i3"], allow=[f"i{3 * k + 1}" for k in range(10)])) == 10
