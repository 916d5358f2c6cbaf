"""Cross-validation on request."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from pages.common import session
from pages.common.frame import watch
from pages.common.report import folds_table
from pages.common.text import plain
from recsys.service.workspace import Desk, Entry


def cross_validation(desk: Desk, entries: Sequence[Entry], liked_above: float | None) -> pd.DataFrame | None:
    """The table of folds, once it is there."""
    bench, models = desk.bench, [entry.model for entry in entries]
    row = st.container(horizontal=True, vertical_alignment="bottom")
    folds = row.number_input("Folds", 2, 10, 5, width=130, key="folds", persist_state="session")
    name = (
        bench.experiment.key(repr([folds, liked_above, *(model.fingerprint() for model in models)]))
        + ".folds"
    )
    if bench.dataset.results.has(name):
        table = bench.load(name, pd.DataFrame).assign(
            model=[entry.label for entry in entries for _ in range(folds)]
        )
        st.table(folds_table(table).rename(plain), border="horizontal")
        st.caption(
            "Mean ± standard deviation over random folds. Tuned settings were chosen on some of these "
            "rows, which flatters them a little."
        )
        return table
    if not desk.job(name) and row.button("Cross-validate", disabled=desk.read_only):
        with session.reporting(lambda text: st.error(plain(text))):
            bench.site.quota.check_time(
                folds * sum(model.estimated_seconds(bench.ratings) for model in models)
            )
            desk.start(name, partial(bench.cross_validate, models, folds, liked_above, name))
    if desk.job(name):
        watch(lambda: list(filter(None, [desk.job(name)])), f"{folds} folds")
    elif problem := desk.problem(name):
        st.error(plain(problem))
    return None
