"""Data and clocks for the benchmarks."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from recsys.data.ratings import Ratings
from recsys.data.synthetic import synthetic

# Rows, users and items. The first two have the shapes of MovieLens 1M and 10M.
SHAPES = {"1M": (10**6, 6040, 3706), "10M": (10**7, 70_000, 10_700), "100M": (10**8, 480_000, 17_800)}


def generated(size: str) -> Ratings:
    return synthetic(*SHAPES[size])


def write_csv(ratings: Ratings, path: Path) -> Path:
    assert ratings.times is not None
    ids = {"user": ratings.user_codes + 1, "item": ratings.item_codes + 1}
    table = pa.table({**ids, "rating": ratings.values, "timestamp": ratings.times.astype("int64") // 1000})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_header="none"))
    return path


def million_row_files(folder: Path) -> dict[str, Path]:
    """Ratings of five shapes, by their users × items."""
    shapes = (6040, 3706), (100_000, 500), (2000, 100_000), (200_000, 100_000), (12_000, 100)
    return {
        f"{users:,} × {items:,}": write_csv(synthetic(10**6, users, items), folder / f"{users}.csv")
        for users, items in shapes
    }


def show(seconds: dict[str, dict[str, float]]) -> None:
    print(pd.DataFrame(seconds).to_string(float_format="{:.2f}".format), flush=True)


def without_values(ratings: Ratings) -> Ratings:
    return Ratings(replace(ratings.log.pairs, values=np.ones(len(ratings)), times=None, kind="interactions"))


def official_fold(ratings: Ratings, number: int) -> tuple[Ratings, Ratings]:
    """MovieLens 100K's fold u1 to u5: each tests on one block of 20,000 rows."""
    held_out = np.arange(len(ratings)) // 20_000 == number - 1
    return ratings.take(~held_out), ratings.take(held_out)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def best_time(work: Callable[[], Any]) -> tuple[float, Any]:
    """The quickest of three runs after one to warm up, however slow the job is."""
    work()
    return min((timed(work) for _ in range(3)), key=lambda run: run[0])
