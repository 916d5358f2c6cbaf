"""How a file was read, and correcting that."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

import pandas as pd
import streamlit as st

from pages.common import address, session
from pages.common.state import app_state
from pages.common.text import plain
from recsys.data.reading import Reading
from recsys.data.reading.formats.sources import ENCODINGS
from recsys.data.reading.meaning.options import ROLES, Options
from recsys.data.wording import counted
from recsys.errors import RecsysError
from recsys.service.workspace import Workspace

_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "kind": (
        "The values are",
        {"ratings": "Ratings on a scale", "interactions": "Purchases, plays or clicks"},
    ),
    "layout": (
        "Layout",
        {
            "long": "A row for each rating",
            "matrix": "A matrix",
            "baskets": "A basket on each line",
            "sequences": "A user, then their items",
        },
    ),
    "swap": ("Swap users and items", {False: "No", True: "Yes"}),
    "header": ("The first row is", {True: "Column names", False: "Data"}),
    "day_first": ("Dates are", {True: "Day first", False: "Month first"}),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "encoding": ("Encoding", ENCODINGS),
}
_SHOWN_COLUMNS = 40

Apply: TypeAlias = Callable[[dict[str, Any]], object]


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
    show_head(reading.preview, reading.roles, metadata.options)
    examples = [
        {"What": note.text, "Line": line, "Example": example}
        for note in reading.ratings.notes
        for line, example in zip(note.lines or [None] * len(note.examples), note.examples, strict=False)
    ]
    if examples:
        with st.expander("Examples, with line numbers"):
            st.dataframe(pd.DataFrame(examples).astype({"Line": "Int64"}), hide_index=True, placeholder="")

    def read_again(options: dict[str, Any]) -> None:
        app_state().read_again(dataset, partial(dataset.read_again, options))
        address.open_data(dataset.id)

    if reading.event_types is not None:
        _weights_form(reading.event_types, metadata.options, read_again, metadata.reading)
    with st.expander("Change how it is read"):
        options_form(reading.preview, reading.sheets, metadata.options, reading, read_again, metadata.reading)


def _weights_form(types: pd.DataFrame, options: dict[str, Any], apply: Apply, key: str) -> None:
    with st.form(f"weights {key}", width=620):
        st.markdown("**What each type of event counts for**")
        weight = st.column_config.NumberColumn(
            "Weight", min_value=-1e6, max_value=1e6, required=True, format="%g"
        )
        titles: dict[str, Any] = {"event": "Event", "rows": "Rows", "weight": weight, "effect": "Effect"}
        edited: Any = st.data_editor(
            types, hide_index=True, column_config=titles, disabled=["event", "rows", "effect"]
        )
        st.caption(
            "0 ignores a type. Below 0, a removal or refund takes back, and any other type is a dislike."
        )
        if st.form_submit_button("Use these weights"):
            with _applying():
                apply(
                    options | {"weights": dict(zip(edited["event"], edited["weight"].tolist(), strict=True))}
                )


@contextmanager
def _applying() -> Iterator[None]:
    """Show a refusal right here, beside the button that was pressed."""
    with session.reporting(lambda text: st.error(plain(f"Nothing was changed. {text}"))):
        yield
        st.rerun()


def show_head(head: pd.DataFrame, roles: dict[str, str], options: dict[str, Any]) -> None:
    after_swap = Options(swap=options.get("swap")).after_swap
    marked = {
        column: f"{after_swap(role).removesuffix('_id').upper()} · {column}" for role, column in roles.items()
    }
    # The columns in use come first, so that they are in view.
    shown = head[sorted(head.columns, key=lambda name: name not in marked)] if len(roles) > 1 else head
    if len(head):
        st.dataframe(shown.iloc[:5, :_SHOWN_COLUMNS].rename(columns=marked), hide_index=True, placeholder="")


def options_form(
    head: pd.DataFrame,
    sheets: Sequence[str],
    options: dict[str, Any],
    reading: Reading | None,
    apply: Apply,
    key: str,
) -> None:
    """The form of reading options. Whatever is left on Guess is guessed again."""
    guessed: dict[str, Any] = {}
    if reading:
        guessed = {
            **reading.roles,
            "kind": reading.ratings.kind,
            "layout": reading.layout,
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
    chosen: dict[str, Any] = {}
    with st.form(f"options {key}", border=False):
        if sheets:
            given = [options["sheet"]] if isinstance(options.get("sheet"), str) else options.get("sheet", [])
            guess = f"Guess: {', '.join(reading.used)}" if reading else "Guess"
            named = dict.fromkeys([*sheets, *given])
            chosen["sheet"] = st.multiselect("Sheets or files", named, given, placeholder=guess) or None
        with st.container(horizontal=True):
            for name, (label, names) in selects.items():
                found = names.get(guessed.get(name)) if name not in options else None
                names = {None: f"Guess: {found}" if found else "Guess", **names}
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
            guest, help = (
                options.get("guest"),
                "The one user ID that all guests share. Type “none” if there is none.",
            )
            shown = "" if guest is None else "none" if guest is False else str(guest)
            guest = st.text_input("Guests' ID", shown, 200, placeholder="Guess", help=help, width=175).strip()
            chosen["guest"] = False if guest.lower() == "none" else guest or None
        if st.form_submit_button("Read it this way", type="primary"):
            with _applying():
                chosen["missing"] = _marker(typed)
                chosen["weights"] = (
                    options.get("weights") if chosen["event"] == options.get("event") else None
                )
                apply({name: value for name, value in chosen.items() if value is not None})


def _marker(typed: str) -> float | bool | None:
    if (text := typed.strip().lower()) in ("", "none"):
        return False if text else None
    try:
        return float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        raise RecsysError("The marker must be a number, such as 0 or 99, or “none”.") from None
