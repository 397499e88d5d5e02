"""Which values are one and the same, so that they are no rivals: equal numbers, and what owl:sameAs joins."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.graphs import components
from oxibelief.arrays.types import Codes, Ids, distinct, ids_where
from oxibelief.closure.facts import Kind

_NUMBER = re.compile(rf'"([^"]*)"\^\^<{v.XSD}(?:integer|decimal|double|float|\w*Integer|int|long)>')


def number(text: str) -> Decimal | None:
    with suppress(InvalidOperation):
        if (match := _NUMBER.fullmatch(text)) and (value := Decimal(match[1])).is_finite():
            return value
    return None


def joined_to(terms: Ids, links: Ids) -> Ids:
    """Each term's lowest fellow, by these rows of two terms."""
    ends = distinct(links)
    fellows = ends[components(len(ends), *ends.searchsorted(links).astype(np.int32).T)]
    found = terms.copy()
    linked = ids_where(np.isin(terms, ends))
    found[linked] = fellows[ends.searchsorted(terms[linked])]
    return found


def identities(values: Ids, links: Ids, kind: Codes, text: Callable[[int], str]) -> Ids:
    """A term for each value, the same for those that are one."""
    literals, first = distinct(values[kind[values] == Kind.LITERAL]), dict[Decimal, int]()
    amounts = ((term, number(text(term))) for term in literals.tolist())
    equal = [
        (term, other)
        for term, amount in amounts
        if amount is not None and (other := first.setdefault(amount, term)) != term
    ]
    links = np.concatenate([links, np.array(equal, np.int32).reshape(-1, 2)])
    return joined_to(values, links) if len(links) else values
