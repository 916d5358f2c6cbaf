"""The memory and the cores that this process may use, which in a container are fewer than the host's."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def total_memory() -> float:
    return min(psutil.virtual_memory().total, _number("memory.max", "memory/memory.limit_in_bytes"))


def used_memory() -> float:
    return psutil.Process().memory_info().rss


def free_memory() -> float:
    # A container's own count of its use includes cached files, which make way when memory is needed.
    return max(0, min(psutil.virtual_memory().available, total_memory() - used_memory()))


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _number("cpu.max", "cpu/cpu.cfs_quota_us")
    period = _number("cpu.max", "cpu/cpu.cfs_period_us", place=-1)
    return min(cores, math.ceil(quota / period)) if math.isfinite(quota + period) else cores


@cache
def _number(*names: str, place: int = 0) -> float:
    """From the first of these control groups' files, of version 2 or 1, that sets a limit."""
    for name in names:
        with suppress(OSError, ValueError, IndexError):
            if (number := int((_CGROUP / name).read_text().split()[place])) > 0:
                return number
    return math.inf
