"""The limits of a hosted demo. RECSYS_MAX_ and a field's name sets one; docs/hosting.md lists them."""

import math
import os
from dataclasses import dataclass, fields

from recsys.compute.machine import total_memory
from recsys.data.ratings import Ratings
from recsys.data.reading import Limits
from recsys.errors import InputError, LimitError
from recsys.models.model import Model
from recsys.service.launcher import is_local

RUN_LOCALLY = "For more, run Recsys Lab on your own machine: get its code and type “make run”."
MB = 1_000_000


def refusal(problem: str) -> LimitError:
    return LimitError(f"{problem} {RUN_LOCALLY}")


@dataclass(frozen=True)
class Quota:
    """The defaults suit a host with 1 GB of memory."""

    rows: float = 1_200_000
    unpacked_mb: float = 100
    datasets: float = 5
    runs: float = 24
    factors: float = 256
    list_length: float = 100
    job_seconds: float = 120
    jobs: float = 8
    queue: float = 100
    workers: float = 2
    job_memory_mb: float = 200
    cache_mb: float = 110
    memory_mb: float = 900
    disk_mb: float = 5000
    hours: float = 24

    @classmethod
    def current(cls) -> "Quota":
        if is_local():
            lifted = {each.name: math.inf for each in fields(cls)}
            return cls(**lifted | {"workers": 2, "list_length": 1000, "cache_mb": total_memory() / 4 / MB})
        given = {each.name: os.environ.get(f"RECSYS_MAX_{each.name.upper()}") for each in fields(cls)}
        try:
            chosen = {name: float(value) for name, value in given.items() if value}
        except ValueError as error:
            raise InputError(
                f"Each RECSYS_MAX_ variable must be a number ({error}). Correct it, or unset it."
            ) from None
        return cls(**{"memory_mb": min(cls.memory_mb, 0.9 * total_memory() / MB)} | chosen)

    def reading_limits(self, upload_bytes: int) -> Limits:
        if math.isinf(self.rows):
            return Limits()
        return Limits(upload_bytes, int(self.unpacked_mb * MB), int(self.rows), cells=int(10 * self.rows))

    @property
    def job_memory(self) -> float | None:
        """The bytes that a job may use, or None for whatever is free."""
        return None if math.isinf(self.job_memory_mb) else self.job_memory_mb * MB

    def check_model(self, model: Model, ratings: Ratings) -> None:
        model.check(ratings)
        if model.factors > self.factors:
            raise refusal(f"This demo allows at most {self.factors:,.0f} factors.")
        if (needed := model.estimated_bytes(ratings) / MB) > self.job_memory_mb:
            raise refusal(
                f"{model.title} would need about {needed:,.0f} MB, and this demo gives a job "
                f"{self.job_memory_mb:,.0f} MB. ALS with few factors needs far less."
            )

    def check_time(self, seconds: float) -> None:
        if seconds > self.job_seconds:
            raise refusal(
                f"That would take about {seconds:,.0f} s, and this demo gives a job "
                f"{self.job_seconds:,.0f} s."
            )
