"""Recommend: a list for a user, for someone new, or for everyone."""

import streamlit as st

from pages.common import address
from pages.common.frame import page, ready_entries
from pages.common.panels.downloads import downloads
from pages.common.panels.known_user import known_user, small_matrix, user_picker
from pages.common.panels.lists import active_rules, rule_controls
from pages.common.panels.newcomer import newcomer
from pages.common.text import plain
from pages.common.widgets import choice, model_picker, segments

USER, NEW, EVERYONE = "A user", "Someone new", "Everyone (file)"

with page("Recommend", "What to offer, and why.") as desk:
    entries, bench = ready_entries(desk), desk.bench
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mode = segments("For", [USER, NEW, EVERYONE], key="for")
        user = user_picker(bench.ratings) if mode == USER else ""
        entry = model_picker(desk, entries, desk.best(entries))
        others = {each.slug: each for each in entries if each is not entry and mode != EVERYONE}
        if mode != EVERYONE:
            labels = {"": "None"} | {slug: each.label for slug, each in others.items()}
            beside = address.get("beside") if address.get("beside") in others else ""
            choice(
                "Beside it",
                labels,
                beside,
                lambda slug: address.update(beside=slug),
                help="A second model's list, side by side.",
                width=190,
            )
        fitted = bench.fitted(entry.model)
        rules = rule_controls(desk, fitted)
    active_rules(rules)

    models = {
        each.label: bench.fitted(each.model) for each in (entry, others.get(address.get("beside"))) if each
    }
    rating_entry = entry if entry.model.predicts_ratings else desk.best(entries, rating=True)
    rater = bench.fitted(rating_entry.model) if rating_entry else None
    if mode == USER:
        small_matrix(rater)
        known_user(user, models, rater, rules)
    elif mode == NEW:
        newcomer(desk, models, rater, rules)
    else:
        downloads(desk, entry.label, fitted, rater, rules)
    if rating_entry and rating_entry is not entry:
        st.caption(f"Predicted ratings are from {plain(rating_entry.label)}, the best predictor so far.")
