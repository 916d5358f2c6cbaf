"""What the text of one cell is: a blank, a number or a date."""

import re
import unicodedata

NO_VALUE = frozenset(
    {"", "\\n", *"-–—?.", "--", "??", "???", "na", "n/a", "nan", "nat", "null", "none", "<na>"}
)
SPREADSHEET_ERROR = r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)"

_NUMBER = re.compile(r"[-+−]?(\d+|\d{1,3}([., '\u00a0\u202f]\d{3})+|(?=[.,]\d))([.,]\d*)?([eE][-+]?\d+)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"""(\w{{3,9}},?\ )?(\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日? | \d\d?[-/.]\d\d?[-/.](\d{{4}}|\d\d)
    | \d\d?(st|nd|rd|th)?[-\ ]{_MONTH},?[-\ ]\d{{2,4}} | {_MONTH}\ +\d\d?(st|nd|rd|th)?,?\ [\d:]{{4,}}
    | \d\d\ \d\d?,\ \d{{4}})([T,\ ].*)?""",
    re.IGNORECASE | re.VERBOSE,
)
# A number with what people type beside it: "$4", "(6)", "6-", "4/5", "4 stars", "5 - loved it".
_DRESSED = re.compile(
    r"(?P<before>[-+(]?) ?[$€£¥]?(?P<digits>[.,]?\d(?:[\d.,]|[ ']\d{3})*(?:[eE][-+]?\d+)?)"
    r"(?P<after>[-)]?)(?: ?[$€£¥%分星★⭐]| ?/ ?\d+| (?:[-–=] )?\(?[^\W\d].*)?"
)
_YES_OR_NO = dict.fromkeys(("true", "yes", "like", "up", "recommended"), 1.0) | dict.fromkeys(
    ("false", "no", "dislike", "down", "not recommended"), 0.0
)


def is_blank(text: str) -> bool:
    return text.lower() in NO_VALUE


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text))


def decimal_mark(text: str) -> str | None:
    """The decimal mark that a number shows beyond doubt: not for `12`, and not for `1,234`."""
    marks = re.findall(r"[.,]", text)
    if not marks or is_ambiguous(text):
        return None
    groups_thousands = marks.count(marks[-1]) > 1
    return {".": ",", ",": "."}[marks[-1]] if groups_thousands else marks[-1]


def is_ambiguous(text: str) -> bool:
    return bool(re.fullmatch(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*", text))


def to_number(text: str, decimal: str = ".") -> float | None:
    """The number in a cell. `decimal` settles `1,234` and `1.234`."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("\ufe0f", "")
    if re.fullmatch("[★⭐]+☆*", text):
        return float(len(text.rstrip("☆")))
    if not (parts := _DRESSED.fullmatch(text)) or not is_number(digits := parts["digits"]) or is_date(text):
        return _YES_OR_NO.get(text.lower())
    decimal = decimal_mark(digits) or decimal
    plain = re.sub(rf"[^\deE+\-{decimal}]", "", digits).replace(",", ".")
    negative = "-" in (parts["before"], parts["after"]) or parts["before"] + parts["after"] == "()"
    try:
        return -float(plain) if negative else float(plain)
    except ValueError:
        return None
