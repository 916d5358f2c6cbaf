"""The rules of a list. They are part of the view, so they are read from the address."""

from typing import Any

import streamlit as st

from pages.common import address, session
from pages.common.state import app_state
from pages.common.text import plain
from pages.common.widgets import number_in_address, showing
from recsys.data.reading.id_lists import IdList, read_id_list
from recsys.data.wording import counted, shorten
from recsys.errors import RecsysError
from recsys.recommending.recommender import Recommender
from recsys.service.workspace import Workspace

_DEFAULT_LENGTH = 10
_MOST_CATEGORIES = 1000
_LONGEST_IN_ADDRESS = 200
_ID_LISTS = {"allow": "Only these item IDs, such as what is in stock", "block": "Never these item IDs"}


def rules_button() -> None:
    """It unfolds the controls in the page. A popover would drop a paste when it closes."""
    is_open = st.session_state.get("rules_open", False)
    st.button(
        "Rules",
        icon=":material/expand_less:" if is_open else ":material/tune:",
        key="rules",
        on_click=lambda: st.session_state.update(rules_open=not is_open),
    )


def list_rules(workspace: Workspace, fitted: Recommender) -> dict[str, Any]:
    """Show the rules, and return `n` and the keywords of `Rules`."""
    known, texts = (
        fitted.ratings.catalog.category_names,
        {name: _pasted(workspace, name) for name in _ID_LISTS},
    )
    if lost := [name for name in address.get_all("category") if name not in known]:
        workspace.notices.append(f"The data has no category “{shorten(lost[0])}”, so that rule is dropped.")
        address.update(category=[name for name in address.get_all("category") if name in known])
    id_lists = {name: _id_list(workspace, fitted, text) for name, text in texts.items() if text.strip()}
    rules = {
        "n": address.number("n", _DEFAULT_LENGTH, 1, app_state().quota.list_length),
        "categories": address.get_all("category"),
        "niche": address.number("niche", 0.0, -1, 1),
        "repeats": {"yes": True, "no": False}.get(address.get("owned"), fitted.repeats),
        "order": address.option("order", ("default", "rating")),
        **{name: listed.found for name, listed in id_lists.items()},
    }
    with st.container():
        if st.session_state.get("rules_open"):
            with st.container(border=True):
                _controls(fitted, rules)
                for column, name in zip(st.columns(2), _ID_LISTS, strict=True):
                    with column:
                        _paste_box(workspace, name, texts[name], id_lists.get(name))
        elif said := _in_words(rules_for(fitted, rules), id_lists, fitted.repeats):
            st.caption(plain(f"Rules: {'; '.join(said)}."))
    return rules


def rules_for(fitted: Recommender, rules: dict[str, Any]) -> dict[str, Any]:
    return rules if fitted.scorer.ranks_by_rating() else rules | {"order": "default"}


def _controls(fitted: Recommender, rules: dict[str, Any]) -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    length = number_in_address("n", rules["n"], _DEFAULT_LENGTH)
    row.number_input("Items in a list", 1, int(app_state().quota.list_length), width=130, **length)
    if largest := fitted.ratings.catalog.category_names[:_MOST_CATEGORIES]:
        row.multiselect(
            "Only these categories",
            dict.fromkeys([*largest, *rules["categories"]]),
            max_selections=address.MOST_VALUES,
            width=300,
            **showing("category", rules["categories"], lambda names: address.update(category=names)),
        )
    help, niche = (
        "Left favours well-known items, and right little-known ones.",
        number_in_address("niche", rules["niche"], 0),
    )
    row.slider("Familiar ↔ niche", -1.0, 1.0, step=0.1, help=help, width=220, **niche)
    with row.container(gap=None, width="content"):
        st.toggle(
            "Allow items the user already has",
            help="For shops, where people buy again.",
            **showing("owned", rules["repeats"], lambda on: address.update(owned="yes" if on else "no")),
        )
        if fitted.scorer.ranks_by_rating():
            st.toggle(
                "Order by predicted rating alone",
                help="Popularity counts too by default, since the top predictions are often obscure items.",
                **showing(
                    "order", rules["order"] == "rating", lambda on: address.update(order="rating" * on)
                ),
            )


def _paste_box(workspace: Workspace, name: str, text: str, listed: IdList | None) -> None:
    def keep(text: str) -> None:
        stored = ""
        with session.reporting():
            if len(text) > _LONGEST_IN_ADDRESS:
                is_owner = not (workspace.read_only or app_state().is_public(workspace.store.dataset.id))
                text, stored = "", workspace.store.dataset.id_lists(is_owner).add(text)
            address.update(**{name: text, f"{name}_list": stored})

    st.text_area(_ID_LISTS[name], height=68, max_chars=2_000_000, **showing(name, text, keep))
    # Always one line, so that nothing moves under a click that follows the paste.
    hint = "Paste IDs, with commas or on lines of their own."
    st.caption(
        plain(f"{counted(len(listed.found), 'item')}{_unknown(listed)}." if listed else hint), wrap=False
    )


def _pasted(workspace: Workspace, name: str) -> str:
    if not (stored := address.get(f"{name}_list")):
        return address.get(name)
    for by_owner in (True, False):
        if text := workspace.store.dataset.id_lists(by_owner).find(stored):
            return text
    st.button(f"Go on without the {name} list", on_click=lambda: address.update(**{f"{name}_list": None}))
    raise RecsysError(
        f"The {name} list of this link is no longer stored. Go on without it, and paste it again."
    )


def _id_list(workspace: Workspace, fitted: Recommender, text: str) -> IdList:
    items = fitted.ratings.items
    return workspace.store.cached(
        ("ids", text, len(items)),
        lambda: read_id_list(text.encode(), items, pasted=True),
        lambda _: 10 * len(text),
    )


def _unknown(listed: IdList) -> str:
    if not listed.unknown:
        return ""
    names = ", ".join(shorten(id, 20) for id in listed.unknown[:5])
    return f" (no item matches {names}{f' and {more:,} more' if (more := len(listed.unknown[5:])) else ''})"


def _in_words(rules: dict[str, Any], id_lists: dict[str, IdList], usual_repeats: bool) -> list[str]:
    said = {
        f"only {', '.join(rules['categories'])}": rules["categories"],
        "niche items favoured" if rules["niche"] > 0 else "familiar items favoured": rules["niche"],
        "repeats allowed" if rules["repeats"] else "no repeats": rules["repeats"] != usual_repeats,
        "by predicted rating": rules["order"] == "rating",
    }
    return [text for text, applies in said.items() if applies] + [
        f"{counted(len(listed.found), 'item')} {name}ed{_unknown(listed)}"
        for name, listed in id_lists.items()
    ]
