"""Choosing what to train, and how it is tested."""

from collections import defaultdict

import streamlit as st

from pages.common import session
from pages.common.panels.split import split_form
from pages.common.text import plain
from pages.common.widgets import segments, setting_input
from recsys.evaluation.comparison import BASELINES
from recsys.models import MODELS
from recsys.models.model import Model
from recsys.search.auto import EFFORTS, Effort
from recsys.service.requests import AutoRequest, Request, TrainRequest
from recsys.service.workspace import Workspace

_AUTO_HELP = (
    "Tries the models that suit this data with many settings, judged on validation data, and keeps the best."
)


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
    experiment, groups = workspace.store.experiment, defaultdict(list)
    able = {
        name: kind for name, kind in MODELS.items() if kind() not in BASELINES and experiment.can_use(kind())
    }
    for name, kind in able.items():
        groups[kind().purpose].append(name)
    row, picked = st.container(horizontal=True, vertical_alignment="bottom"), []
    for purpose, names in sorted(groups.items(), key=lambda group: able[group[1][0]]().predicts_ratings):
        picked += row.pills(
            purpose,
            names,
            format_func=lambda name: able[name].title,
            selection_mode="multi",
            wrap=True,
            key=f"models {names}",
            help="  \n".join(f"**{able[name].title}:** {plain(able[name].summary)}" for name in names),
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
            split_form(workspace)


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
