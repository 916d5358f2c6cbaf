"""Half-lives, NextItem and Content, against NumPy twins and planted patterns."""

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.embedding import maps
from tests.data import GENRES, all_scores, chain_rows, dense, group, planted, ratings_of, shop_rows

AGING = [
    kind for kind in recsys.MODELS.values() if not kind().changes() and getattr(kind(), "half_life", 1) == 0
]


def close(ours, twin):
    np.testing.assert_allclose(ours, twin, rtol=2e-3, atol=2e-4)


def aged_tables(ratings, half_life):
    """The weights of the training rows, and of each user's own history."""
    ages = np.full(ratings.shape, np.inf)
    ages[ratings.user_codes, ratings.item_codes] = (ratings.times.max() - ratings.times) / np.timedelta64(
        1, "D"
    )
    rows = 0.5 ** (ages / half_life)
    return rows / np.sqrt((rows**2).sum() / len(ratings)), rows / rows.max(axis=1, keepdims=True)


@pytest.mark.parametrize("shape", [{}, {"users": 20, "items": 70}], ids=["items x items", "users x users"])
def test_ease_ages_its_rows_and_the_askers_history(shape):
    ratings = recsys.read_ratings(shop_rows(**shape).query("quantity > 0"))
    rows, own = aged_tables(ratings, 30)
    inverse = np.linalg.inv(rows.T @ rows + 12 * np.eye(rows.shape[1]))
    fitted = recsys.EASE(regularization=12, weighted=False, half_life=30).fit(ratings)
    close(all_scores(fitted), own @ (np.eye(len(inverse)) - inverse / inverse.diagonal()))


def test_user_neighbours_age_both_sides():
    ratings = recsys.read_ratings(shop_rows().query("quantity > 0"))
    rows, own = aged_tables(ratings, 30)
    cosines = own @ rows.T / (np.outer(np.linalg.norm(own, axis=1), np.linalg.norm(rows, axis=1)) + 2)
    np.fill_diagonal(cosines, 0)
    close(all_scores(recsys.UserCF(neighbours=80, weighted=False, half_life=30).fit(ratings)), cosines @ rows)


@pytest.mark.parametrize("kind", AGING)
def test_a_half_life_follows_a_change_of_taste(kind):
    """Everyone has both tastes, but u0 has lately moved from the first group of items to the second."""
    base = planted()
    days = np.random.default_rng(0).integers(20, size=len(base))
    rows = (
        base.to_frame()
        .assign(time=pd.Timestamp("2024-06-01") + pd.to_timedelta(days, "D"))
        .query("value > 3")
    )
    moved = [("mover", f"i{3 * k}", 5, pd.Timestamp("2023-06-01")) for k in range(12)]
    moved += [("mover", f"i{3 * k + 1}", 5, pd.Timestamp("2024-06-10")) for k in range(5)]
    ratings = ratings_of([*rows.to_numpy(), *moved]).with_catalog(base.catalog)
    plain, aged = (
        kind(half_life=days).fit(ratings).recommend(["mover"], n=5)["item"].map(group) for days in (0, 30)
    )
    assert len(AGING) == 7 and (aged == 1).all() and (kind is recsys.NextItem or (plain == 0).mean() > 0.5)


def test_next_item_equals_counting_the_pairs():
    ratings = recsys.read_ratings(shop_rows(users=30).query("quantity > 0"))
    model = recsys.NextItem(reach=0.5, memory=2, backwards=0.4, weighted=False)
    events = ratings.events.assign(code=lambda rows: ratings.items.get_indexer(rows["item"]))
    events["step"] = events.groupby("user")["time"].rank("dense")
    pairs = (
        events.merge(events, on="user")
        .query("code_x != code_y")
        .eval("gap = step_y - step_x")
        .query("-3 <= gap <= 3")
    )
    weights = 0.5 ** ((pairs["gap"].abs() - 1).clip(lower=0) / 0.5) * np.where(pairs["gap"] > 0, 1, 0.4)
    links, counts = np.zeros((len(ratings.items),) * 2), np.bincount(events["code"]) + 3
    np.add.at(links, (pairs["code_x"], pairs["code_y"]), weights)
    events["weight"] = 0.5 ** ((events.groupby("user")["step"].transform("max") - events["step"]) / 2)
    own = events.pivot_table("weight", "user", "code", "max").loc[ratings.users].fillna(0).to_numpy()
    close(all_scores(model.fit(ratings)), own @ (links / np.outer(counts**0.5, counts**0.3)))


def test_next_item_serves_someone_new_from_their_last_items():
    fitted = recsys.NextItem(memory=0.5).fit(ratings_of(chain_rows(), "interactions"))
    for history, expected in ((["i40", "i7"], "i8"), (["i7", "i40"], "i41")):
        first = fitted.recommend_for(history, reasons=1).iloc[0]
        assert (first["item"], first["basis"], list(first["because"])) == (expected, "follows", history[-1:])


def with_item_file(ratings):
    """Items i60 to i65 are in the file, and nobody has them. Only the brand tells the groups apart."""
    ids = [f"i{number}" for number in range(66)]
    table = pd.DataFrame({"item": ids, "name": "Film", "brand": [GENRES[group(id)] for id in ids]})
    return ratings.with_catalog(recsys.read_catalog(table, ratings))


def test_content_is_a_ridge_regression_from_the_words():
    ratings = planted()
    words = ratings.features.toarray()
    inverse = np.linalg.inv(words.T @ words + 3 * np.eye(words.shape[1]))
    assert words.shape[1] == 3 + 7 and np.linalg.norm(words, axis=1) == pytest.approx(1)
    close(
        all_scores(recsys.Content(weighted=False).fit(ratings)),
        (dense(ratings) > 0) @ words @ inverse @ words.T,
    )


def test_content_lists_and_maps_items_that_nobody_has(tmp_path):
    recsys.Content().fit(with_item_file(planted())).save(tmp_path / "model")
    fitted, new = recsys.load(tmp_path / "model"), [f"i{number}" for number in range(60, 66)]
    listed = fitted.recommend(["u0", "u1"], n=2, allow=new, reasons=1)
    assert listed["item"].tolist() == ["i60", "i63", "i61", "i64"] and set(listed["basis"]) == {"new"}
    similar = fitted.similar("i60", n=21)
    assert set(similar["item"].map(group)) == {0} and similar["item"][similar["new"]].tolist() == ["i63"]
    assert set(new) < set(fitted.ratings.items[maps.pca_map(fitted.space).shown])
    assert len(maps.clusters(fitted.space, "items", maps.tsne_map(fitted.space))) == 66


def test_a_new_item_can_be_a_hit_but_names_from_later_events_are_not_new_items():
    rows = shop_rows().assign(title=lambda rows: "Tea " + rows["product"])
    later = rows.tail(30).assign(
        product="p-new", title="Tea new", date=pd.Timestamp("2024-07-15"), quantity=1, order_id=""
    )
    ratings = recsys.read_ratings(pd.concat([rows, later]))
    train, test = recsys.split(ratings, date="2024-07-01")
    assert "p-new" not in recsys.Content().fit(train).ratings.items
    fitted = recsys.Content().fit(train.with_catalog(ratings.catalog))
    only_new = test.take((test.to_frame()["item"] == "p-new").to_numpy())
    assert recsys.evaluate(fitted, only_new, n=50)["recall"] == 1
