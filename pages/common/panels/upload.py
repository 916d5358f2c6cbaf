"""Uploading, and correcting how a file is read."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.common import address, session
from pages.common.state import app_state
from pages.common.text import plain
from recsys.data.reading import Reading, preview
from recsys.data.reading.meaning.options import ROLES
from recsys.data.wording import counted
from recsys.errors import LimitError, RecsysError
from recsys.service.workspace import Workspace

_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "kind": (
        "The values are",
        {"ratings": "Ratings on a scale", "interactions": "Purchases, plays or clicks"},
    ),
    "layout": ("Layout", {"long": "A row for each rating", "matrix": "A matrix"}),
    "header": ("The first row is", {True: "Column names", False: "Data"}),
    "day_first": ("Dates are", {True: "Day first", False: "Month first"}),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
}
_SHOWN_COLUMNS = 40


def uploaders(workspace: Workspace) -> None:
    """The upload boxes. A file that is read leaves its box, and a refused one stays to be corrected."""
    turns = st.session_state.setdefault("upload_turns", {"ratings": 0, "names": 0})
    left, right = st.columns(2)
    formats = (
        "CSV or other text, Excel, Parquet or JSON; gzip or zip. A row for each rating or purchase, or "
        "a matrix."
    )
    file = left.file_uploader(
        "Your ratings, purchases or plays", key=f"ratings {turns['ratings']}", help=formats
    )
    hint = "Any table with the item ids and their names or categories, such as movies.csv."
    names = right.file_uploader("Item names (optional)", key=f"names {turns['names']}", help=hint)
    if file:
        _add(file)
    elif names and workspace.store.is_sample:
        st.info("Now add the ratings that these names belong to.")
    elif names:
        with session.reporting(lambda text: st.error(plain(f"{names.name}: {text}"))):
            app_state().run_reader(
                lambda: workspace.store.dataset.add_names(names.name, names, app_state().limits), names.size
            )
            _clear_box("names", names)
            st.rerun()


def _clear_box(box: str, file: Any) -> None:
    st.session_state.upload_turns[box] += 1
    # Streamlit would keep the bytes until the session ends, even after "Delete my data".
    # It has no public way to free them, so a test pins this one.
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def _add(file: Any) -> None:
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
            _clear_box("ratings", file)
            address.open_data(dataset.id)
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
            _show_head(head, {})
            _options_form(head, attempt["options"], None, retry, key=file.file_id)


def account(reading: Reading) -> str:
    unit = "cell" if reading.layout == "matrix" else "row"
    return (
        f"{counted(reading.rows_in_file, unit)} in the file = {reading.kept:,} kept + {reading.merged:,} "
        "merged + "
        f"{reading.left_out:,} left out."
    )


def how_it_was_read(workspace: Workspace) -> None:
    dataset = workspace.store.dataset
    reading, metadata = app_state().reading(dataset), dataset.metadata
    st.subheader("How the file was read", anchor=False)
    st.markdown("\n".join(f"- {plain(note.text)}" for note in reading.ratings.notes))
    # The rows below may hold columns that were never used, which a link should not give away.
    if workspace.read_only:
        return
    _show_head(reading.preview, reading.roles)
    examples = [
        {"What": note.text, "Line": line, "Example": example}
        for note in reading.ratings.notes
        for line, example in zip(note.lines or [None] * len(note.examples), note.examples, strict=False)
    ]
    if examples:
        with st.expander("Examples, with line numbers"):
            st.dataframe(pd.DataFrame(examples).astype({"Line": "Int64"}), hide_index=True, placeholder="")

    def read_again(options: dict[str, Any]) -> None:
        with session.reporting(lambda text: workspace.notices.append(f"Nothing was changed. {text}")):
            app_state().run_reader(
                lambda: dataset.read_again(options, app_state().limits), dataset.upload.stat().st_size
            )
            address.open_data(dataset.id)

    with st.expander("Change how it is read"):
        _options_form(reading.preview, metadata.options, reading, read_again, key=metadata.reading)


def _show_head(head: pd.DataFrame, roles: dict[str, str]) -> None:
    marked = {column: f"{role.removesuffix('_id').upper()} · {column}" for role, column in roles.items()}
    st.dataframe(head.iloc[:5, :_SHOWN_COLUMNS].rename(columns=marked), hide_index=True, placeholder="")


def _options_form(
    head: pd.DataFrame,
    options: dict[str, Any],
    reading: Reading | None,
    apply: Callable[[dict[str, Any]], object],
    key: str,
) -> None:
    """The form of reading options. Whatever is left on Guess is guessed again."""
    guessed: dict[str, Any] = {}
    if reading:
        guessed = {
            **reading.roles,
            "kind": reading.ratings.kind,
            "layout": reading.layout,
            "sheet": reading.sheet,
        }
    columns = {name: name for name in head.columns[:500]}
    selects: dict[str, tuple[str, dict[Any, str]]] = {
        role: (
            f"{role.removesuffix('_id').title()} column",
            columns if role in ("user", "item") else {False: "None", **columns},
        )
        for role in ROLES
    }
    selects |= _CHOICES
    if reading and reading.sheets:
        selects["sheet"] = "Sheet or file", {name: name for name in reading.sheets}
    chosen: dict[str, Any] = {}
    with st.form(f"options {key}", border=False):
        with st.container(horizontal=True):
            for name, (label, names) in selects.items():
                guess = names.get(guessed.get(name)) if name not in options else None
                names = {None: f"Guess: {guess}" if guess else "Guess", **names}
                index = list(names).index(options.get(name)) if options.get(name) in names else 0
                chosen[name] = st.selectbox(label, list(names), index, names.__getitem__, width=175)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            marker = options.get("missing")
            found = f"Guess: {reading.missing:g}" if reading and reading.missing is not None else "Guess"
            shown = "" if marker is None else "none" if marker is False else f"{marker:g}"
            help = (
                "The number that stands for a missing rating, such as 0 or 99. Type “none” if every number "
                "is real."
            )
            typed = st.text_input("“No rating” marker", shown, 20, placeholder=found, help=help, width=175)
            for side in ("user", "item"):
                name, help = f"min_{side}_ratings", f"Leave out each {side} with fewer rows than this."
                least = st.number_input(
                    f"Minimum per {side}", 1, 10**6, options.get(name, 1), help=help, width=175
                )
                chosen[name] = least if least > 1 else None
            chosen["swap"] = st.toggle("Swap users and items", options.get("swap", False)) or None
        if st.form_submit_button("Read it this way", type="primary"):
            with session.reporting():
                chosen["missing"] = _marker(typed)
                apply({name: value for name, value in chosen.items() if value is not None})
            st.rerun()


def _marker(typed: str) -> float | bool | None:
    if (text := typed.strip().lower()) in ("", "none"):
        return False if text else None
    try:
        return float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        raise RecsysError("The marker must be a number, such as 0 or 99, or “none”.") from None
