"""Users' text stays text, in Markdown and in charts."""

import html
import re

_PUNCTUATION = re.compile(r"([\\`*_\[\]<>#|~$:!&{}]|^[-+=]|(?<=\d)[.)](?= |$))")
# Streamlit turns these into links, icons and arrows even when they are escaped. A word joiner splits them.
_STILL_ACTIVE = re.compile(
    r"(:(?=//|[\w+/-]+:)|www(?=\.)|(?<=\w)@(?=\w)|-(?=>|-)|<(?=-|=)|[>~](?==))", re.IGNORECASE
)


def plain(text: object) -> str:
    """For anything that Streamlit renders as Markdown: labels, messages and `st.table`."""
    inert = _STILL_ACTIVE.sub("\\1\u2060", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\1", inert)


def chart_text(text: object, length: int = 70) -> str:
    """For Plotly, which renders some HTML, and formulas between dollar signs."""
    return html.escape(shortened(str(text), length), quote=False).replace("$", "&#36;")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"
