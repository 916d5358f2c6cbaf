"""Choosing what to train, and how it is tested."""

from dataclasses import replace
from datetime import date

import streamlit as st

from pages.common import session
from pages.common.text import plain
from pages.common.widgets import segments, setting_input
from recsys.data.splitting import Split, date_for_share
from recsys.evaluation.comparison import BASELINES
from recsys.models import MODELS
from recsys.models.model import Model
from recsys.search.auto import EFFORTS, Effort
from recsys.service.requests import AutoRequest, Request, TrainRequest
from recsys.service.workspace import Workspace

_AUTO_HELP = (
    "Tries the models that suit this data with many settings, judged on validation data, and keeps the best."
)
_METHODS = {"latest": "Each user's latest", "random": "Random", "date": "After a date"}


def submit(workspace: Workspace, *requests: Request) -> None:
    for request in requests:
        with session.reporting():
            workspace.submit(request)


def effort() -> Effort:
    return st.session_state.get("effort") or "normal"


def auto_button(workspace: Workspace) -> bool:
    if pressed := st.button(
        "Auto: find the best model", type="primary", icon=":material/auto_awesome:", help=_AUTO_HELP
    ):
        submit(workspace, AutoRequest(effort()))
    return pressed


def chooser(workspace: Workspace) -> None:
    ratings = workspace.store.ratings
    kinds = {name: kind for name, kind in MODELS.items() if kind() not in BASELINES}
    able = {name: kind for name, kind in kinds.items() if kind().suits(ratings)}
    others = ", ".join(kind.title for name, kind in kinds.items() if name not in able)
    help = f"{others} predict ratings, and this data has none." if others else "Pick any number."
    row = st.container(horizontal=True, vertical_alignment="bottom")
    key = f"models {ratings.kind}"
    picked = row.pills(
        "Models",
        able,
        format_func=lambda name: able[name].title,
        selection_mode="multi",
        size="large",
        wrap=True,
        key=key,
        help=help,
        persist_state="session",
    )
    models = []
    with st.container():
        if picked:
            with st.expander("Settings, presets and equations"):
                for name, tab in zip(picked, st.tabs([able[name].title for name in picked]), strict=True):
                    with tab:
                        models.append(_settings(able[name]))
    with row:
        if st.button(
            "Train",
            icon=":material/play_arrow:",
            disabled=not models,
            type="primary" if models else "secondary",
        ):
            submit(workspace, *map(TrainRequest, models))
        st.space("stretch")
        auto_button(workspace)
        with st.popover("Options"):
            help = "Quick does a quarter of the work of normal, and thorough five times as much."
            segments(
                "Effort for Auto and tuning", EFFORTS, "effort", "normal", format_func=str.title, help=help
            )
            _split_form(workspace)


def _settings(kind: type[Model]) -> Model:
    about = st.container(horizontal=True, vertical_alignment="center", gap="large")
    about.markdown(plain(kind.summary), width=330)
    about.latex(kind.equation, width="content")
    preset, row = "Default", st.container(horizontal=True, vertical_alignment="bottom")
    if kind.presets:
        options = [preset, *kind.presets]
        with row:
            preset = segments("Preset", options, key=f"preset {kind.title}")
    start = kind(**kind.presets.get(preset, {}))
    with row:
        values = {
            name: setting_input(name, setting, getattr(start, name), f"{kind.title} {preset} {name}")
            for name, setting in kind.settings().items()
        }
    return kind(**values)


def _split_form(workspace: Workspace) -> None:
    split, ratings = workspace.plan.split, workspace.store.ratings
    settings, key = Split.settings(), f"split {workspace.store.dataset.id} {split}"
    methods = ["random"] if ratings.times is None else list(_METHODS)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = segments(
            "Held out for testing",
            methods,
            default=split.method_for(ratings),
            format_func=_METHODS.__getitem__,
            help=settings["method"].help,
            key=key,
        )
        chosen = Split(method="auto" if method == Split().method_for(ratings) else method)
        if method == "date":
            first = (
                date.fromisoformat(split.date[:10])
                if split.date
                else date_for_share(ratings, split.test_size)
            )
            day = st.date_input(
                "From", first, date(1900, 1, 1), date(2200, 1, 1), width=150, key=f"{key} date"
            )
            chosen = replace(chosen, date=str(day or first))
        else:
            numbers = {
                name: setting_input(name, settings[name], getattr(split, name), f"{key} {name}")
                for name in ("test_size", "seed")
            }
            chosen = replace(chosen, **numbers)
        st.button(
            "Use this split",
            on_click=session.callback(workspace.set_split, chosen),
            disabled=chosen == split,
        )
    st.caption(f"Now: {split.in_words(ratings)}. Another split trains every run again.")
