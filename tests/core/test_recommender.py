import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data import summary
from recsys.embedding import maps
from recsys.embedding.axes import principal_axes
from tests.data import changed, group, planted, ratings_of

SAMPLE, CATALOG = recsys.sample()


@pytest.fixture(scope="module")
def ranker():
    return recsys.ALS().fit(SAMPLE)


@pytest.fixture(scope="module")
def rater():
    return recsys.SVDpp().fit(SAMPLE)


def test_the_sample_is_whole():
    assert (len(SAMPLE), *SAMPLE.shape, SAMPLE.scale) == (100_004, 671, 9066, (0.5, 5))
    assert CATALOG.names_of(["1"]).tolist() == ["Toy Story (1995)"]


def test_ids_may_be_numbers_or_text(ranker):
    assert ranker.recommend([42]).equals(ranker.recommend("42")) and ranker.similar(1.0).equals(
        ranker.similar("1")
    )


def test_an_unknown_id_is_named(ranker, rater):
    calls = [
        lambda: ranker.recommend(["1", "nobody"]),
        lambda: ranker.similar("nobody"),
        lambda: ranker.explain("1", "nobody"),
        lambda: ranker.recommend_for({"nobody": 5}),
        lambda: rater.predict(["nobody"], ["1"]),
    ]
    for call in calls:
        with pytest.raises(recsys.UnknownIdError, match="“nobody”"):
            call()
    assert rater.predict(["nobody"], ["nothing"], unknown="baseline") == pytest.approx(SAMPLE.values.mean())


def test_bad_requests_name_the_cause(ranker):
    calls = {
        "does not predict ratings": lambda: ranker.predict([1], [1]),
        "1 or more": lambda: ranker.recommend(n=0),
        "from 0.5 to 5": lambda: ranker.recommend_for({1: 11}),
        "no category “Opera”": lambda: ranker.recommend(categories=["Opera"]),
        "can't order by predicted rating": lambda: ranker.recommend(order="rating"),
    }
    for cause, call in calls.items():
        with pytest.raises(recsys.InputError, match=cause):
            call()


def test_rules_filter_the_full_ranking(ranker):
    everything = ranker.recommend([7], n=9066)["item"]
    horror = everything[CATALOG.categories_of(everything).str.contains("Horror")].tolist()
    assert ranker.recommend([7], categories=["Horror"], block=horror[:3])["item"].tolist() == horror[3:13]
    assert ranker.recommend([7], allow=everything[-10:])["item"].tolist() == everything[-10:].tolist()
    own = summary.history_of(SAMPLE, SAMPLE.users.get_loc("7"))["item"]
    assert ranker.recommend([7], repeats=True)["item"].isin(own).any() and not everything.isin(own).any()


def test_a_short_list_says_why(ranker):
    listed = ranker.recommend([1], allow=["1", "2", "31"])
    assert set(listed["item"]) == {"1", "2"}
    assert "3 of the 9,066 items pass the rules" in listed.attrs["note"]


def test_niche_moves_lists_away_from_bestsellers(ranker):
    counts = SAMPLE.to_frame()["item"].value_counts()
    popularity = [counts[ranker.recommend(niche=niche)["item"]].mean() for niche in (-1, 0, 0.5, 1)]
    assert popularity == sorted(popularity, reverse=True) and popularity[-1] < popularity[1] / 2


def test_a_rating_models_default_order_adds_popularity(rater):
    default, by_rating = rater.recommend([1]), rater.recommend([1], order="rating")
    bonus = SAMPLE.values.std() * np.log1p(
        SAMPLE.to_frame()["item"].value_counts()[default["item"]].to_numpy()
    )
    assert default["score"].to_numpy() == pytest.approx(rater.predict(1, default["item"]) + bonus, abs=1e-4)
    assert by_rating["score"].to_numpy() == pytest.approx(rater.predict(1, by_rating["item"]), abs=1e-4)


def test_a_prediction_splits_into_its_parts(rater):
    parts = rater.breakdown([1, 2, 3], [50, 260, 1])
    assert parts[["average", "user", "item", "taste"]].sum(axis=1).to_numpy() == pytest.approx(
        rater.predict([1, 2, 3], [50, 260, 1])
    )
    assert parts["average"].to_numpy() == pytest.approx(SAMPLE.values.mean())


