"""Uploading ratings, and the item files and newer rows that belong to them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.common import address, session
from pages.common.panels.reading import options_form, show_head
from pages.common.state import app_state
from pages.common.text import plain
from recsys.data.reading import Reading, UnclearError, preview, read_catalog
from recsys.data.reading.reader import sheets_of
from recsys.data.wording import counted, distinct, listed, shorten
from recsys.errors import InputError, LimitError, RecsysError
from recsys.service.jobs import disk_problem
from recsys.service.workspace import Workspace
from recsys.storage.dataset import Dataset

# An item file that covers less of the open data set than this may be meant for another.
_SURE_COVERAGE = 0.9


def uploaders(workspace: Workspace) -> None:
    """The upload boxes. A file that is read leaves its box, and a refused one stays to be corrected."""
    store, turns = workspace.store, st.session_state.setdefault("upload_turns", Counter())
    boxes, name = st.columns(2 if store.is_sample else 3), plain(shorten(store.name, 24))
    files = boxes[0].file_uploader(
        "Your ratings, purchases or plays",
        key=f"ratings {turns['ratings']}",
        accept_multiple_files=True,
        help="CSV or other text, Excel, Parquet or JSON; gzip or zip. Files added together are one data set.",
    )
    # A key with the data set's id empties the box when another one opens.
    item_file = boxes[1].file_uploader(
        "Item names (optional)" if store.is_sample else f"Item names for {name}",
        key=f"items {turns['items']} {store.dataset.id}",
        help="Any table with item ids and their names or categories, such as movies.csv. Several add up.",
    )
    newer = (
        []
        if store.is_sample
        else boxes[2].file_uploader(
            f"Add newer rows to {name}",
            key=f"rows {turns['rows']} {store.dataset.id}",
            accept_multiple_files=True,
            help="A later export with the same columns. Overlapping rows count once, and runs train again.",
        )
    )
    if files:
        _add(files, item_file)
    elif newer:
        with (
            st.spinner("Reading…"),
            session.reporting(lambda text: st.error(plain(f"Nothing was added. {text}"))),
        ):
            app_state().add_rows(store.dataset, _by_name(newer))
            _clear_box("rows", *newer)
            st.rerun()
    elif item_file and store.is_sample:
        st.info("Now add the ratings that these names belong to.")
    elif item_file:
        with session.reporting(lambda text: st.error(plain(f"{item_file.name}: {text}"))):
            if _is_meant_for(workspace, item_file):
                _add_item_file(store.dataset, item_file)
                st.rerun()


def added_files(workspace: Workspace) -> None:
    """The open data set's further files, each of which can be removed."""
    dataset = workspace.store.dataset
    kinds = {"Also read": dataset.metadata.later_files, "Item file": dataset.metadata.item_files}
    with st.container(horizontal=True, gap="large"):
        for kind, files in kinds.items():
            for stored, name in files.items():
                with st.container(horizontal=True, vertical_alignment="center", width="content"):
                    st.caption(f"{kind}: **{plain(name)}**", width="content")
                    remove = partial(dataset.remove_file, stored)
                    on_click = session.callback(app_state().read_again, dataset, remove)
                    st.button("Remove", stored, on_click=on_click, type="tertiary", icon=":material/close:")


def _is_meant_for(workspace: Workspace, file: UploadedFile) -> bool:
    """Whether an item file fits the open data set beyond doubt, or the visitor has said that it does."""
    store, ratings = workspace.store, workspace.store.ratings
    catalog = app_state().run_reader(lambda limits: read_catalog(file, ratings, limits=limits))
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
    app_state().read_again(dataset, partial(dataset.add_item_file, file.name, file))
    _clear_box("items", file)


def _by_name(files: list[UploadedFile]) -> dict[str, UploadedFile]:
    return dict(zip(distinct(file.name for file in files), files, strict=True))


