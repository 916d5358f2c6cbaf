"""The memory that a hosted demo sets aside for reading a file, against what reading really takes."""

import io
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import recsys
from recsys.compute.machine import used_memory
from recsys.data.synthetic import synthetic
from recsys.service.app_state import AppState
from recsys.service.reading_budget import ReadingBudget


def wide_matrix():
    cells = np.random.default_rng(0).choice(list("12345") + [""] * 60, (1500, 3000))
    head = ",".join(["user", *(f"item {k}" for k in range(3000))])
    return "\n".join([head, *(f"u{k},{','.join(row)}" for k, row in enumerate(cells))]).encode()


def saved(write):
    write(synthetic(500_000, 5000, 2000).to_frame(), file := io.BytesIO())
    return file.getvalue()


FILES = {
    "a wide matrix": wide_matrix,
    "gzip": lambda: saved(
        lambda frame, file: frame.to_csv(file, compression={"method": "gzip"}, index=False)
    ),
    "Parquet": lambda: saved(pd.DataFrame.to_parquet),
}


def taken_and_estimated(content):
    pa.set_memory_pool(pa.system_memory_pool())  # as in the server
    recsys.read_ratings(io.BytesIO(b"user,item,rating\n1,1,4\n1,2,3\n2,1,5\n"))  # importing is no part of it
    budget, before = ReadingBudget(reserve=lambda _: None), used_memory()
    recsys.read_ratings(io.BytesIO(content), limits=budget)
    peak = 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return peak - before, budget.estimated_bytes


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("name", FILES)
def test_reading_takes_no_more_than_is_set_aside(name):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        taken, estimated = fresh.submit(taken_and_estimated, FILES[name]()).result()
    assert estimated / 3 < taken <= estimated


def test_a_small_file_of_many_cells_is_refused_when_memory_is_short(monkeypatch):
    content = wide_matrix()
    monkeypatch.setenv("RECSYS_MAX_MEMORY_MB", "1000")
    monkeypatch.setattr("recsys.service.app_state.used_memory", lambda: 1e9 - 10 * len(content))
    state = AppState(50_000_000)
    with pytest.raises(recsys.LimitError, match="short of memory"):
        state.add({"wide.csv": io.BytesIO(content)}, {}, [])
    assert not state.datasets.all()
