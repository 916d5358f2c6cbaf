"""The top of every page: its title, the data set, sharing, and messages."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from pages.common import address, session
from pages.common.delivery import deliver
from pages.common.purpose import purpose_picker, purpose_question
from pages.common.sharing import share_button
from pages.common.state import app_state
from pages.common.text import dataset_labels, plain
from pages.common.widgets import choice, renew_widgets
from recsys.errors import RecsysError
from recsys.service.jobs import Job
from recsys.service.look_ahead import look_ahead
from recsys.service.run_store import DamagedResult
from recsys.service.samples import SAMPLES
from recsys.service.status import RATER, RunStatus
from recsys.service.workspace import Workspace

_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 15
_LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="110" height="24" viewBox="0 0 110 24">'
    '<text y="18" font-family="sans-serif" font-size="17" font-weight="700" fill="#4c6ef5">'
    "Recsys Lab</text></svg>"
)
# Streamlit's own icons would be fetched from another site.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="3" '
    'fill="#4c6ef5"/><path d="M4 4.5h8M4 8h6M4 11.5h3.5" stroke="#fff" stroke-width="2" '
    'stroke-linecap="round"/></svg>'
)


@contextmanager
def page(title: str, lead: str) -> Iterator[Workspace]:
    st.set_page_config(f"{title} · Recsys Lab", _ICON, layout="wide")
    st.logo(_LOGO)
    renew_widgets(title)
    workspace = session.open_workspace()
    address.publish()
    st.session_state.on_screen = {}  # the page's default choices, which a link must name
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.title(title, anchor=False, width="content")
        st.caption(lead, width="stretch")
        purpose = st.container(width="content")
        _dataset_picker(workspace)
        sharing = st.container(width="content")
    messages = st.container()
    with session.reporting(lambda text: st.error(plain(text))):
        try:
            workspace.refresh()
            with purpose:
                purpose_picker(workspace)
            with messages:
                purpose_question(workspace)
            yield workspace
            look_ahead(workspace, address.get("model"))
        except DamagedResult as error:
            workspace.store.discard(error.key)
            workspace.notices.append(str(error))
            st.rerun()
    with sharing:
        share_button(workspace, title.lower())
    with messages:
        show_notices(workspace)
    address.publish()
    deliver()


def show_notices(workspace: Workspace) -> None:
    for notice in dict.fromkeys(workspace.notices):
        st.warning(plain(notice), icon=":material/info:")
    workspace.notices.clear()


def _dataset_picker(workspace: Workspace) -> None:
    current = workspace.store.dataset
    if workspace.read_only:
        st.badge(
            f"Shared, read-only: {plain(current.metadata.name)}", icon=":material/visibility:", color="gray"
        )
        st.button("Use my own data", on_click=address.open_data, args=("sample",))
        return
    names = dict(reversed(dataset_labels(session.own_datasets()).items()))
    names |= {id: sample.title for id, sample in SAMPLES.items()}
    width = 230 if len(names) == len(SAMPLES) else 310
    choice("Data set", names, current.id, address.open_data, label_visibility="collapsed", width=width)


def status(job: Job) -> str:
    if job.cancelled:
        return "Stopping"
    return job.stage if job.running else f"Waiting: number {app_state().queue.place(job)} in line"


def wait_for_runs(workspace: Workspace) -> list[RunStatus]:
    """Start the missing runs, wait for those that the page needs, and return the finished ones."""
    started, bar = time.monotonic(), st.empty()
    while True:
        workspace.start_missing()
        runs = workspace.runs()
        jobs = {run.label: run.job for run in runs if run.job}
        needed = [
            run for run in runs if run.job and (workspace.is_default(run.request) or _is_asked_for(run))
        ]
        personal = any(run.outcome and not run.is_baseline for run in runs)
        if not (needed or (jobs and not personal)) or (
            personal and time.monotonic() - started > _PATIENCE_SECONDS
        ):
            break
        label, job = max(jobs.items(), key=lambda pair: pair[1].running)
        done = 1 - sum(1 - each.done for each in jobs.values()) / len(runs)
        bar.progress(done, f"Training {plain(label)}. {status(job)}…")
        time.sleep(0.1 * max(1, app_state().queue.waiting_visitors()))
    bar.empty()
    if jobs:
        watch(lambda: [run.job for run in workspace.runs() if run.job], "More runs are on their way")
    ready = [run for run in runs if run.outcome]
    if not ready:
        raise RecsysError(next((run.problem for run in runs if run.problem), "Nothing is trained yet."))
    return ready


def _is_asked_for(run: RunStatus) -> bool:
    return run.slug in (address.get("model").removesuffix(RATER), address.get("beside"))


def poll(draw: Callable[[], object], slowness: int = 1) -> None:
    """Redraw at intervals. Drawing takes time from training, so they grow with the waiting visitors."""
    waiting, view = max(1, app_state().queue.waiting_visitors()), address.everything()

    @st.fragment(run_every=_POLL_SECONDS * max(waiting, slowness))
    def again() -> None:
        keeps_pace = waiting / 2 <= max(1, app_state().queue.waiting_visitors()) <= 2 * waiting
        if not keeps_pace or address.everything() != view:
            st.rerun()
        draw()

    again()


def watch(jobs: Callable[[], list[Job]], title: str) -> None:
    """Show the progress of some jobs, and run the page again when one ends."""
    count = len(jobs())

    def draw() -> None:
        if len(now := jobs()) != count or not now:
            st.rerun()
        foremost = max(now, key=lambda job: job.running)
        st.progress(min(job.done for job in now), f"{title}. {status(foremost)}…")

    poll(draw)


def go_to(page: str, **view: str | None) -> None:
    address.update(**view)
    st.switch_page(f"pages/{page}.py", query_params=address.everything())