def _clear_box(box: str, *files: UploadedFile) -> None:
    st.session_state.upload_turns[box] += 1
    # Streamlit would keep the bytes until the session ends, even after "Delete my data".
    # It has no public way to free them, so a test pins this one.
    context = get_script_run_ctx()
    for file in files:
        if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


@dataclass
class _Attempt:
    """One try at reading the files in the box. `guess` is the reading that has `doubts`, less its rows."""

    files: list[str]
    options: dict[str, Any]
    problem: str = ""
    outcome: str = ""
    head: pd.DataFrame | None = None
    sheets: Sequence[str] = ()
    guess: Reading | None = None
    doubts: Sequence[str] = ()
    confirming: dict[str, Any] = field(default_factory=dict)


def _add(files: list[UploadedFile], item_file: UploadedFile | None) -> None:
    ids, attempt = [file.file_id for file in files], st.session_state.get("attempt")
    fresh = [file for file in files if attempt and attempt.problem and file.file_id not in attempt.files]
    if not attempt or attempt.files != ids:
        attempt = st.session_state.attempt = _Attempt(ids, {})
    if not (attempt.problem or attempt.guess):
        with st.spinner("Reading…"):
            dataset = _try_to_read(attempt, _by_name(files))
            # A file that follows a refused one is meant to replace it, unless the two belong together.
            if not dataset and 0 < len(fresh) < len(files):
                dataset = _try_to_read(_Attempt(ids, {}), _by_name(fresh))
        if dataset:
            session.open_own(dataset)
            address.open_data(dataset.id)
            _clear_box("ratings", *files)
            if item_file:
                with session.reporting(lambda text: session.notices().append(f"{item_file.name}: {text}")):
                    _add_item_file(dataset, item_file)
            st.rerun()

    def retry(options: dict[str, Any]) -> None:
        st.session_state.attempt = _Attempt(ids, options)

    if attempt.guess:
        st.warning(f"**Is this how to read {plain(files[0].name)}?** {plain(' '.join(attempt.doubts))}")
        st.caption(plain(attempt.outcome))
        show_head(attempt.guess.preview, attempt.guess.roles, attempt.options)
        st.button(
            "Yes, read it this way",
            type="primary",
            on_click=retry,
            args=(attempt.options | attempt.confirming,),
        )
    else:
        st.error(plain(f"{listed([file.name for file in files])} could not be loaded. {attempt.problem}"))
    if attempt.head is not None:
        with st.expander(
            "No, tell it how" if attempt.guess else "Tell it how to read the file", expanded=not attempt.guess
        ):
            if not attempt.guess:
                show_head(attempt.head, {}, {})
            key = f"{ids} {attempt.options}"
            options_form(attempt.head, attempt.sheets, attempt.options, attempt.guess, retry, key)


def _try_to_read(attempt: _Attempt, files: dict[str, UploadedFile]) -> Dataset | None:
    """The new data set, or else None with the attempt filled in."""
    state = app_state()
    try:
        return state.add(files, attempt.options, session.own_datasets())
    except UnclearError as unclear:
        guess, ratings = unclear.reading, unclear.reading.ratings
        attempt.outcome = f"That gives {repr(ratings)[1:-1]}."
        attempt.guess = replace(guess, ratings=ratings.take(slice(1)))
        attempt.doubts, attempt.confirming = unclear.doubts, unclear.keywords
        attempt.head, attempt.sheets = guess.preview, guess.sheets
    except (RecsysError, OSError) as error:
        attempt.problem = disk_problem(error) if isinstance(error, OSError) else str(error)
        if isinstance(error, InputError) and not isinstance(error, LimitError):
            known = {name: attempt.options.get(name) for name in ("header", "sheet", "encoding")}
            attempt.head = pd.DataFrame()
            with suppress(RecsysError):
                attempt.sheets = state.run_reader(lambda limits: sheets_of(files, limits=limits))
                attempt.head = state.run_reader(lambda limits: preview(files, **known, limits=limits))
    return None
