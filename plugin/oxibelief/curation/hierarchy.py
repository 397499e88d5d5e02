"""Faults in a hierarchy: cycles, and classes that can have no members."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from oxibelief import vocabulary as v
from oxibelief.arrays.graphs import components
from oxibelief.arrays.types import Flags, Ids, distinct, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.curation.axioms import using
from oxibelief.grounding.axiom_forms import owl
from oxibelief.store.tables import Tables

_SKOS = "http://www.w3.org/2004/02/skos/core#"


class Cycles:
    """One for each set of classes or concepts that all lie above each other.

    Only asserted links between named terms count, and classes that are declared equivalent count as one.
    """

    def __init__(self, tables: Tables, standing: Flags) -> None:
        rows, size = tables.statements.rows, len(tables.terms)

        def asserted(predicate: str) -> Ids:
            found = using(tables, predicate)
            return found[tables.asserted[found] & standing[found]]

        equal = rows[asserted(owl("equivalentClass"))]
        one = components(size, equal[:, 0], equal[:, 2])
        classes = asserted(v.SUBCLASS_OF)
        classes = classes[(tables.terms.kind[rows[classes, ::2]] == Kind.IRI).all(axis=1)]
        classes = classes[one[rows[classes, 0]] != one[rows[classes, 2]]]
        broader, narrower = asserted(f"<{_SKOS}broader>"), asserted(f"<{_SKOS}narrower>")
        links = np.concatenate([classes, broader, narrower])
        ends = np.concatenate(
            [one[rows[classes, ::2]], size + rows[broader, ::2], size + rows[narrower, ::-2]]
        )

        nodes, ends = np.unique(ends, return_inverse=True)
        lower, upper = ends.T
        component = components(len(nodes), lower, upper, strong=True)
        # Among equally probable links, a wrong one tends to put a term with many children under one with few.
        children = np.bincount(upper, minlength=len(nodes))
        inside = ids_where(component[lower] == component[upper])
        keys = tables.inputs.key_high[links], children[upper] - children[lower], tables.confidence[links]
        inside = inside[np.lexsort([key[inside] for key in keys])]
        self._links, self._lower, self._upper = links[inside], lower[inside], upper[inside]
        self._component = component[self._lower]
        self.suspects = np.sort(np.unique(self._component, return_index=True)[1])  # a link of each

    def through(self, suspect: int) -> Ids:
        """The statements of the shortest cycle through this link, in order from it."""
        inside = ids_where(self._component == self._component[suspect])
        lower, upper = self._lower[inside], self._upper[inside]
        link = dict(zip(zip(lower.tolist(), upper.tolist(), strict=True), inside.tolist(), strict=True))
        node, start = int(self._lower[suspect]), int(self._upper[suspect])
        before = breadth_first_order(_graph(lower, upper, int(lower.max()) + 1), start)[1].tolist()
        path = []
        while node != start:
            path.append(link[before[node], node])
            node = before[node]
        return self._links[[suspect, *reversed(path)]]


class Unsatisfiable(NamedTuple):
    """A class that lies under two disjoint classes."""

    term: int
    superclasses: Ids  # the statements that put it under them. It needs none to be one of them
    axiom: int  # that makes them disjoint
    subclasses: int  # how many named classes share its fate


class UnsatisfiableClasses:
    """Only the topmost named classes: those below them are unsatisfiable for the same reason."""

    def __init__(self, tables: Tables, standing: Flags) -> None:
        self._tables, rows, size = tables, tables.statements.rows, len(tables.terms)
        self._axioms, members = _disjoint_sets(tables, standing)
        self._members = _graph(members[:, 1], members[:, 0], size, len(self._axioms))
        links = using(tables, v.SUBCLASS_OF)
        links = links[standing[links] & (tables.terms.kind[rows[links, 0]] == Kind.IRI)]
        own = distinct(members[:, 1], rows[links, 0])
        self._under = _graph(np.append(rows[links, 0], own), np.append(rows[links, 2], own), size)

        self._met = self._under @ self._members  # how many members of each disjoint set a class is under
        classes = distinct((self._met > 1).nonzero()[0].astype(np.int32))
        classes = classes[tables.terms.kind[classes] == Kind.IRI]
        among = self._under[classes][:, classes]
        is_top = (among > among.T).sum(axis=1) == 0
        equals = connected_components(among, connection="strong")[1]
        top = ids_where(is_top)[np.unique(equals[is_top], return_index=True)[1]]
        below = among.sum(axis=0)[top] - 1
        order = np.lexsort((tables.terms.rows[classes[top], 0], -below))
        self._top, self._below = classes[top][order], below[order]

    def __len__(self) -> int:
        return len(self._top)

    def at(self, place: int) -> Unsatisfiable:
        tables, term = self._tables, int(self._top[place])
        sets = (self._met[[term]] > 1).nonzero()[1]
        chosen = sets[tables.inputs.key_high[self._axioms[sets]].argmin()]
        above = self._under[[term]].nonzero()[1]
        pair = above[self._members[above][:, [chosen]].nonzero()[0][:2]]
        subclass_of = tables.terms.named[v.SUBCLASS_OF]
        links = tables.statements.find([(term, subclass_of, each) for each in pair if each != term])
        return Unsatisfiable(term, links, int(self._axioms[chosen]), int(self._below[place]))


def _disjoint_sets(tables: Tables, standing: Flags) -> tuple[Ids, Ids]:
    """The axioms that make classes disjoint, and rows of an axiom's position and one of its classes."""
    rows = tables.statements.rows

    def stated(*names: str) -> Ids:
        found = distinct(*(using(tables, owl(name)) for name in names))
        return found[standing[found]]

    pairs = stated("disjointWith", "complementOf")
    axioms, members = pairs.tolist(), []
    lists = [(axiom, rows[axiom, 2]) for axiom in stated("disjointUnionOf").tolist()]
    for node, _, cell in rows[stated("members")].tolist():
        declared = tables.find((tables.terms.text(node), v.TYPE, owl("AllDisjointClasses")))
        if declared is not None and standing[declared]:
            lists.append((declared, cell))
    first, rest = (
        dict(rows[using(tables, each), ::2].tolist()) if lists else {} for each in (v.FIRST, v.REST)
    )
    for axiom, cell in lists:
        seen = set()
        while cell in first and cell not in seen:
            seen.add(cell)
            members.append((len(axioms), first[cell]))
            cell = rest.get(cell)
        axioms.append(axiom)
    of_pairs = np.column_stack([np.arange(len(pairs)).repeat(2), rows[pairs, ::2].ravel()])
    return np.array(axioms, np.int32), np.vstack([of_pairs, *members]).astype(np.int32)


def _graph(sources: Ids, targets: Ids, size: int, width: int | None = None) -> Any:
    """An adjacency matrix of ones, however often a link is given."""
    shape = size, size if width is None else width
    return csr_array((np.ones(len(sources), np.bool_), (sources, targets)), shape).astype(np.int32)
