"""Literals that are no value of their datatype, or of their property's range.

The lexical spaces are those of XML Schema 1.1, part 2. Other datatypes are not judged.
"""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.curation.axioms import using
from oxibelief.rdf.texts import Texts, as_texts, flags, to_numpy
from oxibelief.store.evidence.description import equal_pairs
from oxibelief.store.tables import Tables

_DECIMAL = r"[+-]?(\d+\.?\d*|\.\d+)"
_YEAR = r"-?([1-9]\d{3,}|0\d{3})"
_FOURFOLD = "(0[48]|[2468][048]|[13579][26])"
_LEAP_YEAR = rf"-?(([1-9]\d+|0\d){_FOURFOLD}|([1-9]\d*)?({_FOURFOLD}|00)00)"
_MONTH = "(0[1-9]|1[0-2])"
_MONTH_DAY = rf"({_MONTH}-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_DATE = f"({_YEAR}-{_MONTH_DAY}|{_LEAP_YEAR}-02-29)"
_TIME = r"(([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?|24:00:00(\.0+)?)"
_ZONE = r"(Z|[+-]((0\d|1[0-3]):[0-5]\d|14:00))"
_MONTHS = r"(\d+Y(\d+M)?|\d+M)"
_SECONDS = r"(\d+(\.\d+)?S)"
_HOURS = rf"(T(\d+H(\d+M)?{_SECONDS}?|\d+M{_SECONDS}?|{_SECONDS}))"
_DAYS = rf"(\d+D{_HOURS}?|{_HOURS})"
_INTEGERS = (
    *("integer", "long", "int", "short", "byte", "unsignedLong", "unsignedInt", "unsignedShort"),
    *("unsignedByte", "positiveInteger", "negativeInteger", "nonPositiveInteger", "nonNegativeInteger"),
)

# A datatype's family, and its lexical space. A range is met by any datatype of its family.
_DATATYPES = {
    "string": ("text", "(?s:.*)"),
    **dict.fromkeys(("normalizedString", "token", "language", "anyURI"), ("text", "(?s:.*)")),
    "boolean": ("truth", "true|false|1|0"),
    **dict.fromkeys(_INTEGERS, ("number", r"[+-]?\d+")),
    "decimal": ("number", _DECIMAL),
    **dict.fromkeys(("float", "double"), ("number", rf"{_DECIMAL}([eE][+-]?\d+)?|[+-]?INF|NaN")),
    "dateTime": ("time", f"{_DATE}T{_TIME}{_ZONE}?"),
    "dateTimeStamp": ("time", f"{_DATE}T{_TIME}{_ZONE}"),
    "date": ("time", f"{_DATE}{_ZONE}?"),
    "time": ("time", f"{_TIME}{_ZONE}?"),
    "gYear": ("time", f"{_YEAR}{_ZONE}?"),
    "gYearMonth": ("time", f"{_YEAR}-{_MONTH}{_ZONE}?"),
    "gMonth": ("time", f"--{_MONTH}{_ZONE}?"),
    "gMonthDay": ("time", f"--({_MONTH_DAY}|02-29){_ZONE}?"),
    "gDay": ("time", rf"---(0[1-9]|[12]\d|3[01]){_ZONE}?"),
    "duration": ("duration", f"-?P({_MONTHS}{_DAYS}?|{_DAYS})"),
    "yearMonthDuration": ("duration", f"-?P{_MONTHS}"),
    "dayTimeDuration": ("duration", f"-?P{_DAYS}"),
    "hexBinary": ("bytes", "([0-9a-fA-F]{2})*"),
}
_IRIS = [f"<{v.XSD}{name}>" for name in _DATATYPES]
_FAMILY = np.unique([family for family, _ in _DATATYPES.values()], return_inverse=True)[1]
_UNKNOWN = -1


class IllTyped(NamedTuple):
    malformed: Ids  # statements
    misfits: Ids  # rows of a statement, and the range axiom that its value does not meet
    cases: Ids  # for each misfit, how many values its axiom was tried on


def ill_typed(tables: Tables, standing: Flags) -> IllTyped:
    """Among the `standing` statements."""
    terms, rows = tables.terms, tables.statements.rows
    datatype, is_malformed = _read_literals(tables)
    valued = ids_where(standing & tables.asserted & (datatype[rows[:, 2]] != _UNKNOWN))
    malformed, valued = valued[is_malformed[rows[valued, 2]]], valued[~is_malformed[rows[valued, 2]]]

    ranges = using(tables, v.RANGE)
    ranges = ranges[standing[ranges]]
    wanted = _datatypes(terms.texts.take(rows[ranges, 2]))
    ranges, wanted = ranges[wanted != _UNKNOWN], wanted[wanted != _UNKNOWN]
    at, axiom = equal_pairs(rows[valued, 1], rows[ranges, 0], limited=False)
    fails = _FAMILY[datatype[rows[valued[at], 2]]] != _FAMILY[wanted[axiom]]
    misfits = np.column_stack([valued[at[fails]], ranges[axiom[fails]]])
    return IllTyped(malformed, misfits, np.bincount(axiom)[axiom[fails]].astype(np.int32))


def _read_literals(tables: Tables) -> tuple[Ids, Flags]:
    """For each term, its datatype's place in the table, and whether it is outside that lexical space."""
    terms = tables.terms
    datatype, is_malformed = np.full(len(terms), _UNKNOWN, np.int32), np.zeros(len(terms), np.bool_)
    is_literal = terms.kind == Kind.LITERAL
    datatype[is_literal] = 0  # a string, unless it names a datatype
    typed = ids_where(is_literal & flags(pc.ends_with(terms.texts, ">")))
    halves = pc.split_pattern(terms.texts.take(typed), '"^^', max_splits=1, reverse=True)
    forms, datatype[typed] = pc.list_element(halves, 0), _datatypes(pc.list_element(halves, 1))
    for place, (_, pattern) in enumerate(_DATATYPES.values()):
        if len(chosen := ids_where(datatype[typed] == place)):
            fits = pc.match_substring_regex(forms.take(chosen), f'^"({pattern})$')
            is_malformed[typed[chosen]] = ~flags(fits)
    return datatype, is_malformed


def _datatypes(iris: Texts) -> Ids:
    return to_numpy(pc.index_in(iris, as_texts(_IRIS)).fill_null(_UNKNOWN))
