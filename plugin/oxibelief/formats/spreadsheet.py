"""Keep text from running as a formula when a spreadsheet opens a CSV file.

A risky cell gets an apostrophe in front. So does a risky cell that already has some, which lets the table
reader take exactly one off again.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import pyarrow.compute as pc

from oxibelief.rdf.texts import Texts

_RISKY = r"[' \t\r\n]*[=+\-@]"
_NEEDS_GUARD = re.compile(rf"(?![+-][0-9]+(\.[0-9]+)?\Z){_RISKY}")


def guard(cell: str) -> str:
    return f"'{cell}" if _NEEDS_GUARD.match(cell) else cell


def unguarded(cells: Texts) -> Texts:
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({_RISKY})", r"\1")


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """The rows as CSV, with every cell guarded. None is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows(["" if cell is None else guard(str(cell)) for cell in row] for row in rows)
    return text.getvalue()
