"""Predicting what happens next, beside the peers: python -m benchmarks.forward FOLDER [--peers PYTHON]"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import recsys
from benchmarks.common import timed
from benchmarks.forward_tests import TESTS, beauty, online_retail
from recsys.recommending.metrics import Evaluator


def auto(name: str, folder: Path) -> str:
    test = TESTS[name]
    train, held_out = test.split.apply(test.load(folder))
    seconds, best = timed(lambda: recsys.auto(train, split=test.split, repeats=test.repeats))
    ndcg = recsys.evaluate(best.ranker, held_out, repeats=test.repeats)["ndcg"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"Auto {ndcg:.4f} in {seconds:.0f} s and {peak / 1e9:.1f} GB ({best.ranker.model.title})"


def quick_models(name: str, folder: Path) -> str:
    """Fixed settings, and the time to fit and to list for the test's users, once warm."""
    test = TESTS[name]
    train, held_out = test.split.apply(test.load(folder))
    evaluator, aged = Evaluator(train, held_out, repeats=test.repeats), 28 if test.split.date else 0
    simple = recsys.BuyAgain() if test.repeats else recsys.Trending()
    als = recsys.ALS(half_life=aged)
    members = [simple, als, recsys.UserCF(neighbours=200, half_life=aged) if aged else recsys.NextItem()]
    split = recsys.Split() if test.split.date else test.split
    results = []
    for model in (
        simple,
        als,
        recsys.NextItem(),
        recsys.TwoStage(members=members, split=split, windows=2, epochs=2),
    ):

        def work(model: recsys.Model = model) -> np.ndarray:
            return evaluator.lists(model.fit(train, repeats=test.repeats).scorer)

        seconds, lists = min((timed(work) for _ in range(2)), key=lambda run: run[0])
        results.append(f"{model.title} {evaluator.ndcg(lists):.4f} in {seconds:.2f} s")
    return "; ".join(results)


def peer(name: str, folder: Path, python: str, which: str) -> str:
    test = TESTS[name]
    train, held_out = test.split.apply(test.load(folder))
    evaluator, events = Evaluator(train, held_out, repeats=test.repeats), train.events
    rule = test.split.for_validation(train).resolved(train)
    last = 1 if rule.method == "last" else round(0.2 * events.groupby("user").size().median())
    task = {
        "users": train.users[evaluator.users].tolist(),
        "repeats": test.repeats,
        "days": rule.days,
        "last": last,
    }
    if "time" not in events:
        events["time"] = pd.to_datetime(events.groupby("user").cumcount(), unit="D")
    with tempfile.TemporaryDirectory() as shared:
        events.astype({"time": "datetime64[ns]"}).to_parquet(Path(shared) / "train.parquet")
        (Path(shared) / "task.json").write_text(json.dumps(task))
        script = Path(__file__).with_name("forward_peers.py")
        seconds = float(subprocess.check_output([python, script, which, shared], text=True).split()[-1])
        listed = pd.read_parquet(Path(shared) / "lists.parquet")
    lists = np.full((len(task["users"]), 10), -1)
    rows = pd.Index(task["users"]).get_indexer(listed["user"])
    lists[rows, listed["rank"] - 1] = train.items.get_indexer(listed["item"])
    return f"{which} {evaluator.ndcg(lists):.4f} in {seconds:.1f} s"


def hidden_products(folder: Path) -> str:
    """A random tenth of Online Retail's products is hidden from training, and ranked among themselves."""
    ratings, scores = online_retail(folder), []
    for seed in range(3):
        hidden = np.random.default_rng(seed).random(len(ratings.items)) < 0.1
        train, test = (ratings.take(side[ratings.item_codes]) for side in (~hidden, hidden))
        fitted = recsys.Content().fit(train.with_catalog(ratings.catalog))
        evaluator = Evaluator(fitted.ratings, test)
        listed = fitted.recommend(train.users[evaluator.users], allow=ratings.items[hidden])
        scores.append(evaluator.ndcg(fitted.ratings.items.get_indexer(listed["item"]).reshape(-1, 10)))
    return "Content " + ", ".join(f"{score:.4f}" for score in scores)


def published_rule(folder: Path) -> str:
    """On Beauty, each user's second-last item is never trained on, and only given as input."""
    split = TESTS["beauty"].split
    train, test = split.apply(beauty(folder))
    fitted = recsys.auto(split.apply(train)[0], split=split).ranker
    known = train.events[train.events["item"].isin(fitted.ratings.items)]
    histories, wanted = known.groupby("user")["item"].agg(list), test.events.set_index("user")["item"]
    gains = []
    for user, item in wanted.items():
        listed = fitted.recommend_for(histories.get(user, []))
        gains.append((1 / np.log2(listed["rank"][listed["item"] == item] + 1)).sum())
    return f"Auto {np.mean(gains):.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", help="a Python that has the dependency group forward-peers")
    parser.add_argument("--tests", nargs="*", default=[*TESTS, "hidden-products", "published-rule"])
    parser.add_argument("--only", nargs="*", help="of auto, quick, two_stage, sasrec and tifu_knn")
    arguments = parser.parse_args()
    extras = {"hidden-products": hidden_products, "published-rule": published_rule}
    # A fresh process for each step, so that each peak of memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in arguments.tests:
            if name in extras:
                print(f"{name}: {pool.submit(extras[name], arguments.folder).result()}", flush=True)
                continue
            steps = {"auto": (auto,), "quick": (quick_models,)}
            peers = ["two_stage", "sasrec", *["tifu_knn"] * TESTS[name].repeats] if arguments.peers else []
            steps |= {each: (peer, arguments.peers, each) for each in peers}
            for step, (work, *more) in steps.items():
                if step in (arguments.only or steps):
                    print(f"{name}: {pool.submit(work, name, arguments.folder, *more).result()}", flush=True)


if __name__ == "__main__":
    main()
