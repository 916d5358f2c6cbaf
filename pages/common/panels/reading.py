"""How a file was read, and correcting that."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.common import address, session
from pages.common.state import app_state
from pages.common.text import plain
from recsys.data.reading import Reading
from recsys.data.reading.meaning.options import ROLES, Options
from recsys.data.wording import counted
from recsys.errors import RecsysError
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
    after_swap = Options(swap=metadata.options.get("swap", False)).after_swap
    show_head(reading.preview, {after_swap(role): column for role, column in reading.roles.items()})
    examples = [
        {"What": note.text, "Line": line, "Example": example}
        for note in reading.ratings.notes
        for line, example in zip(note.lines or [None] * len(note.examples), note.examples, strict=False)
    ]
    if examples:
        with st.expander("Examples, with line numbers"):
            st.dataframe(pd.DataFrame(examples).astype({"Line": "Int64"}), hide_index=True, placeholder="")

    def read_again(options: dict[str, Any]) -> None:
        app_state().read_again(dataset, partial(dataset.read_again, options, app_state().limits))
        address.open_data(dataset.id)

    with st.expander("Change how it is read"):
        options_form(reading.preview, metadata.options, reading, read_again, key=metadata.reading)


def show_head(head: pd.DataFrame, roles: dict[str, str]) -> None:
    marked = {column: f"{role.removesuffix('_id').upper()} · {column}" for role, column in roles.items()}
    st.dataframe(head.iloc[:5, :_SHOWN_COLUMNS].rename(columns=marked), hide_index=True, placeholder="")


def options_form(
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
            with session.reporting(lambda text: st.error(plain(f"Nothing was changed. {text}"))):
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
