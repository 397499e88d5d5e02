"""The columns that play no role. Each is named, and one that may deny its row stops the load."""

import re
from collections.abc import Sequence

import pyarrow.compute as pc

from oxibelief.errors import InputError
from oxibelief.formats.columns import header_key, listed
from oxibelief.formats.grid import Grid
from oxibelief.formats.options import Remarks
from oxibelief.formats.values import BOOLEANS, is_missing

_AFFIRMING = "positive pos + affirmed affirmative supports supported entailment valid right accept accepted"
_DENYING = "negative neg - negated not refutes refuted contradiction invalid wrong reject rejected"
TRUTHS = BOOLEANS | dict.fromkeys(_AFFIRMING.split(), True) | dict.fromkeys(_DENYING.split(), False)
NEGATIONS = BOOLEANS | {"not": True, "negated": True, "affirmed": False}

# Under other headers, a column of 0 and 1 is more likely a count.
_JUDGING = re.compile("label|tru|correct|valid|verif|exist|polar|neg|false|gold|answer|judg|holds|^not$")

# In a column of a few categories, such as a stance or GO's qualifiers, one of these is enough.
_DENIAL = re.compile(r"(not|no|false|negated|negative|refute[sd]|contradiction|absent|retracted)($|\|)")
_CATEGORIES = 20

# What extractors write beside a triple. These hold no vote, so their table needs no score.
_DESCRIPTIVE = re.compile(r"(sentence|text|evidence|context|doc|document|chunk|)(id)?|.+(type|span)")

# What Oxibelief's own sheets and exports show to people.
_OWN_COLUMNS = (
    *("statement", "confidence_now", "review_value", "comments_so_far"),
    *("asserted", "true_votes", "false_votes"),
)
_SAMPLE = 1_000


def may_hold_votes(header: str) -> bool:
    return not _DESCRIPTIVE.fullmatch(header_key(header))


def refuse_denying(grid: Grid, unused: Sequence[int]) -> None:
    for at in unused:
        column, header = grid.column(at), grid.header[at]
        cells = pc.unique(column.filter(pc.not_equal(column, "")))[:_SAMPLE].to_pylist()
        words = {cell.strip().casefold() for cell in cells if not is_missing(cell.strip())} - {""}
        if _JUDGING.search(header_key(header)):
            may_deny = any(TRUTHS.get(word) is False for word in words) or (words and words <= TRUTHS.keys())
        else:
            may_deny = words <= TRUTHS.keys() and any(map(str.isalpha, words))
        if may_deny or (len(words) <= _CATEGORIES and any(map(_DENIAL.match, words))):
            raise InputError(
                f"{grid.name} has a column {header!r} that may say whether a row holds. Give --column "
                f"truth=HEADER if it does, negated=HEADER if it says the opposite, vote=HEADER if it is "
                "someone's vote, or truth= to assert every row"
            )


def name_unused(grid: Grid, unused: Sequence[int], remarks: Remarks) -> None:
    if unused := [at for at in unused if grid.header[at] not in _OWN_COLUMNS]:
        headers = listed([grid.header[at] or f"column {at + 1}" for at in unused])
        remarks.notes.append(f"Columns of {grid.name} that were not used: {headers}")
