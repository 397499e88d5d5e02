"""Saying a thing twice is one report.

Statements that certain axioms derive from each other are equivalent. Where one graph asserts several of them
on the same terms, only one keeps its variable, and the others follow from it.
"""

from collections.abc import Callable

import numpy as np

from oxibelief.arrays.graphs import components
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Flags, Ids, Words, distinct, ids_where
from oxibelief.closure.closure import Closure
from oxibelief.grounding.axioms import Axioms
from oxibelief.grounding.strengths import Firings

# For some statements, each way that one is reported: its position, and a key of the graph and the terms.
Reports = Callable[[Ids], tuple[Ids, Words]]


class Restatements(Table):
    """By statement."""

    is_restated = Column(np.bool_)
    has_equivalent = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=0)

    def update(
        self, closure: Closure, axioms: Axioms, firings: Firings, changed: Ids, key: Words, reports: Reports
    ) -> Ids:
        """Returns the statements that are restated and were not, and the reverse."""
        self.size = len(closure.statements)
        region, premises, conclusions = _implied(closure, axioms, firings, changed)
        has_equivalent, is_restated = np.zeros((2, len(region)), np.bool_)
        if closure.facts.asserted[conclusions].any():
            left, right = (region.searchsorted(ends).astype(np.int32) for ends in (premises, conclusions))
            component = components(len(region), left, right, strong=True)
            is_asserted = closure.facts.asserted[region]
            has_equivalent = is_asserted & (np.bincount(component, is_asserted)[component] > 1)
            at = ids_where(has_equivalent)
            is_restated[at] = _repeats(component[at], key[region[at]], *reports(region[at]))
        flipped: Ids = region[is_restated != self.is_restated[region]]
        self.remember(distinct(flipped, region[has_equivalent != self.has_equivalent[region]]))
        self.is_restated[region], self.has_equivalent[region] = is_restated, has_equivalent
        return flipped


def _implied(closure: Closure, axioms: Axioms, firings: Firings, changed: Ids) -> tuple[Ids, Ids, Ids]:
    """These statements and all that each implies alone; and the links, from premise to conclusion."""
    derivations, is_seen = closure.derivations, np.zeros(len(closure.statements), np.bool_)
    found, links = [changed], [(NO_IDS, NO_IDS)]
    while len(found[-1]):
        is_seen[found[-1]] = True
        sources = found[-1][~axioms.is_certain[found[-1]]]
        owners, ids = derivations.uses(sources)
        at, premises = derivations.premises_of(ids)
        is_sole = (np.bincount(at, ~axioms.is_certain[premises], len(ids)) == 1) & (
            firings.variable[ids] == 0
        )
        links.append((sources[owners[is_sole]], derivations.conclusion[ids[is_sole]]))
        found.append(distinct(links[-1][1][~is_seen[links[-1][1]]]))
    premises, conclusions = map(np.concatenate, zip(*links, strict=True))
    return distinct(*found), premises, conclusions


def _repeats(component: Ids, key: Words, owners: Ids, reports: Words) -> Flags:
    """All but the first, by key, of the equivalent statements that their reports link."""
    size, rank, ways = len(key), key.argsort().argsort().astype(np.int32), Table(width=3)
    way = ways.intern(np.column_stack([component[owners], reports.view(np.int32).reshape(-1, 2)]))
    return np.asarray(components(size + len(ways), rank[owners], size + way)[rank] != rank)
