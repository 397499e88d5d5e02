"""Read the truth values and probabilities that people type, as canonical literals."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.formats.cells import Column, distinct_cells, read_each
from oxibelief.rdf.texts import joined
from oxibelief.rdf.values import comment_literal, probability_literal, truth_literal

# Spreadsheets translate TRUE and FALSE when they save.
_TRUE = "true yes 1 +1 1.0 1,0 t y correct wahr vrai verdadero vero waar verdadeiro"
_FALSE = "false no f n incorrect falsch faux falso onwaar"
ZERO = ("0", "0.0", "0,0")
MINUS_ONE = ("-1", "-1.0", "-1,0", "−1")
BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys([*_FALSE.split(), *ZERO, *MINUS_ONE], False)

# How R, pandas, databases and people write that there is no value.
_MISSING = {"na", "n/a", "<na>", "nan", "nat", "null", "none", "\\n"}

_UNSURE = {"unsure", "not sure", "?", "don't know", "don’t know", "unknown", "abstain"}

NUMBER = re.compile(r"\+?((?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]{1,3})?)\s*(%?)")


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def read_booleans(column: Any, words: Mapping[str, bool] = BOOLEANS, unsure: str = "") -> Column:
    cells, codes = distinct_cells(column)
    # On a scale from -1 to 1, the middle abstains.
    abstentions = ZERO if any(cells.index(cell).as_py() >= 0 for cell in MINUS_ONE) else ()

    def read(cell: str) -> str:
        if is_missing(cell):
            return ""
        if cell in abstentions or cell.casefold() in _UNSURE:
            return unsure
        if cell.casefold() not in words:
            raise InputError(f"{cell!r} is not true or false, yes or no, 1 or 0")
        return truth_literal(words[cell.casefold()])

    return read_each(cells, codes, read)


def read_comments(column: Any) -> Column:
    return read_each(*distinct_cells(column), lambda cell: "" if cell == "NA" else comment_literal(cell))


def read_probabilities(column: Any) -> Column:
    cells, codes = distinct_cells(column)
    is_canonical = pc.match_substring_regex(cells, r"^0\.[0-9]{0,17}[1-9]$")
    known = pc.if_else(is_canonical, joined('"', cells, f'"^^<{v.XSD}decimal>'), None)
    return read_each(cells, codes, lambda cell: "" if is_missing(cell) else probability(cell), known)


def probability(text: str) -> str:
    """An xsd:decimal from 0.8, 0,8, 8e-1 or 80%."""
    number = NUMBER.fullmatch(text.strip())
    if not number or (value := Decimal(number[1].replace(",", ".")) / (100 if number[2] else 1)) > 1:
        raise InputError(f"{text!r} is not a probability from 0 to 1, or a percentage with its % sign")
    return probability_literal(value)
