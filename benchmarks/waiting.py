"""What a user waits for, on data of several shapes: python -m benchmarks.waiting [api browser lists]"""

import io
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import recsys
from benchmarks.common import SHAPES, best_time, timed, write_csv
from recsys.data.synthetic import synthetic
from recsys.embedding import maps
from recsys.evaluation.comparison import Comparison
from recsys.recommending.similarity import EmbeddingSpace
from tests.browser.driving import Server, Visitor, chromium

# A million ratings each.
DATA = {
    "6,040 × 3,706": SHAPES["1M"],
    "100,000 × 500": (10**6, 100_000, 500),
    "2,000 × 100,000": (10**6, 2000, 100_000),
    "200,000 × 100,000": (10**6, 200_000, 100_000),
    "12,000 × 100": (10**6, 12_000, 100),
}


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


def in_the_browser(visitor: Visitor, url: str, file: Path) -> dict[str, float]:
    """From the click to the first frame that holds the result."""
    visitor.visit(f"{url}/?data=sample")
    page = visitor.page

    def until(text: str) -> None:
        page.wait_for_function("text => document.body.textContent.includes(text)", arg=text)

    def measure(target: Any, text: str) -> float:
        seconds = timed(lambda: (target.dispatch_event("click"), until(text)))[0]
        visitor.settle()
        return seconds

    def upload() -> None:
        page.locator("input[type=file]").first.set_input_files(file)
        until("in the file =")
        page.get_by_role("link", name="Recommend").first.click()
        until("Top 10 from")

    def change_user() -> float:
        before = page.get_by_text("User").filter(has_text=" has ").first.inner_text()
        visitor.button("Random").dispatch_event("click")
        return timed(
            lambda: page.wait_for_function("text => !document.body.textContent.includes(text)", arg=before)
        )[0]

    def change_model(name: str) -> float:
        page.get_by_role("combobox", name="Model").first.click()
        return measure(page.get_by_role("option", name=name, exact=True), f"Top 10 from {name}")

    times = {"Upload to first list": timed(upload)[0]}
    visitor.finish_training()
    times["Change the user"] = statistics.median(change_user() for _ in range(5))
    times["Change the model"] = statistics.median(map(change_model, ["Baseline", "ALS"] * 2))
    results = {
        "Data": "How people rate",
        "Train": "Training loss",
        "Compare": "with its 95%",
        "Embeddings": "Neighbours of",
        "Recommend": "Top 10 from",
    }
    for visit in ("first", "again"):
        each = {
            name: measure(page.get_by_role("link", name=name).first, text) for name, text in results.items()
        }
        times[f"Change the page, {visit}: median"] = statistics.median(each.values())
        times[f"Change the page, {visit}: slowest"] = max(each.values())
    return times


def show(seconds: dict[str, dict[str, float]]) -> None:
    print(pd.DataFrame(seconds).to_string(float_format="{:.2f}".format), flush=True)


def main() -> None:
    parts = sys.argv[1:] or ["api", "browser", "lists"]
    with tempfile.TemporaryDirectory() as folder:
        files = {
            name: write_csv(synthetic(*shape), Path(folder) / f"{k}.csv")
            for k, (name, shape) in enumerate(DATA.items())
        }
        if "api" in parts:
            in_the_api(write_csv(synthetic(5000, 200, 200), Path(folder) / "warm-up.csv"))
            show({name: in_the_api(file) for name, file in files.items()})
        if "browser" in parts:
            with Server(folder, local=True) as server, chromium() as browser:
                visitor = Visitor(browser, f"{server.url}/recommend")
                visitor.listed()
                show({name: in_the_browser(visitor, server.url, file) for name, file in files.items()})
    if "lists" in parts:
        lists_with_reasons()


if __name__ == "__main__":
    main()
