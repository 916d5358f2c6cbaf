"""The view in the address, so that a reload or a link shows the same. The session holds the true copy."""

import streamlit as st

_MOST_VALUES = 50
_LONGEST = 500
_NAMES = ("data", "share", "model", "beside", "user", "item", "run", "split", "repeats")


def _view() -> dict[str, list[str]]:
    if "view" not in st.session_state:
        given = {name: st.query_params.get_all(name)[:_MOST_VALUES] for name in _NAMES}
        st.session_state.view = {
            name: [value[:_LONGEST] for value in values] for name, values in given.items() if values
        }
    return st.session_state.view


def get(name: str) -> str:
    return _view().get(name, [""])[-1]


def get_all(name: str) -> list[str]:
    return _view().get(name, [])


def update(**values: str | list[str] | None) -> None:
    """Set values of the view. An empty value takes the name out."""
    view = _view()
    for name, value in values.items():
        if value:
            view[name] = [value] if isinstance(value, str) else value
        else:
            view.pop(name, None)
    publish()


def open_data(id: str) -> None:
    """Show another data set. Nothing that was chosen within the last one carries over."""
    update(**dict.fromkeys(_NAMES) | {"data": id})


def everything() -> dict[str, list[str]]:
    return dict(_view())


def publish() -> None:
    """Write the view to the address, which a change of page clears."""
    view = _view()
    if {name: st.query_params.get_all(name) for name in st.query_params} != view:
        st.query_params.from_dict(view)
