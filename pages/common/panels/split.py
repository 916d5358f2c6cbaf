"""Choosing what is held out for testing."""

from dataclasses import replace
from datetime import date
from typing import Any

import streamlit as st

from pages.common import session
from pages.common.widgets import segments, setting_input
from recsys.data.splitting import Split, date_for_share
from recsys.service.workspace import Workspace

_METHODS = {
    "forward": "The last days",
    "date": "After a date",
    "latest": "Each user's latest",
    "last": "Each user's last",
    "random": "Random",
}


def split_form(workspace: Workspace) -> None:
    split, ratings, rule = workspace.plan.split, workspace.store.ratings, workspace.store.experiment.rule
    settings, key = Split.settings(), f"split {workspace.store.dataset.id} {split}"
    current = "forward" if rule.date and not split.date else rule.method

    def number(name: str, value: Any) -> dict[str, Any]:
        return {name: setting_input(name, settings[name], value, f"{key} {method} {name}")}

    method = segments(
        "Held out for testing",
        list(_METHODS) if ratings.has_times else ["last", "random"],
        default=current,
        format_func=_METHODS.__getitem__,
        help=settings["method"].help,
        key=key,
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = split if method == current else Split(method=method)
        if method == "forward":
            days = rule.days if method == current else chosen.resolved(ratings).days
            if (given := number("days", days)) != {"days": days}:
                chosen = Split(method="forward", **given)
        elif method == "date":
            first = (
                date.fromisoformat(split.date[:10])
                if split.date
                else date_for_share(ratings, split.test_size)
            )
            day = st.date_input(
                "From", first, date(1900, 1, 1), date(2200, 1, 1), width=150, key=f"{key} date"
            )
            chosen = replace(chosen, date=str(day or first), **number("days", chosen.days))
        elif method != "last":
            chosen = replace(chosen, **number("test_size", split.test_size), **number("seed", split.seed))
        st.button(
            "Use this split", on_click=session.callback(workspace.set_split, chosen), disabled=chosen == split
        )
    st.caption("Another split trains every run again.")
