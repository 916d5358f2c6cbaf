"""Ten visitors upload 100,000 ratings each and train at once, three times: python -m benchmarks.load"""

import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from benchmarks.common import write_csv
from recsys.data.synthetic import synthetic
from tests.browser.driving import Server, Visitor, chromium

VISITORS, ROUNDS, ROWS = 10, 3, 100_000
MOST_MB, MOST_GROWTH = 650, 1.1


def one_round(visitors: list[Visitor], files: list[Path]) -> None:
    for visitor, file in zip(visitors, files, strict=True):
        visitor.page.locator("input[type=file]").first.set_input_files(file)
    for visitor in visitors:
        visitor.sees("private to you")
        visitor.go("Train")
        for model in ("LFM", "Biased MF", "Bayesian SVD++"):
            visitor.pick(model)
    for visitor in visitors:
        visitor.button("Train").dispatch_event("click")
    for visitor in visitors:
        visitor.page.locator(".st-key-run-bayesiansvdpp").get_by_text("Test RMSE").wait_for(timeout=300_000)
        visitor.go("Recommend")
        if len(visitor.listed()) != 10:
            raise RuntimeError("A visitor got no list.")
        visitor.context.close()


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        process, readings, levels = psutil.Process(server.process.pid), [0.0], []

        def watch() -> None:
            while server.process.poll() is None:
                readings.append(process.memory_info().rss / 1e6)
                time.sleep(0.05)

        threading.Thread(target=watch, daemon=True).start()
        for number in range(ROUNDS):
            seeds = range(number * VISITORS, (number + 1) * VISITORS)
            files = [
                write_csv(synthetic(ROWS, 1000, 1700, seed), Path(folder) / f"{seed}.csv") for seed in seeds
            ]
            visitors = [Visitor(browser, server.url) for _ in files]
            started = time.perf_counter()
            one_round(visitors, files)
            levels.append(readings[-1])
            seconds = time.perf_counter() - started
            print(
                f"Round {number + 1}: {seconds:.0f} s, {levels[-1]:.0f} MB after, {max(readings):.0f} MB at "
                "the peak",
                flush=True,
            )
        healthy = server.process.poll() is None and "Traceback" not in server.log
    return 0 if healthy and max(readings) < MOST_MB and levels[-1] < MOST_GROWTH * levels[-2] else 1


if __name__ == "__main__":
    sys.exit(main())
