"""From a CSV through SVD++ to everyone's top 10: python -m benchmarks.scale [1M 10M 100M]"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.common import generated, write_csv


def write_generated(size: str, path: Path) -> None:
    write_csv(generated(size), path)


def main() -> None:
    print("| Ratings | Time | Peak memory |\n|---|---|---|")
    for size in sys.argv[1:] or ["1M", "10M"]:
        with tempfile.TemporaryDirectory() as folder:
            with ProcessPoolExecutor(1) as pool:  # so that its memory is given back first
                pool.submit(write_generated, size, path := Path(folder) / "ratings.csv").result()
            command = [
                sys.executable,
                "-m",
                "recsys",
                "recommend",
                path,
                "--model",
                "svdpp",
                "--output",
                path.with_stem("top"),
            ]
            started = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
            if status:
                sys.exit("The command failed.")
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            print(f"| {size} | {time.perf_counter() - started:.0f} s | {peak / 1e9:.1f} GB |", flush=True)


if __name__ == "__main__":
    main()
