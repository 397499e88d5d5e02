"""Probable statements that OWL says cannot all be true. They do not affect confidences."""

from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Flags, Ids, ids_where
from oxibelief.store.evidence.description import equal_pairs
from oxibelief.store.tables import Tables


class Rivals(NamedTuple):
    """Different values of functional properties."""

    statements: Ids
    group: Ids  # the same for those with one subject and predicate


def disjoint_types(tables: Tables, probable: Flags) -> Ids:
    """Rows of two type statements, and the axiom that keeps their classes apart."""
    statements = tables.statements
    rows, (kind, disjoint) = statements.rows, tables.terms.ids(v.TYPE, v.DISJOINT_WITH)
    axioms = ids_where((rows[:, 1] == disjoint) & probable)
    if not len(axioms):
        return np.empty((0, 3), np.int32)
    mirrors = statements.find(rows[axioms, ::-1])
    axioms = axioms[(mirrors < 0) | ~probable[mirrors] | (mirrors >= axioms)]

    types = ids_where((rows[:, 1] == kind) & probable)
    classes = rows[:, 2][types]
    # Start from the side with fewer members, so that the join stays small.
    members = np.bincount(classes, minlength=len(tables.terms))
    sides = rows[axioms][:, (0, 2)]
    sides = np.take_along_axis(sides, np.argsort(members[sides], axis=1, kind="stable"), axis=1)
    found, axiom = equal_pairs(classes, sides[:, 0])
    first = types[found]
    second = statements.find(np.column_stack([rows[first, :2], sides[axiom, 1]]))
    return np.column_stack([first, second, axioms[axiom]])[(second >= 0) & probable[second]]


def rival_values(tables: Tables, probable: Flags) -> Rivals:
    statements = tables.statements
    rows, (kind, functional, same) = (
        statements.rows,
        tables.terms.ids(v.TYPE, v.FUNCTIONAL_PROPERTY, v.SAME_AS),
    )
    declarations = ids_where((rows[:, 2] == functional) & probable)
    is_functional = np.zeros(len(tables.terms), np.bool_)
    is_functional[rows[declarations[rows[declarations, 1] == kind], 0]] = True
    uses = ids_where(is_functional[rows[:, 1]] & probable)
    group = Table(width=2).intern(rows[uses, :2])
    is_shared = np.bincount(group)[group] > 1
    uses, group = uses[is_shared], group[is_shared]
    if len(uses):
        values = _identities(rows[(rows[:, 1] == same) & probable], len(tables.terms))[rows[uses, 2]]
        different = Table(width=2)
        different.intern(np.column_stack([group, values]))
        is_clash = np.bincount(different.rows[:, 0])[group] > 1
        uses, group = uses[is_clash], group[is_clash]
    return Rivals(uses, group)


def _identities(same_as: Ids, term_count: int) -> Ids:
    """A number for each term, shared by those that owl:sameAs joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(same_as)), (same_as[:, 0], same_as[:, 2])), (term_count, term_count))
    identities: Ids = connected_components(links, directed=False)[1]
    return identities
