"""Downloads. A file travels over the visitor's own connection, so it has no address to leak or to expire."""

import json
import secrets
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, Any

import streamlit as st

from pages.common import address, scripts, session
from pages.common.text import plain

_PIECE_BYTES = 8_000_000
# One file is built at a time, so that a rush of downloads can't use up the memory.
_building = threading.Lock()


@dataclass
class _Download:
    name: str
    write: Callable[[IO[bytes]], object]
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    file: IO[bytes] | None = None
    size: int = 0

    def build(self) -> None:
        with _building:
            if not self.file:
                self.write(file := tempfile.TemporaryFile())  # noqa: SIM115 (it outlives this run)
                self.size, self.file = file.seek(0, 2), file

    def piece(self, offset: int) -> bytes:
        assert self.file
        self.file.seek(offset)
        heading = {"id": self.id, "name": self.name, "offset": offset, "size": self.size}
        return json.dumps(heading).encode() + b"\n" + self.file.read(_PIECE_BYTES)


def download(label: str, write: Callable[[IO[bytes]], object], name: str, **more: Any) -> bool:
    """A button whose file is written after the click, and so with whatever was entered just before it."""
    button = label, address.get("data"), address.get("share")
    is_clicked = st.button(
        label, icon=":material/download:", on_click=lambda: st.session_state.update(clicked=button), **more
    )
    if st.session_state.get("clicked") == button and not more.get("disabled"):
        st.session_state.setdefault("downloads", []).append(_Download(name, write))
        del st.session_state.clicked
        st.toast(f"Preparing {plain(name)}…", icon=":material/download:")
    return is_clicked


def deliver() -> None:
    """Send the files that were asked for, from whichever page is open."""
    st.session_state.pop("clicked", None)
    if st.session_state.get("downloads"):
        _send()


@st.fragment
def _send() -> None:
    waiting: list[_Download] = st.session_state.downloads
    id, received = st.session_state.get("delivery", {}).get("received") or ("", 0)
    while waiting:
        first = waiting[0]
        with session.reporting(
            lambda text: st.toast(plain(text), icon=":material/error:", duration="infinite")
        ):
            first.build()
        offset = received if id == first.id else 0
        if first.file and offset < first.size:
            scripts.mount(
                "download", key="delivery", data=first.piece(offset), on_received_change=lambda: None
            )
            return
        waiting.remove(first)
