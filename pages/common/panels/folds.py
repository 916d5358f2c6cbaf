"""Cross-validation on request."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from pages.common import session
from pages.common.frame import watch_job
from pages.common.report import folds_table
from pages.common.text import plain
from recsys.service.run_store import FoldsRequest
from recsys.service.status import RunStatus
from recsys.service.workspace import Workspace


def cross_validation(
    workspace: Workspace, runs: Sequence[RunStatus], liked_above: float | None
) -> pd.DataFrame | None:
    """The table of folds, once it is there."""
    row = st.container(horizontal=True, vertical_alignment="bottom")
    folds = row.number_input("Folds", 2, 10, 5, width=130, key="folds", persist_state="session")
    request = FoldsRequest([run.model for run in runs], folds, liked_above)
    if (table := workspace.store.folds(request)) is not None:
        table = table.assign(model=[run.label for run in runs for _ in range(folds)])
        st.table(folds_table(table).rename(plain), border="horizontal")
        st.caption(
            "Mean ± standard deviation over random folds. Tuned settings were chosen on some of these "
            "rows, which flatters them a little."
        )
        return table
    key = workspace.store.folds_key(request)
    if not workspace.job(key) and row.button("Cross-validate", disabled=workspace.read_only):
        with session.reporting(lambda text: st.error(plain(text))):
            workspace.start_folds(request)
    if workspace.job(key):
        watch_job(workspace, key, f"{folds} folds")
    elif problem := workspace.problem(key):
        st.error(plain(problem))
    return None
