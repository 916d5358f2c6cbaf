"""The view in the address, so that a reload, a link or Back shows the same.

The session holds the true copy, because on a slow line a click is sent with an address that is out of date.
"""

from collections.abc import Callable, Collection
from typing import TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

Number = TypeVar("Number", int, float)

MOST_VALUES = 100
_LONGEST = 500
# Who the visitor is. A link for others never holds these.
_IDENTITY = ("workspace", "visitor")
PLAN = ("run", "split", "repeats", "hidden")
VIEW = (
    *("model", "beside", "user", "item", "for", "rated", "format", "hit", "folds"),
    *("n", "category", "niche", "owned", "order", "allow", "allow_list", "block", "block_list"),
    *("show", "layout", "colour", "zoom", "factor"),
)
_NAMES = (*_IDENTITY, "data", "share", *PLAN, *VIEW)


def _given() -> dict[str, list[str]]:
    given = {name: st.query_params.get_all(name)[:MOST_VALUES] for name in _NAMES}
    return {name: [value[:_LONGEST] for value in values] for name, values in given.items() if values}


def _view() -> dict[str, list[str]]:
    if "view" not in st.session_state:
        st.session_state.view = st.session_state.published = _given()
    return st.session_state.view


def follow_history() -> None:
    """After Back or Forward, take the view from the address. The visitor stays who they are."""
    # Streamlit has no public way to tell Back from a click, so a browser test pins this one.
    if (context := get_script_run_ctx()) and context.is_history_navigation:
        st.session_state.view = _given() | only(_IDENTITY)


def get(name: str) -> str:
    return _view().get(name, [""])[-1]


def get_all(name: str) -> list[str]:
    return _view().get(name, [])


def option(name: str, options: Collection[str]) -> str:
    """The value if it is one of the options, and else the first of them."""
    return get(name) if get(name) in options else next(iter(options))


def number(name: str, default: Number, low: float, high: float) -> Number:
    """The value if it is a number within the bounds, and else the default."""
    try:
        value = type(default)(get(name))
    except ValueError:
        return default
    return value if low <= value <= high else default


def update(**values: str | list[str] | None) -> None:
    """Set values of the view. An empty value takes the name out."""
    view = _view() | {name: [value] if isinstance(value, str) else value for name, value in values.items()}
    st.session_state.view = {name: view[name] for name in _NAMES if view.get(name) not in (None, [], [""])}


def setter(name: str) -> Callable[[str], None]:
    """A callback that sets one value. A page's own lambda would keep all the page's data in memory."""
    return lambda value: update(**{name: value})


def open_data(id: str) -> None:
    """Show another data set. Nothing of the last one's view carries over, and a sample gets its runs back."""
    plans = st.session_state.setdefault("plans", {})
    plans[get("data") or "sample"] = only(PLAN)
    update(**dict.fromkeys(("share", *PLAN, *VIEW)) | plans.get(id, {}) | {"data": id})


def only(names: Collection[str]) -> dict[str, list[str]]:
    return {name: values for name, values in _view().items() if name in names}


def everything() -> dict[str, list[str]]:
    return _view()


def publish() -> None:
    """Write the view to the address. Each change is one step of the browser's history."""
    view = _view()
    if (
        not view
        == st.session_state.published
        == {name: st.query_params.get_all(name) for name in st.query_params}
    ):
        st.query_params.from_dict(view)
        st.session_state.published = view
