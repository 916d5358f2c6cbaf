"""The runs: their curves, their state and the trials of a search, live while anything trains."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from pages.common import session
from pages.common.charts import training as charts
from pages.common.frame import poll, show_notices, status
from pages.common.panels.choosing import effort, submit
from pages.common.panels.jobs import job_row, other_jobs
from pages.common.text import plain
from pages.common.widgets import chart, colours_of, side_by_side
from recsys.data.wording import counted
from recsys.models.training import CURVE_ROWS, curve_users
from recsys.models.two_stage.model import TwoStage
from recsys.search.auto import trial_table
from recsys.service.requests import TuneRequest
from recsys.service.status import RunStatus
from recsys.service.workspace import Workspace

# Where a row wraps, its buttons must not seem to belong to the next run.
_STYLE = """<style>@media (max-width: 760px) {
  [class*="st-key-run-"] { row-gap: 0; padding: 0.4rem 0; border-bottom: 1px solid #8a93a355 }
  [class*="st-key-run-"] > :nth-child(2) { flex: 1 0 100% }
}</style>"""


def live_runs(workspace: Workspace) -> None:
    st.html(_STYLE)
    workspace.start_missing()
    busy = [run for run in workspace.runs() if run.job]
    live = bool(busy or other_jobs(workspace))

    split = workspace.plan.split

    def show() -> None:
        workspace.start_missing()
        runs, others = workspace.runs(), other_jobs(workspace)
        if (bool(others) or any(run.job for run in runs)) != live or workspace.plan.split != split:
            st.rerun()
        show_notices(workspace)
        searches = [run for run in runs if run.is_search and (run.search or run.job)]
        searching = next((run for run in searches if run.job and run.job.trials and not run.job.curve), None)
        with st.container():
            if searching:
                _trials(searching)
            else:
                _curves(workspace, runs)
        with st.container(gap="xxsmall", border=True):
            for job, title in others.items():
                job_row(workspace, job, title)
            for run in reversed(runs):
                _row(workspace, run, runs)
        if searches and not searching and searches[-1].search:
            _signals(workspace, searches)
            with st.expander(f"The trials of {plain(searches[-1].request.title())}"):
                _trials(searches[-1])

    if live:
        poll(show, slowness=3 if all(run.is_search for run in busy) else 1)
    else:
        show()


def _history(run: RunStatus) -> pd.DataFrame | None:
    if run.outcome:
        return run.outcome.history if run.model.epochs > 1 else None
    if run.job and run.job.curve:
        return pd.DataFrame(map(asdict, run.job.curve[:]))
    return None


def _curves(workspace: Workspace, runs: Sequence[RunStatus]) -> None:
    colours, hidden = colours_of(runs), st.session_state.get("hidden_curves", set())
    curves = [
        charts.Curve(
            run.label,
            colours[run.label],
            history,
            bool((model := run.known_model) and model.predicts_ratings),
        )
        for run in runs
        if run.slug not in hidden and (history := _history(run)) is not None
    ]
    if not curves:
        st.info("Curves appear here for models that learn epoch by epoch, such as ALS and LFM.")
        return
    side_by_side(charts.convergence(curves))
    # One legend for all the charts, where it takes no room from them.
    with st.container(horizontal=True, gap="small", key="legend"):
        for curve in curves:
            st.markdown(f':color[━━]{{foreground="{curve.colour}"}} {plain(curve.label)}', width="content")
    for run in runs:
        if run.slug not in hidden and (model := run.known_model) and model.preset in model.preset_notes:
            st.markdown(f"**{plain(run.label)}:** {plain(model.preset_notes[model.preset])}")
    train = workspace.store.experiment.train
    sampled = len(train.users) > curve_users(train) or len(train) > 5 * CURVE_ROWS
    st.caption(
        "Dotted: the training data. Solid: validation data, which the model does not learn from. ★ marks "
        "the best epoch; a solid line that gets worse after it is overfitting."
        + (
            f" Validation is measured on a sample of at most {curve_users(train):,} users or {CURVE_ROWS:,} "
            "ratings."
            if sampled
            else ""
        )
    )


def _signals(workspace: Workspace, searches: Sequence[RunStatus]) -> None:
    staged = [run for run in searches if run.outcome and isinstance(run.model, TwoStage)]
    if staged and (shares := workspace.store.fitted(staged[-1].model).signals) is not None:
        chart(charts.signals(shares))


def _trials(run: RunStatus) -> None:
    trials = run.search.trials if run.search else run.job.trials[:] if run.job else []
    figures = {
        f"trials {predicts_ratings}": figure
        for predicts_ratings in (False, True)
        if (figure := charts.trials(trials, predicts_ratings))
    }
    side_by_side(figures)
    if run.search:
        if run.search.skipped:
            st.caption(plain(f"Skipped: {' '.join(run.search.skipped)}"))
        table = trial_table(trials).dropna(axis=1, how="all")
        table = table.sort_values([name for name in ("ndcg",) if name in table], ascending=False)
        titles = {
            "model": "Model",
            "settings": "Settings",
            "ndcg": "Validation NDCG@10",
            "rmse": "Validation RMSE",
        }
        st.dataframe(table.rename(columns=titles), hide_index=True, height=250, placeholder="")


def _row(workspace: Workspace, run: RunStatus, runs: Sequence[RunStatus]) -> None:
    key, model = run.slug, run.known_model
    with st.container(horizontal=True, vertical_alignment="center", key=f"run {key}"):
        hidden, label = st.session_state.setdefault("hidden_curves", set()), f"**{plain(run.label)}**"
        if model and model.epochs > 1:
            flip = partial(hidden.symmetric_difference_update, {key})
            st.checkbox(label, key not in hidden, f"show {key}", on_change=flip, width=340)
        else:
            st.markdown(f"&emsp;&ensp;{label}", width=340)
        if run.job:
            trials = f", {counted(len(run.job.trials), 'trial')} done" if run.is_search else ""
            st.progress(min(run.job.done, 1.0), status(run.job) + trials, width="stretch")
        elif run.problem:
            st.container(width="stretch").markdown(f":red[{plain(run.problem)}]")
        else:
            st.markdown(_summary(workspace, run, runs), width="stretch")
        if model:
            with st.popover("About", type="tertiary", key=f"about {key}"):
                st.write(plain(model.summary))
                st.latex(model.equation)
                st.code(model.code(), wrap_lines=True)
        if not workspace.read_only:
            _buttons(workspace, run)


def _buttons(workspace: Workspace, run: RunStatus) -> None:
    def button(
        label: str, action: Callable[..., object], *arguments: object, help: str | None = None
    ) -> None:
        st.button(label, f"{label} {run.slug}", help, session.callback(action, *arguments), type="tertiary")

    if run.job:
        if not (run.is_baseline or run.job.cancelled):
            button(
                "Cancel",
                workspace.cancel,
                run,
                help="Stops now. A search keeps its best so far." if run.is_search else None,
            )
        return
    if run.problem or (run.search and not run.search.finished):
        button("Try again", submit, workspace, run.request)
    elif not run.is_search and any(setting.search for setting in run.model.settings().values()):
        button("Tune this model", submit, workspace, TuneRequest(run.model, effort()))
    if not run.is_baseline:
        button("Remove", workspace.remove, run)


def _summary(workspace: Workspace, run: RunStatus, runs: Sequence[RunStatus]) -> str:
    outcome = run.outcome
    assert outcome
    facts = []
    if outcome.predictions:
        scores = session.compare_runs(workspace, runs).comparison.evaluations[run.label]
        name, title = ("rmse", "RMSE") if run.model.predicts_ratings else ("ndcg", "NDCG@10")
        facts += [f"Test {title} {scores[name]:.3f}"] if scores.get(name, np.nan) >= 0 else []
    if outcome.best_epoch and not run.model.validates_itself:
        went_on = outcome.stopped.epochs > outcome.best_epoch
        facts.append(f"best epoch {outcome.best_epoch}" + f", tested at {outcome.stopped.epochs}" * went_on)
    facts.append(f"{outcome.seconds:.2f} s")
    badges = [":green-badge[from cache]"] if workspace.is_cached(run) else []
    if run.search and not run.search.finished:
        badges.append(":orange-badge[stopped early: the best so far]")
    return " ".join([f":gray[{' · '.join(facts)}]", *badges])
