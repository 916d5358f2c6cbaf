"""The top of every page: its title, the data set, sharing, and messages."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from pages.common import address, session
from pages.common.sharing import share_button
from pages.common.state import site
from pages.common.text import plain
from pages.common.widgets import choice
from recsys.errors import RecsysError
from recsys.evaluation.comparison import distinct
from recsys.service.app_state import SAMPLES
from recsys.service.jobs import Job
from recsys.service.run_store import Damaged
from recsys.service.workspace import Desk, Entry

_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 15
_LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="104" height="24" viewBox="0 0 104 24">'
    '<text y="18" font-family="sans-serif" font-size="17" font-weight="700" fill="#4c6ef5">'
    "Recsys Lab</text></svg>"
)


@contextmanager
def page(title: str, lead: str) -> Iterator[Desk]:
    st.set_page_config(f"{title} · Recsys Lab", ":material/recommend:", layout="wide")
    st.logo(_LOGO)
    desk = session.open_desk()
    address.publish()
    st.session_state.showing = {}
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.title(title, anchor=False, width="content")
        st.caption(lead, width="stretch")
        _dataset_picker(desk)
        sharing = st.container(width="content")
    messages = st.container()
    with session.reporting(lambda text: st.error(plain(text))):
        try:
            yield desk
        except Damaged as error:
            desk.notices.append(str(error))
            st.rerun()
    with sharing:
        share_button(desk, title.lower())
    with messages:
        show_notices(desk)


def show_notices(desk: Desk) -> None:
    for notice in dict.fromkeys(desk.notices):
        st.warning(plain(notice), icon=":material/info:")
    desk.notices.clear()


def _dataset_picker(desk: Desk) -> None:
    current = desk.bench.dataset
    if desk.read_only:
        st.badge(
            f"Shared, read-only: {plain(current.about.name)}", icon=":material/visibility:", color="gray"
        )
        st.button("Use my own data", on_click=address.open_data, args=("sample",))
        return
    own = session.own_datasets()
    ids = [*(each.id for each in own), *SAMPLES]
    names = dict(zip(ids, distinct([*(each.about.name for each in own), *SAMPLES.values()]), strict=True))
    choice("Data set", names, current.id, address.open_data, label_visibility="collapsed", width=230)


def status(job: Job) -> str:
    if job.cancelled:
        return "Stopping"
    return job.stage if job.running else f"Waiting: number {site().queue.place(job)} in line"


def ready_entries(desk: Desk) -> list[Entry]:
    """The finished runs, after waiting for those that this page would be poor without."""
    started, bar = time.monotonic(), st.empty()
    while True:
        entries = desk.entries()
        jobs = {entry.label: entry.job for entry in entries if entry.job}
        needed = [
            entry for entry in entries if entry.job and (desk.is_starter(entry.wish) or _is_asked_for(entry))
        ]
        personal = any(entry.outcome and not entry.wish.is_baseline for entry in entries)
        if not (needed or (jobs and not personal)) or (
            personal and time.monotonic() - started > _PATIENCE_SECONDS
        ):
            break
        label, job = max(jobs.items(), key=lambda pair: pair[1].running)
        done = 1 - sum(1 - each.done for each in jobs.values()) / len(entries)
        bar.progress(done, f"Training {plain(label)}. {status(job)}…")
        time.sleep(0.1 * max(1, site().queue.crowd()))
    bar.empty()
    if jobs:
        watch(lambda: [entry.job for entry in desk.entries() if entry.job], "More runs are on their way")
    ready = [entry for entry in entries if entry.outcome]
    if not ready:
        raise RecsysError(
            next((entry.problem for entry in entries if entry.problem), "Nothing is trained yet.")
        )
    return ready


def _is_asked_for(entry: Entry) -> bool:
    return entry.slug in (address.get("model").removesuffix(",rater"), address.get("beside"))


def poll(draw: Callable[[], object], slowness: int = 1) -> None:
    """Drawing takes time from training, so the more visitors wait, the longer each one's pause."""
    crowd = max(1, site().queue.crowd())

    @st.fragment(run_every=_POLL_SECONDS * max(crowd, slowness))
    def again() -> None:
        if not crowd / 2 <= max(1, site().queue.crowd()) <= 2 * crowd:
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
