"""Links to the present view."""

from urllib.parse import urlencode, urlsplit

import streamlit as st

from pages.common import address, session
from pages.common.state import app_state
from pages.common.widgets import copyable
from recsys.service.workspace import Workspace


def share_button(workspace: Workspace, page: str) -> None:
    if workspace.read_only:
        return
    store, dataset = app_state().datasets, workspace.store.dataset
    with st.popover("Share", icon=":material/link:"):
        if workspace.store.is_sample:
            st.caption("This link opens the same view of the sample, for anyone, and none of your uploads.")
            _show_link(page, {"data": dataset.id, **workspace.plan.to_record(complete=False)})
        elif token := dataset.metadata.share:
            st.caption("Anyone with this link can see this data and its runs, and change nothing.")
            _show_link(page, {"share": token})
            st.button("Revoke the link", on_click=session.callback(store.revoke, dataset))
        else:
            st.caption(
                "The address in your browser gives full control of your data. To show it to others, "
                "make a link."
            )
            st.button(
                "Make a read-only link",
                type="primary",
                on_click=session.callback(store.share, dataset),
            )
        if not app_state().hosted:
            st.caption(
                "The app runs on this machine only, and so does its link. For others, download the report."
            )


def _show_link(page: str, access: dict[str, object]) -> None:
    """Show the link. It names the page's default choices too, so that it keeps showing the same."""
    view = address.only(address.VIEW) | st.session_state.on_screen
    base = urlsplit(st.context.url or "")._replace(query="", fragment="").geturl()
    root = base.removesuffix("/").removesuffix(f"/{page}")
    link = f"{root}/{page}?{urlencode(access | view, doseq=True, safe=',')}"
    copyable(link, "Copy the link", language=None, width=420)
