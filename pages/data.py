"""Data: upload a file, and see what is in it and how it was read."""

import streamlit as st

from pages.common.charts.data import overview
from pages.common.frame import go_to, page
from pages.common.panels.reading import account, how_it_was_read
from pages.common.panels.storage import privacy_line, stored_datasets
from pages.common.panels.upload import added_files, uploaders
from pages.common.state import app_state
from pages.common.text import plain
from pages.common.widgets import side_by_side
from recsys.service.samples import SAMPLES

with page("Data", "Upload an export as it is, or look around with the sample.") as workspace:
    store = workspace.store
    if not workspace.read_only:
        uploaders(workspace)
        added_files(workspace)
    ratings = store.ratings
    workspace.start_missing()  # the first models train while the visitor looks at the data
    privacy_line(workspace)

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.metric(
            ratings.kind.title(),
            f"{len(ratings):,}",
            help="A user and an item count once, however often they occur.",
            width="content",
        )
        st.metric("Users", f"{len(ratings.users):,}", width="content")
        st.metric("Items", f"{len(ratings.items):,}", width="content")
        density = f"{100 * ratings.density:.3g}%"
        st.metric(
            "Density", density, help="The share of all user and item pairs that have a row.", width="content"
        )
        if ratings.kind == "ratings":
            st.metric("Scale", "{:g} to {:g}".format(*ratings.scale), width="content")
        elif ratings.repeat_share:
            help = "The share of the rows in which a user takes an item that they had before."
            st.metric("Repeats", f"{ratings.repeat_share:.0%}", help=help, width="content")
        st.space("stretch")
        if st.button(
            "See recommendations", type="primary", icon=":material/arrow_forward:", icon_position="right"
        ):
            go_to("recommend")
    if not store.is_sample:
        st.caption(
            plain(
                f"{account(app_state().reading(store.dataset))} "
                f"{ratings.notes[0].text if ratings.notes else ''}. Details are below."
            )
        )
    side_by_side(dict(enumerate(store.cached("overview", lambda: overview(ratings)))))

    if store.is_sample:
        st.caption(plain(SAMPLES[store.dataset.id].about))
    else:
        how_it_was_read(workspace)
    stored_datasets(workspace)
