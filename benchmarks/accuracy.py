"""Accuracy at default settings: python -m benchmarks.accuracy MOVIELENS LASTFM MOVIETWEETINGS"""

import argparse

import numpy as np

import recsys
from benchmarks.common import official_fold, timed, without_values


def newcomers_share(model: recsys.Model, train: recsys.Ratings, test: recsys.Ratings) -> float:
    """The NDCG@10 of a fifth of the users when left out of training, over theirs when trained on."""
    frame, left_out = train.to_frame(), train.users[::5]
    had = frame.groupby("user")["item"]
    wanted, discounts = test.to_frame().groupby("user")["item"].agg(set), 1 / np.log2(np.arange(2, 12))
    with_them, without = model.fit(train), model.fit(train.take(~frame["user"].isin(left_out).to_numpy()))
    gains = np.zeros(2)
    for user in left_out.intersection(wanted.index):
        lists = (
            with_them.recommend([user]),
            without.recommend_for(without.ratings.items.intersection(had.get_group(user))),
        )
        gains += [
            each["item"].isin(wanted[user]) @ discounts / discounts[: len(wanted[user])].sum()
            for each in lists
        ]
    return gains[1] / gains[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("movielens", "lastfm", "movietweetings"):
        parser.add_argument(name, help="its file of ratings, in the published order")
    movielens, lastfm, tweets = map(recsys.read_ratings, vars(parser.parse_args()).values())
    folds = [official_fold(movielens, number) for number in range(1, 6)]
    liked, tweets_parts = (recsys.split(each, method="random") for each in (movielens, tweets))
    clicks, plays = (recsys.split(without_values(each)) for each in (movielens, lastfm))
    print(
        "| Model | RMSE | on u1 | MovieTweetings RMSE | NDCG@10 liked | NDCG@10 | Last.fm NDCG@10 | "
        "Newcomers keep |"
    )
    print("|---" * 8 + "|")
    for model in (
        kind()
        for kind in recsys.MODELS.values()
        if kind not in (recsys.Trending, recsys.BuyAgain, recsys.NextItem, recsys.Content)
    ):

        def score(
            metric: str, parts: tuple[recsys.Ratings, recsys.Ratings], model: recsys.Model = model
        ) -> float:
            return (
                recsys.evaluate(model.fit(parts[0]), parts[1]).get(metric, np.nan)
                if model.suits(parts[0])
                else np.nan
            )

        errors = [score("rmse", fold) for fold in folds]
        figures = [
            np.mean(errors),
            errors[0],
            score("rmse", tweets_parts),
            *(score("ndcg", each) for each in (liked, clicks, plays)),
        ]
        kept = f"{newcomers_share(model, *clicks):.0%}" if model.suits(clicks[0]) else ""
        print(
            f"| {model.title} |",
            *(f"{figure:.3f} |".replace("nan", "") for figure in figures),
            kept,
            "|",
            flush=True,
        )
    for name, (train, test) in {"MovieLens 100K": clicks, "Last.fm": plays}.items():
        runs = [timed(lambda seed=seed, train=train: recsys.auto(train, seed)) for seed in range(3)]
        print(
            f"Auto on {name}, seeds 0 to 2:",
            *(
                f"{recsys.evaluate(best.ranker, test)['ndcg']:.3f} in {seconds:.0f} s;"
                for seconds, best in runs
            ),
        )


if __name__ == "__main__":
    main()
