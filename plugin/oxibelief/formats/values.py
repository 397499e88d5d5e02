"""Read the truth values, probabilities and times that people type, as canonical literals."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import pyarrow.compute as pc

from oxibelief.errors import InputError
from oxibelief.formats.cells import Column, distinct_cells, read_each
from oxibelief.rdf.texts import Texts
from oxibelief.rdf.values import probability_literal, time_literal, truth_literal

# Spreadsheets translate TRUE and FALSE when they save.
_TRUE = "true yes 1 1.0 1,0 t y correct wahr vrai verdadero vero waar verdadeiro"
_FALSE = "false no 0 0.0 0,0 f n incorrect falsch faux falso onwaar"
_BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)

_NUMBER = re.compile(r"\+?((?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]{1,3})?)\s*(%?)")

_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.]+(Z|[+-][0-9:]+)?)?|(19|20)[0-9]{6}")
_DAY_AND_MONTH = r"(?:^|[^0-9:./-])(?P<first>[0-9]{1,2})[./-](?P<second>[0-9]{1,2})[./-][0-9]{2}"
_UNIX_TIME = re.compile(r"[0-9]{10}(\.[0-9]+)?")

# Mechanical Turk writes Pacific time. Most other abbreviations stand for several zones.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


def read_booleans(column: Any) -> Column:
    return read_each(*distinct_cells(column), _boolean)


def read_probabilities(column: Any) -> Column:
    return read_each(*distinct_cells(column), probability)


def read_times(column: Any, day_first: bool | None) -> Column:
    cells, codes = distinct_cells(column)
    order = _shown_order(cells) if day_first is None else day_first
    return read_each(cells, codes, lambda cell: _time(cell, order))


def probability(text: str) -> str:
    """An xsd:decimal from 0.8, 0,8, 8e-1 or 80%."""
    number = _NUMBER.fullmatch(text.strip())
    if not number or (value := Decimal(number[1].replace(",", ".")) / (100 if number[2] else 1)) > 1:
        raise InputError(f"{text!r} is not a probability from 0 to 1, or a percentage with its % sign")
    return probability_literal(value)


def _boolean(cell: str) -> str:
    if cell.casefold() not in _BOOLEANS:
        raise InputError(f"{cell!r} is not true or false, yes or no, 1 or 0")
    return truth_literal(_BOOLEANS[cell.casefold()])


def _shown_order(cells: Texts) -> bool | None:
    """Whether the day comes first, if a date such as 25/03/2026 in the column settles it."""
    parts = pc.extract_regex(cells, _DAY_AND_MONTH).drop_null()
    first, second = ((pc.max(part.cast("int8")).as_py() or 0) > 12 for part in parts.flatten())
    return None if first == second else first


def _time(cell: str, day_first: bool | None) -> str:
    try:
        return time_literal(_moment(cell, day_first))
    except (ValueError, ArithmeticError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{cell!r} is not a date and time; write it like 2026-04-03T14:30:00Z") from None


def _moment(cell: str, day_first: bool | None) -> datetime:
    if _ISO_DATE.fullmatch(cell):
        return datetime.fromisoformat(cell)
    if _UNIX_TIME.fullmatch(cell):
        return datetime.fromtimestamp(float(cell), UTC)
    if _NUMBER.fullmatch(cell):
        raise InputError(f"{cell!r} is a number, not a date; in a spreadsheet, format the column as dates")
    from dateutil import parser

    parts = re.search(_DAY_AND_MONTH, cell)
    if parts and day_first is None and int(parts[1]) != int(parts[2]) and max(map(int, parts.groups())) <= 12:
        raise InputError(
            f"{cell!r} may have the day or the month first; say which with --day-first or --month-first"
        )
    moment: datetime = parser.parse(
        cell, default=datetime.min, dayfirst=bool(parts and day_first), tzinfos=_offset
    )
    if moment.year == datetime.min.year:
        raise ValueError("no year")
    return moment


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if seconds is None and zone is not None:
        if zone not in _ZONE_HOURS:
            raise InputError(f"the time zone {zone} is ambiguous or unknown; write an offset such as +02:00")
        return _ZONE_HOURS[zone] * 3600
    return seconds
