"""The split and the runs that a visitor has asked for on one data set."""

from dataclasses import dataclass, replace
from typing import Any

from recsys.data.splitting import Split
from recsys.errors import InputError
from recsys.evaluation.experiment import Experiment
from recsys.models import ALS, EASE, BiasedMF, NextItem, SVDpp
from recsys.service.requests import Request, TrainRequest, parse_request
from recsys.storage.dataset import Dataset
from recsys.storage.records import read_record, write_record

_DEFAULT_RUN_SECONDS = 1.5


@dataclass(frozen=True)
class RunPlan:
    """A split, a list of requests, and whether lists are for repeats too.

    `requests` is None until the visitor changes the default ones, and `repeats` until they have said.
    """

    split: Split
    requests: tuple[Request, ...] | None = None
    repeats: bool | None = None

    def to_record(self, complete: bool) -> dict[str, Any]:
        """Lists of short texts, which suit both a file and an address."""
        runs = [] if self.requests is None else [each.text(complete) for each in self.requests] or ["none"]
        repeats = [] if self.repeats is None else ["yes" if self.repeats else "no"]
        return {"split": self.split.pairs(complete), "run": runs, "repeats": repeats}

    @classmethod
    def from_record(cls, record: dict[str, Any], problems: list[str]) -> "RunPlan":
        """The plan in a record. Whatever can't be used is skipped, and added to `problems`."""
        plan, requests = cls(Split()), []
        try:
            plan = cls(Split.from_pairs(record.get("split", ())))
        except InputError as error:
            problems.append(str(error))
        for answer in record.get("repeats", ()):
            plan = replace(plan, repeats={"yes": True, "no": False}.get(answer))
        for text in record.get("run", ()):
            try:
                requests += [] if text == "none" else [parse_request(text)]
            except InputError as error:
                problems.append(str(error))
        return (
            replace(plan, requests=tuple(requests)) if requests or "none" in record.get("run", ()) else plan
        )


def load_plan(dataset: Dataset, problems: list[str]) -> RunPlan:
    """The stored plan. A damaged one is deleted, and that is added to `problems`."""
    record = read_record(dataset.plan_file)
    if record is None and dataset.plan_file.exists():
        dataset.plan_file.unlink()
        problems.append("The list of runs was damaged. Runs that you ask for again come from the cache.")
    return RunPlan.from_record(record or {}, problems)


def save_plan(dataset: Dataset, plan: RunPlan) -> None:
    write_record(dataset.plan_file, plan.to_record(complete=True))


def default_requests(experiment: Experiment, dataset_id: str) -> tuple[Request, ...]:
    """What is trained without being asked, so that every page has something to show."""
    if dataset_id == "example":
        return (TrainRequest(BiasedMF(**BiasedMF.presets["Worked example"])),)
    quick = [
        model
        for model in (EASE(), NextItem(), SVDpp())
        if experiment.can_use(model) and model.estimated_seconds(experiment.ratings) < _DEFAULT_RUN_SECONDS
    ]
    return tuple(map(TrainRequest, (ALS(), *quick)))