@pytest.mark.parametrize("kind", [recsys.LFM, recsys.ALS, recsys.EASE, recsys.ItemCF, recsys.UserCF])
def test_users_left_out_of_training_keep_nine_tenths_of_their_ndcg(kind):
    train, test = recsys.split(SAMPLE, method="random")
    frame, left_out = train.to_frame(), train.users[::6]
    liked = test.to_frame().query("value > 3.5").groupby("user")["item"].agg(set)
    with_them, without = kind().fit(train), kind().fit(train.take(~frame["user"].isin(left_out).to_numpy()))
    gains = np.zeros(2)
    for user in left_out.intersection(liked.index):
        own = frame[(frame["user"] == user) & frame["item"].isin(without.ratings.items)]
        lists = with_them.recommend([user]), without.recommend_for(own.set_index("item")["value"])
        discounts = 1 / np.log2(np.arange(2, 12))
        gains += [
            each["item"].isin(liked[user]) @ discounts / discounts[: len(liked[user])].sum() for each in lists
        ]
    assert gains[1] >= 0.9 * gains[0]


def test_neighbours_maps_and_clusters_show_the_planted_groups():
    fitted = recsys.ALS(factors=4).fit(planted())
    groups = fitted.ratings.items.map(group).to_numpy()
    assert (
        set(fitted.similar("i0")["item"].map(group))
        == set(fitted.similar_users("u0")["user"].map(group))
        == {0}
    )
    for placed in (maps.pca_map(fitted.space), maps.tsne_map(fitted.space)):
        distances = np.linalg.norm(placed.points[:, None] - placed.points, axis=2) + 1e9 * np.eye(60)
        assert (groups[distances.argmin(axis=1)] == groups).all()
    found = maps.clusters(fitted.space, "items", placed)
    assert all(len(set(groups[found == name])) == 1 for name in found.categories)


def test_factors_are_the_singular_vectors_of_the_scores():
    space = recsys.ALS(factors=6, regularization=2).fit(planted()).space
    scores = space.vectors("users").astype(float) @ space.vectors("items").T
    scores = scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True) + scores.mean()
    _, strengths, directions = np.linalg.svd(scores)
    axes = principal_axes(space)
    assert axes.explained[:4] == pytest.approx(strengths[:4] ** 2 / (strengths**2).sum(), abs=1e-4)
    assert abs(np.corrcoef(axes.positions[0][space.ratings.items], directions[0])[0, 1]) > 0.999


def test_summaries():
    rows = [("a", "x", 5, "2020-01-01"), ("a", "y", 3, "2020-01-20"), ("b", "x", 5, "2020-01-20")]
    ratings = ratings_of(rows)
    assert summary.value_counts(ratings).to_dict() == {"3": 1, "5": 2}
    assert summary.long_tail(ratings).to_dict() == {1: 2, 2: 1}
    assert summary.activity(ratings).tolist() == [1, *[0] * 18, 2]
    assert summary.activity(changed(ratings, times=None)) is None


def test_niche_items_are_little_known_but_not_unproven():
    fitted, counts = recsys.ItemCF().fit(SAMPLE), pd.Series(SAMPLE.item_counts, SAMPLE.items)
    plain, niche = (counts[fitted.recommend(niche=niche)["item"]] for niche in (0, 0.3))
    assert niche.median() < 0.9 * plain.median() and (niche == 1).mean() < 0.01


def test_an_item_file_keeps_the_events_names_and_lists_none_of_their_later_items():
    rows = {"user": list("aabb"), "item": list("xyxz"), "title": ["Ex", "Why", "Ex", "Zed"]}
    ratings = recsys.read_ratings(pd.DataFrame(rows))
    shelves = pd.DataFrame({"item": ["x", "new"], "category": ["Sale", "Sale"]})
    ratings = ratings.with_catalog(recsys.read_catalog(shelves, ratings))
    assert ratings.item_names.tolist() == ["Ex", "Why", "Zed"] and ratings.catalog.category_names == ["Sale"]
    assert ratings.take_events(np.arange(4) < 3, recode=True).with_new_items.new_items.tolist() == ["new"]


def test_a_refit_on_rows_without_names_keeps_the_names_that_earlier_rows_had():
    rows = pd.DataFrame({"user": list("aabb"), "item": list("xyxz"), "name": ["Tea", "Jam", "Tea", "Gone"]})
    fitted = recsys.Popularity().fit(recsys.read_ratings(rows))
    newer = fitted.refit(recsys.read_ratings(pd.DataFrame({"user": list("aabb"), "item": list("xyxw")})))
    assert newer.ratings.with_new_items.item_names.tolist() == ["Tea", "Jam", "w"]
