"""What the lists are for, on data in which people take the same items again."""

import streamlit as st

from pages.common import address, session
from pages.common.widgets import choice
from recsys.service.workspace import Workspace

_ANSWERS = {"no": "New items only", "yes": "Repeats too"}


def purpose_picker(workspace: Workspace) -> None:
    """The answer, at the top of every page, where it can be changed."""
    if (repeats := workspace.plan.repeats) is None or not (repeats or workspace.has_common_repeats):
        return
    choice(
        "The lists hold",
        _ANSWERS,
        "yes" if repeats else "no",
        lambda answer: session.callback(_answer, workspace, answer == "yes")(),
        label_visibility="collapsed",
        disabled=workspace.read_only,
        width=160,
    )


def purpose_question(workspace: Workspace) -> None:
    if workspace.plan.repeats is not None or workspace.read_only or not workspace.has_common_repeats:
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**What are the lists for?** Here {workspace.store.ratings.repeat_share:.0%} of what people "
            "take is something they had before. Until you choose, lists hold only new items.",
            width="stretch",
        )
        for label, repeats, help in (
            ("Finding new items", False, "Lists leave out what a user has had, and only new items are hits."),
            (
                "The next order, repeats too",
                True,
                "Lists may hold what a user has had, and repeats are hits.",
            ),
        ):
            st.button(label, help=help, on_click=session.callback(_answer, workspace, repeats))


def _answer(workspace: Workspace, repeats: bool) -> None:
    workspace.set_repeats(repeats)
    address.update(owned=None)  # the rule follows the answer
