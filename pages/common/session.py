"""Who may open what: from the address and the session to a `Workspace`."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.common import address
from pages.common.state import app_state
from recsys.data.splitting import Split
from recsys.errors import RecsysError
from recsys.service.jobs import disk_problem
from recsys.service.plan import RunPlan, load_plan, save_plan
from recsys.service.run_comparison import RunComparison
from recsys.service.run_store import RunStore
from recsys.service.samples import SAMPLES
from recsys.service.status import RunStatus
from recsys.service.workspace import Workspace
from recsys.storage.dataset import Dataset


def own_datasets() -> list[Dataset]:
    """The visitor's data sets. On a host, only those that this session holds the token of."""
    store = app_state().datasets
    if not app_state().hosted:
        return store.all()
    return list(filter(None, map(store.find, st.session_state.get("tokens", []))))


def open_workspace() -> Workspace:
    dataset, read_only = _open_dataset()
    in_address = dataset.id in SAMPLES and (
        app_state().hosted or bool(address.get("run") or address.get("split") or address.get("repeats"))
    )
    problems: list[str] = []
    plan = RunPlan.from_record(address.everything(), problems) if in_address else load_plan(dataset, problems)
    save = _save_in_address if in_address else partial(save_plan, dataset)
    # The same person keeps their place in the queue across a reload.
    visitor = st.session_state.setdefault("visitor", secrets.token_hex(8))
    if dataset.id not in SAMPLES or not app_state().hosted:
        visitor = next(iter(dataset.metadata.earlier), dataset.id)
    store = RunStore(app_state(), dataset, plan.split, bool(plan.repeats))
    seen_running = st.session_state.setdefault("seen_running", set())
    workspace = Workspace(store, plan, visitor, save, read_only, notices(), seen_running)
    if in_address:
        _limit_link(workspace, problems)
    workspace.notices += problems
    return workspace


def compare_runs(workspace: Workspace, runs: Sequence[RunStatus]) -> RunComparison:
    """The runs, judged as this visitor has chosen on Compare."""
    liked_above, folds = (st.session_state.get(compare_key(workspace, name)) for name in ("hit", "folds"))
    return RunComparison(workspace.store, runs, liked_above, folds)


def compare_key(workspace: Workspace, name: str) -> str:
    return f"{name} {workspace.store.ratings.digest} {workspace.store.backtests}"


def _save_in_address(plan: RunPlan) -> None:
    address.update(**plan.to_record(complete=False))


def _limit_link(workspace: Workspace, problems: list[str]) -> None:
    """Hold the runs that a link to a sample describes to the same limits as those from the page."""
    plan, most = workspace.plan, app_state().quota.runs
    if plan.requests and len(plan.requests) > most:
        problems.append(f"This link asks for more than {most:.0f} runs. Only the first are shown.")
        workspace.plan = replace(plan, requests=plan.requests[: int(most)])
    try:
        workspace.store.experiment.parts  # noqa: B018
    except RecsysError as error:
        problems.append(str(error))
        workspace.plan = replace(workspace.plan, split=Split())
        workspace.store = replace(workspace.store, split=Split())
    if problems:
        workspace.save_plan(workspace.plan)


def _open_dataset() -> tuple[Dataset, bool]:
    """The data set in the address, now marked as opened, and whether it is read-only."""
    store = app_state().datasets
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
    store.mark_opened(dataset)
    tokens = [*st.session_state.get("tokens", []), *dataset.metadata.earlier, id]
    st.session_state.tokens = list(dict.fromkeys(tokens))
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
