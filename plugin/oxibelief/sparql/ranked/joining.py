"""Answers a ranked query that has only triple patterns from the arrays, at about 0.15 µs a candidate."""

from collections.abc import Callable
from typing import TypeAlias

from pyoxigraph import QuerySolutions

from oxibelief.arrays.types import Ids
from oxibelief.sparql.ranked.listing import listed
from oxibelief.sparql.ranked.order import Matches, Order
from oxibelief.sparql.ranked.shape import Shape
from oxibelief.sparql.ranked.sieve import Sieve

# For each match of the rarest pattern: the candidates that may be tried in vain, and the number that cost
# less than the plain way even if all must be tried.
TRIED_SHARE, WHOLE_SHARE = 4, 32
_GROWTH = 4
_MOST_ROWS = 2**26  # for a later page, which must not be answered in another way than the first

About: TypeAlias = Callable[[Ids, int], Matches | None]  # see `Order.about`


def joined(
    shape: Shape, order: Order, matches: Matches, about: About, sieve: Sieve, rarest: int
) -> QuerySolutions | None:
    """None if the best rows lie too far down the order, or the patterns multiply."""
    _, _, limit, offset = shape.modifiers
    subjects, affordable, descending = sieve.subjects(), rarest * WHOLE_SHARE, bool(shape.descending)
    count, is_chosen = matches.most if limit is None else _GROWTH * (limit + 1), False
    while True:
        is_far = count > rarest * TRIED_SHARE
        # Few subjects have few statements, which saves going through the others'.
        if subjects is not None and (fewer := about(subjects, affordable if is_far else _GROWTH * count)):
            matches, subjects = fewer, None
        if is_far and matches.most > affordable and not is_chosen:
            return None
        found = matches.first(count, descending=descending)
        owners, terms, is_exact = sieve.join(found, _MOST_ROWS if is_chosen else _GROWTH * affordable)
        if not is_exact:
            return None
        if count >= matches.most or (limit is not None and len(owners) >= offset + limit):
            break
        is_chosen |= limit is not None and len(owners) >= limit
        count *= _GROWTH
    page = slice(offset, None if limit is None else offset + limit)
    terms = {name: column[page] for name, column in terms.items()}
    return listed(order, shape.columns or (), terms, found.millionths[owners[page]])
