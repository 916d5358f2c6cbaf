"""Data: upload a file, and see what is in it and how it was read."""

import streamlit as st

from pages.common.charts.data import overview
from pages.common.frame import go_to, page
from pages.common.panels.storage import privacy_line, stored_datasets
from pages.common.panels.upload import account, how_it_was_read, uploaders
from pages.common.state import site
from pages.common.text import plain
from pages.common.widgets import side_by_side
from recsys.data.samples import SAMPLE_TERMS

with page("Data", "Upload an export as it is, or look around with the sample.") as desk:
    bench = desk.bench
    if not desk.read_only:
        uploaders(desk)
    ratings = bench.ratings
    desk.entries()  # the first models train while the visitor looks at the data
    privacy_line(desk)

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.metric(ratings.kind.title(), f"{len(ratings):,}", width="content")
        st.metric("Users", f"{len(ratings.users):,}", width="content")
        st.metric("Items", f"{len(ratings.items):,}", width="content")
        density = f"{100 * ratings.density:.3g}%"
        st.metric(
            "Density", density, help="The share of all user and item pairs that have a row.", width="content"
        )
        if ratings.kind == "ratings":
            st.metric("Scale", "{:g} to {:g}".format(*ratings.scale), width="content")
        st.space("stretch")
        if st.button(
            "See recommendations", type="primary", icon=":material/arrow_forward:", icon_position="right"
        ):
            go_to("recommend")
    if not bench.is_sample:
        st.caption(
            plain(
                f"{account(site().reading(bench.dataset))} "
                f"{ratings.notes[0].text if ratings.notes else ''}. Details are below."
            )
        )
    side_by_side(dict(enumerate(bench.hold("overview", lambda: overview(ratings)))))

    if bench.dataset.id == "sample":
        st.caption(plain(SAMPLE_TERMS))
    elif bench.is_sample:
        st.caption(
            "Five users and five items, with four ratings missing. Recommend shows the matrix completed."
        )
    else:
        how_it_was_read(desk)
    stored_datasets(desk)
