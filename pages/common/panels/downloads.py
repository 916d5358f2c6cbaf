"""Everyone's lists, the factors and the model, as files."""

from dataclasses import replace
from functools import partial
from typing import Any, cast
from urllib.parse import urlencode

import streamlit as st

from pages.common.delivery import download
from pages.common.state import app_state
from pages.common.text import plain
from pages.common.widgets import copyable, lazy_expander, segments_in_address
from recsys.data.wording import counted
from recsys.errors import LimitError
from recsys.recommending.export import described, export_factors, export_lists
from recsys.recommending.recommender import Recommender
from recsys.recommending.rules import Rules
from recsys.recommending.tables import Format, check_rows
from recsys.service.quota import refusal
from recsys.service.workspace import Workspace

_BYTES_PER_ROW = 400
_FORMATS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSONL", "csv.gz": "CSV.gz", "parquet": "Parquet"}


def file_format() -> Format:
    return cast(Format, segments_in_address("Format", "format", _FORMATS, label_visibility="collapsed"))


def refusal_of(format: Format, rows: int) -> str:
    """Why a file of so many rows can't be made, or ""."""
    if rows * _BYTES_PER_ROW > app_state().quota.job_memory_mb * 2e6:
        return str(refusal("That file would be too large for this demo. Ask for shorter lists under Rules."))
    try:
        check_rows(format, rows)
    except LimitError as error:
        return str(error)
    return ""


def downloads(
    workspace: Workspace, label: str, fitted: Recommender, rater: Recommender | None, rules: dict[str, Any]
) -> None:
    ratings, n = fitted.ratings, rules["n"]
    st.markdown(f"**The top {n} for each of {counted(len(ratings.users), 'user')}, from {plain(label)}**")
    # The buttons come before all that the rules can change, so that they stay where they are.
    with st.container(horizontal=True, vertical_alignment="center"):
        refused = refusal_of(format := file_format(), len(ratings.users) * n)
        lists = partial(export_lists, fitted, format=format, rater=rater, **rules)
        download("Download all lists", lists, f"top-{n}.{format}", type="primary", disabled=bool(refused))
        for side in ("items", "users") if fitted.space.learned else ():
            factors = partial(export_factors, fitted, side=side, format=format)
            download(f"{side[:-1].title()} factors", factors, f"{side[:-1]}-factors.{format}")
        is_model_taken = not workspace.read_only and download(
            "Trained model",
            replace(fitted, focus=True).save,  # so that it serves someone new as the page does
            "model.recsys",
            help="For recsys serve, or recsys.load in Python. It holds the ratings too.",
        )
    if refused:
        st.warning(plain(refused))
    if not workspace.read_only:
        _serving(ratings.users[0], n, is_model_taken)
    ruled = Rules.among(rules)
    if shortfall := ruled.shortfall(ratings, n, ruled.supply(ratings)):
        st.warning(plain(shortfall))
    first = described(fitted.recommend(ratings.users[:3], reasons=3, **rules), fitted, rater)
    st.dataframe(first, hide_index=True, height=300)
    st.caption("The file's first rows.")


def _serving(user: str, n: int, is_model_taken: bool) -> None:
    if is_model_taken:
        st.session_state.serving = True
    if (steps := lazy_expander("Serve the trained model to a web site", "serving")).open:
        with steps:
            query = urlencode({"user": user, "n": min(n, 100)})
            commands = f"recsys serve model.recsys\ncurl 'http://127.0.0.1:8000/recommend?{query}'"
            copyable(commands, "Copy the commands", language="sh")
            st.caption(
                "Rules are not saved with the model: pass them as parameters. All routes are shown at /docs."
            )
