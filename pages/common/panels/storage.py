"""What is kept, for how long, and deleting it."""

import streamlit as st

from pages.common import address, session
from pages.common.state import app_state
from pages.common.text import megabytes, plain
from recsys.service.samples import SAMPLES
from recsys.service.workspace import Workspace
from recsys.storage.dataset import Dataset
from recsys.storage.records import size_of


def privacy_line(workspace: Workspace) -> None:
    if not app_state().hosted or workspace.read_only or not (own := session.own_datasets()):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        names = ", ".join(f"**{plain(each.metadata.name)}**" for each in own)
        st.caption(
            f"{names}: private to you. The secret token in this page's address brings it back after a "
            f"reload, so don't pass the address on. It is deleted {app_state().quota.hours:g} hours after "
            "you last open it.",
            width="stretch",
        )
        _delete_button("Delete my data", own, workspace)


def stored_datasets(workspace: Workspace) -> None:
    if app_state().hosted or workspace.read_only:
        return
    st.subheader("Kept on this machine", anchor=False)
    for dataset in session.own_datasets():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(
                f"{dataset.metadata.name}: {megabytes(size_of(dataset.folder))} with its runs",
                width="stretch",
            )
            is_open = dataset == workspace.store.dataset
            st.button(
                "Open",
                key=f"open {dataset.id}",
                on_click=address.open_data,
                args=(dataset.id,),
                disabled=is_open,
            )
            _delete_button("Delete", [dataset], workspace)
    samples = sum(size_of(app_state().datasets.sample(name).folder) for name in SAMPLES)
    st.caption(
        f"{megabytes(size_of(app_state().datasets.root))} in all, of which the samples' runs take "
        f"{megabytes(samples)}."
    )


def _delete_button(label: str, datasets: list[Dataset], workspace: Workspace) -> None:
    def delete() -> None:
        for dataset in datasets:
            app_state().delete(dataset)
        st.toast("Deleted, with everything trained on it.")
        if workspace.store.dataset in datasets:
            address.open_data("sample")

    key = f"delete {datasets[0].id}"
    with st.popover(label, icon=":material/delete:", key=f"ask {key}"):
        st.caption("This also removes the runs and any shared link. It can't be undone.")
        st.button("Delete for good", key=key, type="primary", on_click=session.callback(delete))
