"""Small data sets with a known answer."""

from dataclasses import replace

import numpy as np
import pandas as pd

import recsys
from recsys.data.events import Events
from recsys.data.ids import Ids
from recsys.evaluation.comparison import BASELINES

GENRES = ["Comedy", "Drama", "Horror"]
ALL_MODELS = list(recsys.MODELS.values())
PERSONAL_MODELS = [kind for kind in ALL_MODELS if kind() not in BASELINES]
RATING_MODELS = [kind for kind in ALL_MODELS if kind.task == "rating"]


def ratings_of(rows, kind="ratings"):
    """From (user, item, value), with a time and then an order if there are any, without the reader."""
    frame = pd.DataFrame(list(rows))
    times = pd.to_datetime(frame[3]).to_numpy() if 3 in frame else None
    orders = Ids.of(frame[4]) if 4 in frame else None
    return recsys.Ratings(
        Events(Ids.of(frame[0]), Ids.of(frame[1]), frame[2].to_numpy(float), kind, times, orders)
    )


def changed(ratings, **columns):
    return replace(ratings, log=replace(ratings.log, **columns))


def shop_rows(seed=0, users=80, items=40, days=200, start="2024-01-01"):
    """Orders in no particular order. Customers come back for their favourites, and return a few."""
    random, rows = np.random.default_rng(seed), []
    favourites = random.dirichlet(np.full(items, 0.15), users) * 0.8 + 0.2 / items
    for order in range(10 * users):
        user, time = (
            random.integers(users),
            pd.Timestamp(start) + pd.Timedelta(minutes=random.integers(days * 1440)),
        )
        for item in random.choice(items, random.integers(1, 5), replace=False, p=favourites[user]):
            rows.append((f"c{user}", f"p{item}", quantity := random.integers(1, 4), time, f"o{seed}-{order}"))
            if random.random() < 0.05:
                rows.append(
                    (*rows[-1][:2], -quantity, time + pd.Timedelta(hours=random.integers(1, 48)), rows[-1][4])
                )
    return pd.DataFrame(rows, columns=["customer", "product", "quantity", "date", "order_id"])


def planted_rows(users=120, items=60, seed=0):
    """User u loves the items with i % 3 == u % 3, has most of them, and dislikes a few of the others."""
    random = np.random.default_rng(seed)
    for user in range(users):
        for item in range(items):
            own = item % 3 == user % 3
            if random.random() < (0.7 if own else 0.12):
                yield f"u{user}", f"i{item}", float(random.integers(4, 6) if own else random.integers(1, 3))


def planted(**shape):
    """With a name for each item: its group's word, and one that says nothing."""
    ratings = ratings_of(planted_rows(**shape))
    names = pd.Index([f"{GENRES[group(item)]} {int(item[1:]) % 7}th" for item in ratings.items])
    return replace(ratings, catalog=recsys.Catalog(ratings.items, names, pd.Index([""] * len(names))))


def chain_rows(users=400, items=60, seed=0):
    """Each user starts anywhere, and mostly goes on to the next item."""
    random = np.random.default_rng(seed)
    for user in range(users):
        item = random.integers(items)
        for _ in range(8):
            item = (item + 1) % items if random.random() < 0.85 else random.integers(items)
            yield f"u{user}", f"i{item}", 1


def group(id):
    return int(id[1:]) % 3


def write_planted(folder, **shape):
    """ratings.csv and movies.csv, as MovieLens lays them out."""
    rows = [(int(user[1:]), int(item[1:]), value) for user, item, value in planted_rows(**shape)]
    frame = pd.DataFrame(rows, columns=["userId", "movieId", "rating"])
    frame["timestamp"] = 1_500_000_000 + np.random.default_rng(0).integers(10**7, size=len(frame))
    frame.to_csv(folder / "ratings.csv", index=False)
    ids = np.unique(frame["movieId"])
    genres = np.array(GENRES)[ids % 3]
    films = {
        "movieId": ids,
        "title": [f"{genre} film {id}" for genre, id in zip(genres, ids, strict=True)],
        "genres": genres,
    }
    pd.DataFrame(films).to_csv(folder / "movies.csv", index=False)
    return folder / "ratings.csv", folder / "movies.csv"


def dense(ratings, fill=0.0):
    table = np.full(ratings.shape, fill)
    table[ratings.user_codes, ratings.item_codes] = ratings.values
    return table


def all_scores(fitted):
    """Users × items, as the lists see them."""
    lists = fitted.recommend(n=len(fitted.ratings.items), repeats=True)
    table = lists.pivot(index="user", columns="item", values="score")
    return table.loc[fitted.ratings.users, fitted.ratings.items].to_numpy()
