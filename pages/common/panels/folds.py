"""A backtest or, where the split is random, cross-validation, on request."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from pages.common import session
from pages.common.charts.comparison import by_window
from pages.common.frame import poll
from pages.common.panels.jobs import job_row
from pages.common.report import BACKTEST_METHOD, folds_table
from pages.common.text import plain
from pages.common.widgets import number_in_address, side_by_side
from recsys.evaluation.backtest import Backtest
from recsys.service.run_comparison import RunComparison
from recsys.service.workspace import Workspace
from recsys.storage.results import ResultKey

_TUNED = "Tuned settings were chosen on some of these rows, which flatters them a little."


def retest(workspace: Workspace, compared: RunComparison, colours: Mapping[str, str]) -> None:
    request, found, backtests = compared.folds_request, compared.retest, workspace.store.backtests
    title, action, unit = (
        ("Backtest", "Backtest", "Windows") if backtests else ("Cross-validation", "Cross-validate", "Folds")
    )
    st.subheader(title, anchor=False)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    row.number_input(unit, *session.FOLDS, width=130, **number_in_address("folds", request.folds, 0))
    key, tuned = (
        workspace.store.folds_key(request),
        f" {_TUNED}" * any(run.is_search for run in compared.runs),
    )
    if isinstance(found, Backtest):
        side_by_side({f"window {k}": figure for k, figure in enumerate(by_window(found, colours))})
        st.caption(f"{BACKTEST_METHOD} The verdict at the top pools the windows.{tuned}")
    elif found is not None:
        st.table(folds_table(found).rename(plain), border="horizontal")
        st.caption(f"Mean ± standard deviation over random folds.{tuned}")
    else:
        if not workspace.job(key) and row.button(action, disabled=workspace.read_only):
            with session.reporting(lambda text: st.error(plain(text))):
                workspace.start_folds(request)
        if workspace.job(key):
            poll(partial(_progress, workspace, key, f"{request.folds} {unit.lower()}"))
        elif problem := workspace.problem(key):
            st.error(plain(problem))
        elif backtests:
            row.caption(
                "One window can be luck. This repeats the test on the windows before it.", width="stretch"
            )


def _progress(workspace: Workspace, key: ResultKey, title: str) -> None:
    if not (job := workspace.job(key)):
        st.rerun()
    job_row(workspace, job, title)
