"""One list at a time, beside implicit: python -m benchmarks.latency (needs the benchmarks group)."""

import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import recsys
from benchmarks.common import generated, timed, without_values

CALLS, N, RECENT = 1000, 10, 20


def fitted_pair() -> tuple[recsys.Recommender, AlternatingLeastSquares, csr_matrix]:
    """Both libraries' ALS with 64 factors, on a million interactions."""
    ours = recsys.ALS().fit(without_values(generated("1M")))
    with threadpool_limits(1, "blas"):
        theirs = AlternatingLeastSquares(64, 20, 2, iterations=10, random_state=0)
        theirs.fit(matrix := csr_matrix(ours.ratings.matrix), show_progress=False)
    return ours, theirs, matrix


def median_ms(calls: dict[str, Callable[[int], Any]]) -> dict[str, float]:
    """They take turns, so that a busy moment costs both the same."""
    rounds = [[timed(lambda: call(k))[0] for call in calls.values()] for k in range(CALLS)]  # noqa: B023
    return {
        name: 1000 * statistics.median(each)
        for name, each in zip(calls, zip(*rounds, strict=True), strict=True)
    }


def main() -> None:
    ours, theirs, matrix = fitted_pair()
    users, items = ours.ratings.users.tolist(), ours.ratings.items.to_numpy(object)
    recent = [matrix[k].indices[:RECENT] for k in range(CALLS)]
    rows = [matrix[k] for k in range(CALLS)]
    new_rows = [csr_matrix((np.ones(len(each), "f"), each, [0, len(each)]), rows[0].shape) for each in recent]
    named = [items[each].tolist() for each in recent]

    def table(found: tuple[Any, Any], **more: Any) -> pd.DataFrame:
        return pd.DataFrame({"item": items[found[0]], "score": found[1], **more})

    def with_reasons(k: int) -> pd.DataFrame:
        found, weights, because = theirs.recommend(k, rows[k], N), None, []
        for item in found[0]:
            _, top, weights = theirs.explain(k, matrix, item, weights, N=3)
            because.append([items[code] for code, _ in top])
        return table(found, because=because)

    cases: dict[str, tuple[Callable[[int], Any], Callable[[int], Any]]] = {
        "A user": (lambda k: ours.recommend([users[k]]), lambda k: table(theirs.recommend(k, rows[k], N))),
        "With reasons": (lambda k: ours.recommend([users[k]], reasons=3), with_reasons),
        "Someone new": (
            lambda k: ours.recommend_for(named[k]),
            lambda k: table(theirs.recommend(0, new_rows[k], N, recalculate_user=True)),
        ),
        "Similar": (lambda k: ours.similar(items[k]), lambda k: table(theirs.similar_items(k, N + 1))),
    }
    with threadpool_limits(1, "blas"):  # as implicit asks
        times = pd.DataFrame(
            {name: median_ms({"ours": a, "implicit": b}) for name, (a, b) in cases.items()}
        ).T
    print(times.assign(ratio=times["ours"] / times["implicit"]).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
