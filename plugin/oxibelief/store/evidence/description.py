"""Everything that the user's graphs say about some subjects, sorted into statements and annotations.

What a quad means depends only on the other quads of its subject and on its graph, so an edit is understood
by describing the subjects that it touches again.
"""

from functools import cached_property

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table, TooManyMatchesError
from oxibelief.arrays.types import Flags, Ids, distinct
from oxibelief.closure.facts import Kind
from oxibelief.errors import LimitError
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.user_quads import GRAPH, OBJECT, PREDICATE, SUBJECT, UserQuads

_MOST_PAIRS, _PAIRS_EACH = 1_000_000, 10


class Description:
    def __init__(self, subjects: Ids, quads: UserQuads, terms: Terms) -> None:
        self.subjects = subjects
        self.terms = terms
        self.every_id = quads.about(subjects)
        counts = quads.alive[self.every_id] & (quads.rows[:, GRAPH][self.every_id] != terms.named[v.SETTINGS])
        self.ids = self.every_id[counts]
        self.rows = quads.rows.take(self.ids, axis=0)
        self.subject, self.predicate, self.object, self.graph = (
            self.rows[:, position] for position in (SUBJECT, PREDICATE, OBJECT, GRAPH)
        )

    def using(self, *predicates: str) -> Flags:
        return is_among(self.predicate, self.terms, *predicates)

    def same_subject(self, chosen: Flags) -> Flags:
        """The quads that share a subject with a chosen one."""
        marked = np.zeros(len(self.subjects), np.bool_)
        marked[self.place[chosen]] = True
        return marked.take(self.place)

    @cached_property
    def place(self) -> Ids:
        """The position of each quad's subject in `subjects`."""
        return np.asarray(np.searchsorted(self.subjects, self.subject), np.int32)

    @cached_property
    def is_annotation(self) -> Flags:
        terms = self.terms
        in_vocabulary = terms.in_ob[self.predicate] | (self.using(v.TYPE) & terms.in_ob[self.object])
        holds_triple = terms.kind[self.object] == Kind.TRIPLE
        reifier = self.same_subject(self.using(v.REIFIES) & holds_triple)
        points_at_triple = self.using(*(part for form in v.REIFICATION_FORMS for part in form))
        old_reifier = self.same_subject(points_at_triple) & self.same_subject(terms.in_ob[self.predicate])
        is_annotation: Flags = in_vocabulary | holds_triple | reifier | old_reifier
        return is_annotation

    @cached_property
    def in_user_graph(self) -> Flags:
        return ~is_among(self.graph, self.terms, v.FEEDBACK)

    @cached_property
    def is_statement(self) -> Flags:
        return self.in_user_graph & ~self.is_annotation


def is_among(ids: Ids, terms: Terms, *named: str) -> Flags:
    among = np.zeros(len(ids), np.bool_)
    for text in named:
        among |= ids == terms.named[text]
    return among


def equal_pairs(left: Ids, right: Ids, *, limited: bool = True) -> tuple[Ids, Ids]:
    """Every pair of positions at which the two columns agree."""
    table = Table(width=1)
    table.append(right.reshape(-1, 1))
    if not limited:
        return table.match((0,), left)
    most = _MOST_PAIRS + _PAIRS_EACH * (len(left) + len(right))
    try:
        return table.match((0,), left, most)
    except TooManyMatchesError:
        raise LimitError(
            f"Reifiers that each name many triples and many authors would make over {most:,} reports. "
            "Give each report a reifier of its own"
        ) from None


def subjects_of(ids: Ids, quads: UserQuads) -> Ids:
    return distinct(quads.rows[:, SUBJECT][ids])
