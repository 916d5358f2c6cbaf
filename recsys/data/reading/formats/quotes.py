"""Stray quotes in delimited text. To a parser they open a cell, which swallows the rows after it."""

import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def with_sound_quotes(text: bytes, separator: bytes) -> bytes:
    """The text with each cell that starts with a quote written as the CSV standard has it."""
    parts = {b"ends": separator + rb"\n", b"pad": b"" if separator == b" " else b" *"}
    parts[b"sound"] = rb'(?:"(?:[^"\n]|"")*"|%(pad)s(?:[^" %(ends)s][^%(ends)s]*)?)' % parts
    if _matches(text, rb"^%(sound)s(?:[%(ends)s]%(sound)s)*$" % parts):
        return text
    sound_cells = re.compile(rb"(?:%(sound)s[%(ends)s])*+" % parts)
    quoted_cell = re.compile(
        rb"(?<![^%(ends)s])%(pad)s"
        rb'(?:"(?P<doubled>(?:[^"]++|"")*+)"|"(?P<escaped>(?:[^"\\\n]++|\\.)*+)"|"[^%(ends)s]*)'
        rb"%(pad)s(?![^%(ends)s])" % parts
    )
    repaired, done = io.BytesIO(), 0
    while (run := sound_cells.match(text, done)) and (found := quoted_cell.search(text, run.end())):
        start, end = found.span()
        if found["escaped"] is not None:
            inside = found["escaped"].replace(b'\\"', b'""')
        elif (inside := found["doubled"]) is None or _spans_whole_rows(text, start, end, separator):
            literal = re.split(rb"[%(ends)s]" % parts, found[0], maxsplit=1)[0]
            inside, end = literal.replace(b'"', b'""'), start + len(literal)
        repaired.write(b'%s"%s"' % (text[done:start], inside))
        done = end
    repaired.write(text[done:])
    return repaired.getvalue()


def _matches(text: bytes, pattern: bytes) -> bool:
    """Arrow's engine gets through a large file several times as fast as `re`."""
    buffers = [None, pa.py_buffer(np.array([0, len(text)])), pa.py_buffer(text)]
    return pc.match_substring_regex(pa.Array.from_buffers(pa.large_binary(), 1, buffers), pattern)[0].as_py()


def _spans_whole_rows(text: bytes, start: int, end: int, separator: bytes) -> bool:
    """Whether each line of a quoted stretch is as wide as the line above: two stray quotes, not one cell."""
    if text.find(b"\n", start, end) < 0:
        return False
    line_above = text.rfind(b"\n", 0, max(text.rfind(b"\n", 0, start), 0)) + 1
    line_end = text.find(b"\n", end)
    lines = text[line_above : line_end if line_end >= 0 else None].split(b"\n")
    return len({line.count(separator) for line in lines if line}) == 1 and separator in text[start:end]
