"""Recsys Lab beside its peers, in one run: python -m benchmarks.peers PATH-TO-MOVIELENS-100K"""

import argparse
import io
import logging
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from typing import Any

import recsys
from benchmarks import rivals
from benchmarks.common import best_time, generated, official_fold, without_values
from benchmarks.rivals import Competitor
from recsys.recommending.metrics import Evaluator

Adapter = Callable[[Evaluator, Any], Competitor]

BIASED_MF = recsys.BiasedMF(
    factors=100,
    epochs=20,
    learning_rate=0.005,
    regularization=0.02,
    bias_regularization=0.02,
)
SVDPP = recsys.SVDpp(factors=20, epochs=20, learning_rate=0.007, regularization=0.02)
ALS = recsys.ALS(factors=64, epochs=15, frequency_scaling=0)

_FIRST_CALL = """
import time, recsys
ratings, model = recsys.sample()[0], {code}
started = time.perf_counter()
model.fit(ratings).recommend()
print(time.perf_counter() - started)
"""


def cases(size: str) -> Iterator[tuple[str, Any, list[Adapter]]]:
    small, large = size == "100K", size == "10M"
    yield "BiasedMF", BIASED_MF, [rivals.cornac_mf, rivals.rusket_mf, *([] if large else [rivals.surprise])]
    if small:
        yield "SVDpp", SVDPP, [rivals.surprise]
        yield "BayesianSVDpp", recsys.BayesianSVDpp(factors=10, epochs=200), [rivals.myfm_svdpp]
    yield "ALS", ALS, [rivals.irspack, rivals.rusket_als, rivals.implicit_als]
    yield "Top 10", ALS, [rivals.rusket_lists, rivals.implicit_lists]
    yield "UserCF", recsys.UserCF(shrinkage=0), [rivals.irspack]
    yield "ItemCF", recsys.ItemCF(shrinkage=0), [rivals.irspack, rivals.implicit_knn]
    yield "EASE", recsys.EASE(), [rivals.irspack]


def ours(job: str, evaluator: Evaluator, model: recsys.Model) -> Competitor:
    if job == "Top 10":
        fitted = model.fit(evaluator.train)

        def of_lists(frame: Any) -> float:
            codes = fitted.ratings.items.get_indexer(frame["item"])
            return evaluator.ndcg(codes.reshape(-1, evaluator.n)[evaluator.users])

        return Competitor("ours", fitted.recommend, of_lists)

    def accuracy(fitted: recsys.Recommender) -> float:
        return (
            evaluator.rmse(evaluator.predicted_ratings(fitted.scorer))
            if model.predicts_ratings
            else evaluator.ndcg(evaluator.lists(fitted.scorer))
        )

    return Competitor("ours", partial(model.fit, evaluator.train), accuracy)


def measure(competitor: Competitor) -> tuple[float, str]:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # peers' progress bars
        seconds, result = best_time(competitor.work)
    return seconds, f"{seconds:.3g} s ({competitor.accuracy(result):.4f})"


def first_calls() -> None:
    """Fitting and listing on the sample in a new process, with nothing compiled and then from the cache."""
    print("| Model | First call, compiling | First call, cached |\n|---|---|---|")
    for kind in recsys.MODELS.values():
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", _FIRST_CALL.format(code=kind().code())]
            call = partial(subprocess.check_output, command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
            print(f"| {kind.title} | {float(call()):.1f} s | {float(call()):.1f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("movielens", help="MovieLens 100K's u.data, or the same rows in any format")
    parser.add_argument("--sizes", nargs="*", default=["100K", "1M"], choices=["100K", "1M", "10M"])
    parser.add_argument("--only", nargs="*", help="jobs to run, such as ALS SVDpp")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print("| Job | Data | Recsys Lab | Peers | Against the fastest |\n|---|---|---|---|---|")
    for size in arguments.sizes:
        ratings = recsys.read_ratings(arguments.movielens) if size == "100K" else generated(size)
        rated = official_fold(ratings, 1) if size == "100K" else recsys.split(ratings, method="random")
        unrated = recsys.split(without_values(ratings))
        for job, model, adapters in cases(size):
            if arguments.only and job not in arguments.only:
                continue
            evaluator = Evaluator(*(rated if model.predicts_ratings else unrated), most_users=10_000)
            seconds, summary = measure(ours(job, evaluator, model))
            peers = {peer.name: measure(peer) for peer in (adapter(evaluator, model) for adapter in adapters)}
            others = ", ".join(f"{name} {text}" for name, (_, text) in peers.items())
            print(
                f"| {job} | {size} | {summary} | {others} | {min(peers.values())[0] / seconds:.1f}× |",
                flush=True,
            )
    if not arguments.only:
        print()
        first_calls()


if __name__ == "__main__":
    main()
