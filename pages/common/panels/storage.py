"""What is kept, for how long, and deleting it."""

import streamlit as st

from pages.common import address, session
from pages.common.state import site
from pages.common.text import megabytes, plain
from recsys.service.app_state import SAMPLES
from recsys.service.workspace import Desk
from recsys.storage.dataset import Dataset
from recsys.storage.records import size_of


def privacy_line(desk: Desk) -> None:
    if not site().hosted or desk.read_only or not (own := session.own_datasets()):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        names = ", ".join(f"**{plain(each.about.name)}**" for each in own)
        st.caption(
            f"{names}: private to you. The secret token in this page's address brings it back after a "
            "reload, so "
            f"don't pass the address on. It is deleted {site().quota.hours:g} hours after you last open it.",
            width="stretch",
        )
        _delete_button("Delete my data", own, desk)


def stored_datasets(desk: Desk) -> None:
    if site().hosted or desk.read_only:
        return
    st.subheader("Kept on this machine", anchor=False)
    for dataset in session.own_datasets():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(
                f"{dataset.about.name}: {megabytes(size_of(dataset.folder))} with its runs", width="stretch"
            )
            is_open = dataset == desk.bench.dataset
            st.button(
                "Open",
                key=f"open {dataset.id}",
                on_click=address.open_data,
                args=(dataset.id,),
                disabled=is_open,
            )
            _delete_button("Delete", [dataset], desk)
    samples = sum(size_of(site().shelf.sample(name).folder) for name in SAMPLES)
    st.caption(
        f"{megabytes(size_of(site().shelf.root))} in all, of which the samples' runs take "
        f"{megabytes(samples)}."
    )


def _delete_button(label: str, datasets: list[Dataset], desk: Desk) -> None:
    def delete() -> None:
        for dataset in datasets:
            site().delete(dataset)
        st.toast("Deleted, with everything trained on it.")
        if desk.bench.dataset in datasets:
            address.open_data("sample")

    key = f"delete {datasets[0].id}"
    with st.popover(label, icon=":material/delete:", key=f"ask {key}"):
        st.caption("This also removes the runs and any shared link. It can't be undone.")
        st.button("Delete for good", key=key, type="primary", on_click=session.callback(delete))
