"""Read the dates and times that people and tools write."""

import re
from datetime import UTC, date, datetime
from typing import Any

import pyarrow.compute as pc

from oxibelief.errors import InputError
from oxibelief.formats.cells import Column, distinct_cells, read_each
from oxibelief.formats.values import NUMBER, is_missing
from oxibelief.rdf.texts import Texts
from oxibelief.rdf.values import time_literal

_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.]+(Z|[+-][0-9:]+)?)?|(19|20)[0-9]{6}")
_UNIX_TIME = re.compile(r"([0-9]{10})(?:\.([0-9]+)|([0-9]{3}))?")  # seconds, or JSON's usual milliseconds
_SHORT_DATE = r"(?:^|[^0-9:./-])(?P<date>[0-9]{1,2}(?:[/-]|\. ?)[0-9]{1,2}(?:[/-]|\. ?)(?:[0-9]{4}|[0-9]{2}))"
_ORDERS = frozenset({"dmy", "mdy", "ymd"})

# dateutil reads GMT+2 as POSIX does, as two hours behind. JavaScript adds the zone's name in brackets.
_OFFSET = re.compile(r"(?i)(?:GMT|UTC?)\s*([+−-])([0-9]{1,2}):?([0-9]{2})?(?:\s*\([^()]*\))?")

# Mechanical Turk writes Pacific time. Most other abbreviations stand for several zones.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


def read_times(column: Any, day_first: bool | None) -> Column:
    cells, codes = distinct_cells(column)
    orders = shown_orders(cells) if day_first is None else frozenset({"dmy" if day_first else "mdy"})
    return read_each(cells, codes, lambda cell: "" if is_missing(cell) else _time(cell, orders))


def _readings(short_date: str) -> dict[str, date]:
    """The date under each order of day, month and year that gives one."""
    readings = {}
    for order in _ORDERS:
        part = dict(zip(order, re.findall("[0-9]+", short_date), strict=True))
        try:
            year = "%Y" if len(part["y"]) == 4 else "%y"
            readings[order] = datetime.strptime(
                f"{part['y']} {part['m']} {part['d']}", f"{year} %m %d"
            ).date()
        except ValueError:
            continue
    return readings


def shown_orders(cells: Texts) -> frozenset[str]:
    """The orders that fit every date of the column, as only one fits 25/03/2026."""
    dates = pc.unique(pc.extract_regex(cells, _SHORT_DATE).drop_null().field(0)).to_pylist()
    return _ORDERS.intersection(*filter(None, map(_readings, dates))) or _ORDERS


def _time(cell: str, orders: frozenset[str]) -> str:
    try:
        return time_literal(_moment(cell, orders))
    except (ValueError, ArithmeticError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{cell!r} is not a date and time; write it like 2026-04-03T14:30:00Z") from None


def _moment(cell: str, orders: frozenset[str]) -> datetime:
    if _ISO_DATE.fullmatch(cell):
        return datetime.fromisoformat(cell)
    if unix := _UNIX_TIME.fullmatch(cell):
        return datetime.fromtimestamp(float(f"{unix[1]}.{unix[2] or unix[3] or 0}"), UTC)
    if NUMBER.fullmatch(cell):
        raise InputError(f"{cell!r} is a number, not a date; in a spreadsheet, format the column as dates")
    from dateutil import parser

    text = cell
    if short := re.search(_SHORT_DATE, cell):
        text = f"{cell[: short.start(1)]}{_day(cell, short[1], orders)}{cell[short.end() :]}"
    text = _OFFSET.sub(lambda zone: f" {zone[1].replace('−', '-')}{zone[2]:0>2}:{zone[3] or '00'}", text)
    if ":" in text and re.search(r"(?:[A-Z]{3}|Z)[+-][0-9:]+$", text):
        raise InputError(f"{cell!r} has both a zone and an offset; write only the offset, such as +02:00")
    moment: datetime = parser.parse(text, default=datetime.min, tzinfos=_offset)
    if moment.year == datetime.min.year:
        raise ValueError("no year")
    return moment


def _day(cell: str, short_date: str, orders: frozenset[str]) -> date:
    readings = _readings(short_date)
    days = {readings[order] for order in orders & readings.keys()}
    if len(days) == 1:
        return days.pop()
    if not readings:
        raise ValueError("no such day")
    if not days:
        raise InputError(f"{cell!r} is no date with the {'day' if 'dmy' in orders else 'month'} first")
    year = "; if the year is first, write it with four digits" if "ymd" in orders & readings.keys() else ""
    choices = " or ".join(map(str, sorted(days)))
    raise InputError(f"{cell!r} may be {choices}; say which with --day-first or --month-first{year}")


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if seconds is None and zone is not None:
        if zone not in _ZONE_HOURS:
            raise InputError(f"the time zone {zone} is ambiguous or unknown; write an offset such as +02:00")
        return _ZONE_HOURS[zone] * 3600
    return seconds
