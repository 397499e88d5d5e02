"""Tables for people to fill in with a spreadsheet, and load."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from oxibelief.curation.sharing import QueueItem
from oxibelief.formats.spreadsheet import guard
from oxibelief.rdf.terms import read_user

SHEET_HOURS = 7 * 24  # how long the statements on a sheet are held for its reviewer

_LOADED = ("subject", "predicate", "object", "user", "vote", "comment")
_FOR_THE_READER = ("statement", "confidence_now", "review_value", "comments_so_far")
_READ_AS_A_VALUE = re.compile(r"[+.-]?[0-9]|(true|false)$", re.IGNORECASE)


def review_sheet(items: Iterable[QueueItem], by: str | None) -> bytes:
    if by and _READ_AS_A_VALUE.match(by):
        by = read_user(by, {})  # a spreadsheet would turn the user 007 into the user 7
    rows = (
        (
            *(*item.statement.triple, by, None, None),
            *(item.statement.in_words, item.statement.confidence, item.value),
            " | ".join(map(str, item.comments)),
        )
        for item in items
    )
    return sheet_bytes([(*_LOADED, *_FOR_THE_READER), *rows])


def sheet_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV that spreadsheets open as it is meant. None is an empty cell.

    Excel takes a file without a byte order mark for its own code page. Gnumeric takes the character after the
    first quoted cell for the separator, so every cell is quoted.
    """
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        ["" if cell is None else guard(str(cell)) for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")
