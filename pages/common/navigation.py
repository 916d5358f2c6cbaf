"""The links between the pages. Streamlit's own would drop the view from the address."""

from collections.abc import Mapping, Sequence

import streamlit as st

from pages.common import address

_STYLE = """<style>
@media (min-width: 761px) {
  div:has(> .st-key-navigation) { position: fixed; top: 1.3rem; left: 9.5rem; width: auto; z-index: 999991 }
}
@media (max-width: 760px) {
  .st-key-navigation a { padding: 0 0.2rem }
  .st-key-navigation a > span:first-child { display: none }
}
</style>"""


def navigate(pages: Sequence[st.Page], unlisted: st.Page, icons: Mapping[str, str]) -> None:
    """Run the current page under the links. A page's own icon would be fetched from another site."""
    current = st.navigation([*pages, unlisted], position="hidden")
    address.follow_history()
    st.html(_STYLE)
    bar = st.container(key="navigation").empty()

    def draw() -> None:
        with bar.container(horizontal=True, gap="xsmall", wrap=False):
            for page in pages:
                st.page_link(page, icon=icons[page.title], query_params=address.everything())

    draw()
    before = address.everything()
    current.run()
    if address.everything() != before:
        draw()
