"""What a program waits for, on data of several shapes: python -m benchmarks.waiting [FILE …]"""

import io
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import recsys
from benchmarks.common import SHAPES, best_time, million_row_files, show, timed, write_csv
from recsys.data.synthetic import synthetic
from recsys.embedding import maps
from recsys.evaluation.comparison import Comparison
from recsys.recommending.similarity import EmbeddingSpace


def in_the_api(file: Path) -> dict[str, float]:
    ratings = recsys.read_ratings(file)
    experiment = recsys.Experiment(ratings)
    outcomes = {model.title: experiment.assess(model) for model in (recsys.Popularity(), recsys.ALS())}
    fitted, tested = recsys.ALS().fit(ratings), recsys.ALS().fit(experiment.train)
    evaluator = experiment.evaluator_for(None)
    steps: dict[str, Callable[[], Any]] = {
        "Read the CSV": partial(recsys.read_ratings, file),
        "Split": partial(recsys.split, ratings),
        "Fit ALS": partial(recsys.ALS().fit, ratings),
        "Evaluate as the app does": lambda: dict(
            recsys.evaluate(tested, evaluator.test, most_users=evaluator.most_users)
        ),
        "Intervals and verdict": lambda: Comparison(experiment, outcomes).verdict,
        "The map and its clusters": lambda: maps.clusters(
            space := EmbeddingSpace(fitted.scorer, ratings), "items", maps.tsne_map(space)
        ),
        "Export all lists with reasons": lambda: recsys.export_lists(fitted, io.BytesIO()),
        "Export bought together": lambda: recsys.export_item_lists(fitted, io.BytesIO(), "together"),
        "Export similar items": lambda: recsys.export_item_lists(fitted, io.BytesIO(), "similar"),
        "Backtest ALS, 3 windows": partial(recsys.cross_validate, [recsys.ALS()], ratings, folds=3),
        "Save": lambda: fitted.save(io.BytesIO()),
    }
    return {name: timed(step)[0] for name, step in steps.items()}


def lists_with_reasons() -> None:
    ratings = synthetic(*SHAPES["1M"])
    tastes = dict.fromkeys(ratings.items[:20], 5.0)
    print("| Model | Median user | Busiest user | Someone new |\n|---|---|---|---|")
    for kind in recsys.MODELS.values():
        fitted = kind().fit(ratings)
        users = ratings.users[ratings.user_counts.argsort()[[len(ratings.users) // 2, -1]]]
        asks = [*(partial(fitted.recommend, [user]) for user in users), partial(fitted.recommend_for, tastes)]
        print(
            f"| {kind.title} |", *(f"{1000 * best_time(partial(ask, reasons=3))[0]:.0f} ms |" for ask in asks)
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = {Path(path).name: Path(path) for path in sys.argv[1:]} or million_row_files(Path(folder))
        in_the_api(write_csv(synthetic(5000, 200, 200), Path(folder) / "warm-up.csv"))
        show({name: in_the_api(file) for name, file in files.items()})
    lists_with_reasons()


if __name__ == "__main__":
    main()
