"""Who may open what: from the address and the session to a `Workspace`."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import streamlit as st

from pages.common import address
from pages.common.state import app_state
from recsys.data.splitting import Split
from recsys.data.summary import scale_steps
from recsys.errors import RecsysError
from recsys.recommending.metrics import ANY_RATING
from recsys.service.jobs import disk_problem
from recsys.service.plan import PlanFile, RunPlan
from recsys.service.run_comparison import RunComparison
from recsys.service.run_store import RunStore
from recsys.service.samples import SAMPLES
from recsys.service.status import RunStatus
from recsys.service.workspace import Workspace
from recsys.storage.dataset import Dataset

# The fewest and the most windows or folds.
FOLDS = 2, 10


def own_datasets() -> list[Dataset]:
    """The visitor's data sets, the oldest first. On a host, those that their workspace's secret opens."""
    store = app_state().datasets
    own = store.in_workspace(address.get("workspace")) if app_state().hosted else store.all()
    return sorted(own, key=lambda each: (each.metadata.added, each.id))


def open_own(dataset: Dataset) -> None:
    """Count a data set among the visitor's own, and mark it as opened."""
    store = app_state().datasets
    store.mark_opened(dataset)
    if app_state().hosted:
        address.update(workspace=store.keep_in_workspace(address.get("workspace"), dataset))


def open_workspace() -> Workspace:
    dataset, read_only = _open_dataset()
    in_address = dataset.id in SAMPLES and (app_state().hosted or bool(address.only(address.PLAN)))
    return Workspace(
        RunStore(app_state(), dataset, Split()),
        _PlanInAddress() if in_address else PlanFile(dataset),
        _visitor() if app_state().hosted else dataset.id,
        read_only,
        notices(),
        st.session_state.setdefault("seen_running", set()),
    )


def compare_runs(workspace: Workspace, runs: Sequence[RunStatus]) -> RunComparison:
    """The runs, judged as this visitor has chosen on Compare."""
    liked_above = hit_levels(workspace)[address.option("hit", hit_levels(workspace))]
    return RunComparison(workspace.store, runs, liked_above, address.number("folds", 0, *FOLDS))


def hit_levels(workspace: Workspace) -> dict[str, float | None]:
    """The ratings above which an item may count as a hit, by their name in the address."""
    ratings = workspace.store.ratings
    steps = scale_steps(ratings, 10)[:-1]
    return {"": None} | (
        {"any": ANY_RATING} | {f"{step:g}": step for step in steps} if ratings.kind == "ratings" else {}
    )


def _visitor() -> str:
    """Whose turn a job takes in the queue, and who may cancel it."""
    anonymous = st.session_state.setdefault("visitor", secrets.token_hex(4))
    return address.get("visitor") or address.get("workspace") or anonymous


class _PlanInAddress:
    """The plan for a public sample, which needs no secret and outlives the server's disk."""

    def load(self, problems: list[str]) -> RunPlan:
        found: list[str] = []
        plan, most = RunPlan.from_record(address.everything(), found), app_state().quota.runs
        if plan.requests and len(plan.requests) > most:
            found.append(f"This link asks for more than {most:.0f} runs. Only the first are shown.")
            plan = replace(plan, requests=plan.requests[: int(most)])
        if found:
            problems += found
            self.save(plan)
        return plan

    def save(self, plan: RunPlan) -> None:
        address.update(**plan.to_record(complete=False))
        if app_state().hosted and not address.get("workspace"):  # so that Cancel still works after a reload
            address.update(visitor=_visitor())


def _open_dataset() -> tuple[Dataset, bool]:
    """The data set in the address, and whether it is read-only."""
    store = app_state().datasets
    if address.get("workspace") and not own_datasets():
        address.update(workspace=None)
    if token := address.get("share"):
        if dataset := store.find_shared(token):
            return dataset, True
        notices().append("This link has been revoked, or its data is gone. Here is the sample instead.")
        address.open_data("sample")
    if not address.get("data") and not app_state().hosted:
        address.update(data=next((each.id for each in store.all()), "sample"))
    if (id := address.get("data") or "sample") in SAMPLES:
        return store.sample(id), False
    if not (dataset := store.find(id)):
        notices().append("That data has been deleted, or has expired. Here is the sample instead.")
        address.open_data("sample")
        return store.sample("sample"), False
    open_own(dataset)
    return dataset, False


def notices() -> list[str]:
    """Warnings that the next page shows once."""
    return st.session_state.setdefault("notices", [])


def callback(action: Callable[..., object], *arguments: object) -> Callable[[], None]:
    """A button's callback that runs the action, and shows any refusal as a notice."""

    def act() -> None:
        with reporting():
            action(*arguments)

    return act


@contextmanager
def reporting(show: Callable[[str], Any] | None = None) -> Iterator[None]:
    """Turn a refusal, or a failing disk, into a message."""
    try:
        yield
    except (RecsysError, OSError) as error:
        (show or notices().append)(disk_problem(error) if isinstance(error, OSError) else str(error))
