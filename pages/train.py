"""Train: choose models, and watch them converge."""

import streamlit as st

from pages.common.frame import page
from pages.common.panels.choosing import chooser
from pages.common.panels.runs import live_runs
from pages.common.text import plain

with page("Train", "Pick models, or let Auto pick. Training goes on when you leave this page.") as workspace:
    if not workspace.read_only:
        chooser(workspace)
    live_runs(workspace)
    change = "" if workspace.read_only else " Change that under Options."
    st.caption(plain(f"Runs are tested on {workspace.store.experiment.held_out}.{change}"))
