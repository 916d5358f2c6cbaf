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
from pages.common.panels.choosing import ask, effort
from pages.common.text import plain
from pages.common.widgets import colours_of, side_by_side
from recsys.data.wording import counted
from recsys.models.training import CURVE_ROWS, curve_users
from recsys.search.auto import trial_table
from recsys.service.plan import Wish
from recsys.service.workspace import Desk, Entry


def live_runs(desk: Desk) -> None:
    busy = [entry for entry in desk.entries() if entry.job]

    def show() -> None:
        entries = desk.entries()
        if any(entry.job for entry in entries) != bool(busy):
            st.rerun()
        show_notices(desk)
        searches = [entry for entry in entries if entry.wish.effort and (entry.search or entry.job)]
        searching = next((entry for entry in searches if entry.job and entry.job.rows), None)
        with st.container():
            if searching:
                _trials(searching)
            else:
                _curves(desk, entries)
        with st.container(gap="xxsmall", border=True):
            for entry in reversed(entries):
                _row(desk, entry, entries)
        if searches and not searching and searches[-1].search:
            with st.expander(f"The trials of {plain(searches[-1].wish.title)}"):
                _trials(searches[-1])

    if busy:
        poll(show, slowness=3 if all(entry.wish.effort for entry in busy) else 1)
    else:
        show()


def _history(entry: Entry) -> pd.DataFrame | None:
    if entry.outcome:
        return entry.outcome.history if entry.model.epochs > 1 else None
    if entry.job and entry.job.rows and not entry.wish.effort:
        return pd.DataFrame(map(asdict, entry.job.rows[:]))
    return None


def _curves(desk: Desk, entries: Sequence[Entry]) -> None:
    colours, hidden = colours_of(entries), st.session_state.get("hidden_curves", set())
    curves = [
        charts.Curve(entry.label, colours[entry.label], history, model.predicts_ratings)
        for entry in entries
        if entry.slug not in hidden and (history := _history(entry)) is not None and (model := entry.subject)
    ]
    if not curves:
        st.info("Curves appear here for models that learn epoch by epoch, such as ALS and LFM.")
        return
    side_by_side(charts.convergence(curves))
    for entry in entries:
        if entry.slug not in hidden and (model := entry.subject) and model.preset in model.preset_notes:
            st.markdown(f"**{plain(entry.label)}:** {plain(model.preset_notes[model.preset])}")
    train = desk.bench.experiment.train
    sampled = len(train.users) > curve_users(train) or len(train) > 5 * CURVE_ROWS
    st.caption(
        "Dotted: the training data. Solid: validation data, which the model does not learn from. ★ marks "
        "the best "
        "epoch; a solid line that gets worse after it is overfitting."
        + (
            f" Validation is measured on a sample of at most {curve_users(train):,} users or {CURVE_ROWS:,} "
            "ratings."
            if sampled
            else ""
        )
    )


def _trials(entry: Entry) -> None:
    trials = entry.search.trials if entry.search else entry.job.rows[:] if entry.job else []
    figures = {
        f"trials {predicts_ratings}": figure
        for predicts_ratings in (False, True)
        if (figure := charts.trials(trials, predicts_ratings))
    }
    side_by_side(figures)
    if entry.search:
        table = trial_table(trials).dropna(axis=1, how="all")
        table = table.sort_values([name for name in ("ndcg",) if name in table], ascending=False)
        titles = {
            "model": "Model",
            "settings": "Settings",
            "ndcg": "Validation NDCG@10",
            "rmse": "Validation RMSE",
        }
        st.dataframe(table.rename(columns=titles), hide_index=True, height=250, placeholder="")


def _row(desk: Desk, entry: Entry, entries: Sequence[Entry]) -> None:
    key, model = entry.slug, entry.subject
    with st.container(horizontal=True, vertical_alignment="center", key=f"run {key}"):
        hidden, label = st.session_state.setdefault("hidden_curves", set()), f"**{plain(entry.label)}**"
        if model and model.epochs > 1:
            flip = partial(hidden.symmetric_difference_update, {key})
            st.checkbox(label, key not in hidden, f"show {key}", on_change=flip, width=300)
        else:
            st.markdown(f"&emsp;&ensp;{label}", width=300)
        if entry.job:
            trials = f", {counted(len(entry.job.rows), 'trial')} done" if entry.wish.effort else ""
            st.progress(min(entry.job.done, 1.0), status(entry.job) + trials, width="stretch")
        elif entry.problem:
            st.markdown(f":red[{plain(entry.problem)}]", width="stretch")
        else:
            st.markdown(_summary(desk, entry, entries), width="stretch")
        if model:
            with st.popover("About", type="tertiary", key=f"about {key}"):
                st.write(plain(model.summary))
                st.latex(model.equation)
                st.code(model.code(), wrap_lines=True)
        if not desk.read_only:
            _buttons(desk, entry)


def _buttons(desk: Desk, entry: Entry) -> None:
    def button(
        label: str, action: Callable[..., object], *arguments: object, help: str | None = None
    ) -> None:
        st.button(label, f"{label} {entry.slug}", help, session.callback(action, *arguments), type="tertiary")

    wish = entry.wish
    if entry.job:
        if not (wish.is_baseline or entry.job.cancelled):
            button(
                "Cancel",
                desk.cancel,
                entry,
                help="Stops now. A search keeps its best so far." if wish.effort else None,
            )
        return
    if entry.problem or (entry.search and not entry.search.finished):
        button("Try again", ask, desk, wish)
    elif not wish.effort and any(setting.search for setting in entry.model.settings().values()):
        button("Tune this model", ask, desk, Wish(wish.model, effort()))
    if not wish.is_baseline:
        button("Remove", desk.remove, entry)


def _summary(desk: Desk, entry: Entry, entries: Sequence[Entry]) -> str:
    outcome = entry.outcome
    assert outcome
    facts = []
    if outcome.predictions:
        scores = desk.comparison(entries).evaluations[entry.label]
        name, title = ("rmse", "RMSE") if entry.model.predicts_ratings else ("ndcg", "NDCG@10")
        facts += [f"Test {title} {scores[name]:.3f}"] if scores.get(name, np.nan) >= 0 else []
    if outcome.best_epoch:
        facts.append(f"best epoch {outcome.best_epoch}")
    facts.append(f"{outcome.seconds:.2f} s")
    badges = [":green-badge[from cache]"] if desk.is_cached(entry) else []
    if entry.search and not entry.search.finished:
        badges.append(":orange-badge[stopped early: the best so far]")
    return " ".join([f":gray[{' · '.join(facts)}]", *badges])
