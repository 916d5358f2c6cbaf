"""Uploading ratings, and the item files that belong to them."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.common import address, session
from pages.common.panels.reading import options_form, show_head
from pages.common.state import app_state
from pages.common.text import plain
from recsys.data.reading import preview, read_catalog
from recsys.data.wording import counted, shorten
from recsys.errors import LimitError
from recsys.service.workspace import Workspace
from recsys.storage.dataset import Dataset

# An item file that covers less of the open data set than this may be meant for another.
_SURE_COVERAGE = 0.9


def uploaders(workspace: Workspace) -> None:
    """The upload boxes. A file that is read leaves its box, and a refused one stays to be corrected."""
    store, turns = workspace.store, st.session_state.setdefault("upload_turns", {"ratings": 0, "items": 0})
    left, right = st.columns(2)
    formats = (
        "CSV or other text, Excel, Parquet or JSON; gzip or zip. A row for each rating or purchase, or "
        "a matrix."
    )
    file = left.file_uploader(
        "Your ratings, purchases or plays", key=f"ratings {turns['ratings']}", help=formats
    )
    item_file = right.file_uploader(
        "Item names (optional)"
        if store.is_sample
        else f"Item names for {plain(shorten(store.name))} (optional)",
        key=f"items {turns['items']} {store.dataset.id}",  # so it is emptied when another data set opens
        help="Any table with item ids and their names or categories, such as movies.csv. Several add up.",
    )
    if file:
        _add(file, item_file)
    elif item_file and store.is_sample:
        st.info("Now add the ratings that these names belong to.")
    elif item_file:
        with session.reporting(lambda text: st.error(plain(f"{item_file.name}: {text}"))):
            if _is_meant_for(workspace, item_file):
                _add_item_file(store.dataset, item_file)
                st.rerun()


def item_files(workspace: Workspace) -> None:
    """The open data set's item files, each of which can be removed."""
    dataset = workspace.store.dataset
    for stored, name in dataset.metadata.item_files.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Item file: **{plain(name)}**", width="content")
            remove = partial(dataset.remove_item_file, stored, app_state().limits)
            on_click = session.callback(app_state().read_again, dataset, remove)
            st.button("Remove", stored, on_click=on_click, type="tertiary", icon=":material/close:")


def _is_meant_for(workspace: Workspace, file: UploadedFile) -> bool:
    """Whether an item file fits the open data set beyond doubt, or the visitor has said that it does."""
    store, ratings = workspace.store, workspace.store.ratings
    catalog = app_state().run_reader(
        lambda: read_catalog(file, ratings, limits=app_state().limits), file.size
    )
    renamed = catalog.renames(ratings.catalog)
    if not renamed and len(catalog) >= _SURE_COVERAGE * len(ratings.items):
        return True
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        renames = f", and would rename {counted(renamed, 'item')}" if renamed else ""
        st.markdown(
            plain(
                f"{file.name} describes {len(catalog):,} of the {len(ratings.items):,} items of {store.name}"
                f"{renames}. If it belongs to other ratings, upload them now."
            ),
            width="stretch",
        )
        return st.button(f"Add it to {plain(shorten(store.name))}", type="primary")


def _add_item_file(dataset: Dataset, file: UploadedFile) -> None:
    app_state().read_again(
        dataset, partial(dataset.add_item_file, file.name, file, app_state().limits), file.size
    )
    _clear_box("items", file)


def _clear_box(box: str, file: UploadedFile) -> None:
    st.session_state.upload_turns[box] += 1
    # Streamlit would keep the bytes until the session ends, even after "Delete my data".
    # It has no public way to free them, so a test pins this one.
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def _add(file: UploadedFile, item_file: UploadedFile | None) -> None:
    attempt = st.session_state.get("attempt", {})
    if attempt.get("file") != file.file_id:
        attempt = st.session_state.attempt = {"file": file.file_id, "options": {}}
    if "problem" not in attempt:
        with st.spinner("Reading the file…"), session.reporting(lambda text: attempt.update(problem=text)):
            try:
                dataset = app_state().add(file.name, file, attempt["options"], session.own_datasets())
            except LimitError:
                attempt["head"] = None
                raise
            session.open_own(dataset)
            address.open_data(dataset.id)
            _clear_box("ratings", file)
            if item_file:
                with session.reporting(lambda text: session.notices().append(f"{item_file.name}: {text}")):
                    _add_item_file(dataset, item_file)
            st.rerun()
    st.error(plain(f"{file.name} was not loaded. {attempt['problem']}"))
    if "head" not in attempt:
        attempt["head"] = None
        with session.reporting(lambda _: None):
            known = {name: value for name, value in attempt["options"].items() if name in ("header", "sheet")}
            attempt["head"] = app_state().run_reader(
                lambda: preview(file, **known, limits=app_state().limits), file.size
            )
    if (head := attempt["head"]) is not None:

        def retry(options: dict[str, Any]) -> None:
            st.session_state.attempt = {"file": file.file_id, "options": options}

        with st.expander("Tell it how to read the file", expanded=True):
            show_head(head, {})
            options_form(head, attempt["options"], None, retry, key=file.file_id)
