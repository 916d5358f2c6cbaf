"""The split and the runs that a visitor has asked for on one data set."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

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
    `hidden` names the rows that were removed from an Auto that has two.
    """

    split: Split
    requests: tuple[Request, ...] | None = None
    repeats: bool | None = None
    hidden: tuple[str, ...] = ()

    def to_record(self, complete: bool) -> dict[str, Any]:
        """Lists of short texts, which suit both a file and an address."""
        runs = [] if self.requests is None else [each.text(complete) for each in self.requests] or ["none"]
        repeats = [] if self.repeats is None else ["yes" if self.repeats else "no"]
        return {
            "split": self.split.pairs(complete),
            "run": runs,
            "repeats": repeats,
            "hidden": list(self.hidden),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any], problems: list[str]) -> "RunPlan":
        """The plan in a record. Whatever can't be used is skipped, and added to `problems`."""
        plan, requests = cls(Split()), []
        try:
            plan = cls(Split.from_pairs(record.get("split", ())))
        except InputError as error:
            problems.append(str(error))
        plan = replace(plan, hidden=tuple(record.get("hidden", ())))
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


class PlanStorage(Protocol):
    """Where a plan is kept."""

    def load(self, problems: list[str]) -> RunPlan: ...

    def save(self, plan: RunPlan) -> None: ...


@dataclass(frozen=True)
class PlanFile:
    """The plan that is stored with a data set, and shared by all who have it open."""

    dataset: Dataset

    def load(self, problems: list[str]) -> RunPlan:
        """A damaged plan is deleted, and that is added to `problems`."""
        exists, record = self.dataset.plan_file.exists(), read_record(self.dataset.plan_file)
        if exists and record is None:
            self.dataset.plan_file.unlink(missing_ok=True)
            problems.append("The list of runs was damaged. Runs that you ask for again come from the cache.")
        return RunPlan.from_record(record or {}, problems)

    def save(self, plan: RunPlan) -> None:
        write_record(self.dataset.plan_file, plan.to_record(complete=True))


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
