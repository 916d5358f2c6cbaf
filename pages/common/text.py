"""Users' text stays text in Markdown."""

import re

_PUNCTUATION = re.compile(r"([\\`*_\[\]<>#|~$:!&{}]|^[-+=]|(?<=\d)[.)](?= |$))")
# Streamlit turns these into links, icons and arrows even when they are escaped. A word joiner splits them.
_STILL_ACTIVE = re.compile(
    r"(:(?=//|[\w+/-]+:)|www(?=\.)|(?<=\w)@(?=\w)|-(?=>|-)|<(?=-|=)|[>~](?==))", re.IGNORECASE
)


def plain(text: object) -> str:
    """Text escaped for whatever Streamlit renders as Markdown: labels, messages and `st.table`."""
    inert = _STILL_ACTIVE.sub("\\1\u2060", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\1", inert)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"
