"""Time and memory of reading a large CSV, beside a bare `pandas.read_csv`.

python -m benchmarks.reading [--rows 10000000]
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from benchmarks.common import write_csv
from recsys.data.reading import read_ratings
from recsys.data.synthetic import synthetic

MOST_TIMES_SLOWER = 6
MOST_BYTES = 2e9
TARGET_ROWS = 10_000_000


@dataclass(frozen=True)
class Measurement:
    rows: int
    seconds: float
    peak_bytes: int
    held_bytes: int


def write_generated(path: Path, rows: int) -> None:
    write_csv(synthetic(rows, users=max(rows // 140, 500), items=max(rows // 1000, 500)), path)


def measure(reader: Callable[[Path], Any], path: Path) -> Measurement:
    start = time.perf_counter()
    result = reader(path)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measurement(len(result), seconds, peak, psutil.Process().memory_info().rss)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=TARGET_ROWS)
    rows = parser.parse_args().rows
    # A fresh process for each step, so that each peak is its own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        path = Path(folder) / "ratings.csv"
        pool.submit(write_generated, path, rows).result()
        print(f"{rows:,} rows, {path.stat().st_size / 1e6:,.0f} MB")
        rounds = [
            [pool.submit(measure, each, path).result() for each in (pd.read_csv, read_ratings)]
            for _ in range(3)
        ]
        bare, ours = (min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True))
    for name, found in (("pandas.read_csv", bare), ("read_ratings", ours)):
        print(
            f"{name:16}{found.seconds:7.2f} s   peak {found.peak_bytes / 1e6:6,.0f} MB"
            f"   held afterwards {found.held_bytes / 1e6:6,.0f} MB"
        )
    ratio = ours.seconds / bare.seconds
    print(f"{ratio:.1f} times as long; the target at {TARGET_ROWS:,} rows is {MOST_TIMES_SLOWER}, under 2 GB")
    on_target = rows != TARGET_ROWS or (ratio <= MOST_TIMES_SLOWER and ours.peak_bytes < MOST_BYTES)
    return 0 if ours.rows == bare.rows and on_target else 1


if __name__ == "__main__":
    sys.exit(main())
