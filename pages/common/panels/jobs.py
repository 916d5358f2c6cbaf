"""A row for each job that is not one of the runs on the page."""

import streamlit as st

from pages.common import session
from pages.common.frame import status
from pages.common.state import app_state
from pages.common.text import plain
from recsys.service.jobs import Job
from recsys.service.samples import SAMPLES
from recsys.service.workspace import Workspace


def other_jobs(workspace: Workspace) -> dict[Job, str]:
    """The visitor's other jobs on any of their data, with a title for each."""
    if workspace.read_only or not app_state().queue.jobs():
        return {}
    names = {id: sample.title for id, sample in SAMPLES.items()}
    names |= {each.id: each.metadata.name for each in session.own_datasets()}
    return {job: f"{job.title} on {names[job.key[0]]}" for job in workspace.other_jobs(names)}


def job_row(workspace: Workspace, job: Job, title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(title)}**", width=340)
        st.progress(min(job.done, 1.0), status(job), width="stretch")
        if not (workspace.read_only or job.cancelled):
            cancel = session.callback(workspace.cancel_job, job)
            st.button("Cancel", f"cancel job {job.key}", on_click=cancel, type="tertiary")
