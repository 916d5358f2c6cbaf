"""Everyone's lists, the factors and the model, as files."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import streamlit as st

from pages.common.delivery import download
from pages.common.state import app_state
from pages.common.text import plain
from pages.common.widgets import segments_in_address
from recsys.data.wording import counted
from recsys.recommending.export import Format, described, export_factors, export_lists
from recsys.recommending.recommender import Recommender
from recsys.recommending.rules import Rules
from recsys.service.quota import refusal
from recsys.service.workspace import Workspace

_BYTES_PER_ROW = 400


def downloads(
    workspace: Workspace, label: str, fitted: Recommender, rater: Recommender | None, rules: dict[str, Any]
) -> None:
    ratings, n = fitted.ratings, rules["n"]
    st.markdown(f"**The top {n} for each of {counted(len(ratings.users), 'user')}, from {plain(label)}**")
    too_large = len(ratings.users) * n * _BYTES_PER_ROW > app_state().quota.job_memory_mb * 2e6
    # The buttons come before all that the rules can change, so that they stay where they are.
    with st.container(horizontal=True, vertical_alignment="center"):
        formats = {"csv": "CSV", "parquet": "Parquet"}
        format = cast(Format, segments_in_address("Format", "format", formats, label_visibility="collapsed"))
        lists = partial(export_lists, fitted, format=format, rater=rater, **rules)
        download("Download all lists", lists, f"top-{n}.{format}", type="primary", disabled=too_large)
        for side in ("items", "users") if fitted.space.learned else ():
            factors = partial(export_factors, fitted, side=side, format=format)
            download(f"{side[:-1].title()} factors", factors, f"{side[:-1]}-factors.{format}")
        if not workspace.read_only:
            download(
                "Trained model",
                replace(fitted, focus=True).save,  # so that it serves someone new as the page does
                "model.recsys",
                help="Open it with recsys.load. It holds the ratings too.",
            )
    if too_large:
        st.warning(
            plain(refusal("That file would be too large for this demo. Ask for shorter lists under Rules."))
        )
    ruled = Rules(**{name: rule for name, rule in rules.items() if name != "n"})
    if shortfall := ruled.shortfall(ratings, n, ruled.supply(ratings)):
        st.warning(plain(shortfall))
    first = described(fitted.recommend(ratings.users[:3], reasons=3, **rules), fitted, rater)
    st.dataframe(first, hide_index=True, height=300)
    st.caption("The file's first rows.")
