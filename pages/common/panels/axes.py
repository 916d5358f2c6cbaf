"""The factors one at a time."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common import address
from pages.common.charts import factors as charts
from pages.common.widgets import chart, number_in_address
from recsys.embedding.axes import principal_axes
from recsys.recommending.recommender import Recommender
from recsys.service.status import RunStatus
from recsys.service.workspace import Workspace

_MOST_FACTORS = 20


def factor_view(workspace: Workspace, run: RunStatus, fitted: Recommender, controls: DeltaGenerator) -> None:
    axes = workspace.store.cached(
        ("axes", run.model), partial(principal_axes, fitted.space), lambda made: made.positions.size * 8
    )
    if not len(shares := axes.explained[:_MOST_FACTORS]):
        st.info("There are no differences in taste to show.")
        return
    factor = address.number("factor", 1, 1, len(shares)) - 1
    controls.number_input("Factor", 1, len(shares), width=130, **number_in_address("factor", factor + 1, 1))
    ends = axes.ends(factor)
    left, right = st.columns([3, 2])
    with left:
        title = f"The two ends of factor {factor + 1}, which explains {shares[factor]:.0%}"
        chart(
            charts.signed_bars(
                fitted.ratings.catalog.names_of(ends.index), ends.tolist(), title, "Position on the factor"
            )
        )
    with right:
        chart(charts.explained(shares, factor))
        st.caption(
            "People who like the items at one end tend not to like those at the other. The factors are "
            "turned so that the first explains the most, and only well-known items are shown."
        )
