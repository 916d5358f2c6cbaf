"""Recommend: a list for a user, for someone new, for an item, or for everyone."""

import streamlit as st

from pages.common import address, session
from pages.common.frame import page, wait_for_runs
from pages.common.panels.downloads import downloads
from pages.common.panels.item_lists import item_lists
from pages.common.panels.known_user import known_user, small_matrix, user_picker
from pages.common.panels.newcomer import newcomer
from pages.common.panels.rules import list_rules, rules_button, rules_for
from pages.common.text import plain
from pages.common.widgets import choice, model_picker, segments_in_address

MODES = {"user": "A user", "new": "Someone new", "item": "An item", "everyone": "Everyone (file)"}

with page("Recommend", "What to offer, and why.") as workspace:
    runs, store = wait_for_runs(workspace), workspace.store
    compared = session.compare_runs(workspace, runs)
    default, why_not_the_verdict = compared.default_ranker()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mode = segments_in_address("For", "for", MODES)
        user = user_picker(workspace) if mode == "user" else ""
        run = model_picker(workspace, runs, default)
        others = {each.slug: each for each in runs if each is not run and mode in ("user", "new")}
        if mode in ("user", "new"):
            labels = {"": "None"} | {slug: each.label for slug, each in others.items()}
            beside = address.get("beside") if address.get("beside") in others else ""
            choice(
                "Beside it",
                labels,
                beside,
                address.setter("beside"),
                help="A second model's list, side by side.",
                width=190,
            )
        rules_button()
    fitted = store.fitted(run.model)
    rules = list_rules(workspace, fitted)
    if why_not_the_verdict and not address.get("model"):
        st.caption(plain(why_not_the_verdict))

    models = {
        each.label: store.fitted(each.model) for each in (run, others.get(address.get("beside"))) if each
    }
    rating_run = run if run.model.predicts_ratings else compared.default_rater()
    rater = store.fitted(rating_run.model) if rating_run else None
    if mode == "user":
        small_matrix(rater)
        known_user(workspace, user, models, rater, rules)
    elif mode == "new":
        newcomer(workspace, models, rater, rules)
    elif mode == "item":
        item_lists(workspace, run.label, fitted, rules)
    else:
        downloads(workspace, run.label, fitted, rater, rules_for(fitted, rules))
    if rating_run and rating_run is not run and mode != "item":
        st.caption(f"Predicted ratings are from {plain(rating_run.label)}, the best predictor so far.")
