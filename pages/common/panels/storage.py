"""What is kept, for how long, and deleting it."""

import streamlit as st

from pages.common import address, session
from pages.common.state import app_state
from pages.common.text import dataset_labels, file_size, plain
from recsys.service.samples import SAMPLES
from recsys.service.workspace import Workspace
from recsys.storage.records import size_of


def privacy_line(workspace: Workspace) -> None:
    if not app_state().hosted or workspace.read_only or not (own := session.own_datasets()):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        names = ", ".join(dict.fromkeys(f"**{plain(each.metadata.name)}**" for each in own))
        st.caption(
            f"{names}: private to you. The secret in this page's address opens all your uploads, so keep "
            f"the address and don't pass it on. Each is deleted {app_state().quota.hours:g} hours after you "
            "last open it.",
            width="stretch",
        )
        _delete_button("Delete my data", dataset_labels(own), workspace, everything=True)


def stored_datasets(workspace: Workspace) -> None:
    own, hosted = session.own_datasets(), app_state().hosted
    if workspace.read_only or not own:
        return
    st.subheader("Your uploads" if hosted else "Kept on this machine", anchor=False)
    for dataset, (id, label) in reversed(list(zip(own, dataset_labels(own).items(), strict=True))):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{label} ({file_size(size_of(dataset.folder))} with its runs)", width="stretch")
            is_open = dataset == workspace.store.dataset
            st.button("Open", f"open {id}", on_click=address.open_data, args=(id,), disabled=is_open)
            _delete_button("Delete", {id: label}, workspace)
    if not hosted:
        samples = sum(size_of(app_state().datasets.sample(name).folder) for name in SAMPLES)
        st.caption(
            f"{file_size(size_of(app_state().datasets.root))} in all, of which the samples' runs take "
            f"{file_size(samples)}."
        )


def _delete_button(
    label: str, labels: dict[str, str], workspace: Workspace, everything: bool = False
) -> None:
    def delete() -> None:
        # Another tab may have added one since this was drawn.
        for dataset in session.own_datasets():
            if everything or dataset.id in labels:
                app_state().delete(dataset)
        st.toast("Deleted, with everything trained on it.")
        if workspace.store.dataset.id in labels:
            address.open_data("sample")

    key = f"{label} {next(iter(labels))}"
    with st.popover(label, icon=":material/delete:", key=f"ask {key}"):
        st.markdown("  \n".join(f"**{plain(each)}**" for each in labels.values()))
        st.caption("This also removes the runs and any shared link. It can't be undone.")
        st.button("Delete for good", key=key, type="primary", on_click=session.callback(delete))
