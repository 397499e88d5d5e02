"""The values that ob: properties take, read as numbers."""

from collections.abc import Callable
from datetime import UTC, datetime
from math import nan

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Floats, Ids, distinct, ids_where
from oxibelief.inference.problem import Coverage
from oxibelief.store.evidence.dictionary import Terms

_COVERAGE = {
    v.SAME_PROPERTY: Coverage.SAME_PROPERTY,
    v.BOTH_ITEMS: Coverage.BOTH_ITEMS,
    v.EVERYTHING: Coverage.EVERYTHING,
}


def _lexical(text: str) -> str:
    return text[1 : text.rindex('"')].strip() if text.startswith('"') else ""


def _truth(text: str) -> float:
    return {"true": 1.0, "1": 1.0, "false": -1.0, "0": -1.0}.get(_lexical(text).lower(), nan)


def _probability(text: str) -> float:
    number = float(_lexical(text))
    return number if 0 <= number <= 1 else nan


def _seconds(text: str) -> float:
    moment = datetime.fromisoformat(_lexical(text))
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _coverage(text: str) -> float:
    return _COVERAGE.get(text, nan)


def _author(text: str) -> float:
    return nan if text.startswith("<<") or (text.startswith('"') and not _lexical(text)) else 0.0


_READERS: dict[str, tuple[Callable[[str], float], str]] = {
    v.VOTE: (_truth, "true or false"),
    v.VERDICT: (_truth, "true or false"),
    v.BELIEF: (_probability, "a number from 0 to 1"),
    v.SCORE: (_probability, "a number from 0 to 1"),
    v.PRIOR: (_probability, "a number from 0 to 1"),
    v.AT: (_seconds, "an xsd:dateTime"),
    v.BY: (_author, "an IRI or a name"),
    v.COVERS: (_coverage, "ob:SameProperty, ob:BothItems or ob:Everything"),
}


def read_values(predicate: str, objects: Ids, terms: Terms) -> Floats:
    """Each object of `predicate` as a number, or NaN where it is not valid."""
    if not len(objects):
        return np.empty(0)
    reader, unique = _READERS[predicate][0], distinct(objects)
    numbers = np.full(len(unique), nan)
    for position, text in enumerate(terms.texts.take(unique).to_pylist()):
        try:
            numbers[position] = reader(text)
        except (ValueError, OverflowError):
            continue
    return numbers[np.searchsorted(unique, objects)]


def invalid_values(rows: Ids, terms: Terms) -> list[tuple[int, str]]:
    """The positions of the quads whose value does not suit their ob: property, each with what would."""
    candidates = ids_where(terms.in_ob[rows[:, 1]] & (rows[:, 3] != terms.named[v.SETTINGS]))
    predicates = rows[candidates, 1]
    found: list[tuple[int, str]] = []
    for predicate, (_, expected) in _READERS.items():
        using = candidates[predicates == terms.named[predicate]]
        invalid = using[np.isnan(read_values(predicate, rows[using, 2], terms))]
        found += [(position, expected) for position in invalid.tolist()]
    return found
