"""Everyone's lists, the factors and the model, built when a button is pressed."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO, Any

import streamlit as st

from pages.common.state import app_state
from pages.common.text import plain
from pages.common.widgets import download, segments
from recsys.data.wording import counted
from recsys.recommending.export import described, export_factors, export_lists
from recsys.recommending.recommender import Recommender
from recsys.service.quota import refusal
from recsys.service.workspace import Workspace

_BYTES_PER_ROW = 400


def downloads(
    workspace: Workspace, label: str, fitted: Recommender, rater: Recommender | None, rules: dict[str, Any]
) -> None:
    ratings = fitted.ratings
    st.markdown(
        f"**The top {rules['n']} for each of {counted(len(ratings.users), 'user')}, from {plain(label)}**"
    )
    first = described(fitted.recommend(ratings.users[:3], reasons=3, **rules), fitted, rater)
    st.dataframe(first, hide_index=True, height=250)
    format = segments(
        "Format",
        ["csv", "parquet"],
        key="format",
        format_func={"csv": "CSV", "parquet": "Parquet"}.__getitem__,
    )
    too_large = len(ratings.users) * rules["n"] * _BYTES_PER_ROW > app_state().quota.job_memory_mb * 2e6
    if too_large:
        st.warning(
            plain(refusal("That file would be too large for this demo. Ask for shorter lists under Rules."))
        )
    with st.container(horizontal=True):
        lists = partial(export_lists, fitted, format=format, rater=rater, **rules)
        _button("Download all lists", lists, f"top-{rules['n']}.{format}", type="primary", disabled=too_large)
        for side in ("items", "users") if fitted.space.learned else ():
            _button(
                f"{side[:-1].title()} factors",
                partial(export_factors, fitted, side=side, format=format),
                f"{side[:-1]}-factors.{format}",
            )
        if not workspace.read_only:
            _button(
                "Trained model",
                replace(fitted, focus=True).save,  # so that it serves someone new as the page does
                "model.recsys",
                help="Open it with recsys.load. It holds the ratings too.",
            )


def _button(label: str, write: Callable[[IO[bytes]], object], name: str, **more: Any) -> None:
    def build() -> bytes:
        write(file := io.BytesIO())
        return file.getvalue()

    download(label, build, name, **more)
