"""Who had the chance to give each answer. Silence is never listed: it is that, less what was said."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import Table, TooManyMatchesError
from oxibelief.arrays.types import Flags, Floats, Ids, ids_where
from oxibelief.errors import LimitError
from oxibelief.inference.priors import has_exact_prior
from oxibelief.inference.program import Coverage, GroundProgram, Origin
from oxibelief.inference.sources.answers import Answers

MOST_OMISSIONS = 30_000_000
_SUBJECT, _PREDICATE, _OBJECT = range(3)


class Scope(NamedTuple):
    """Answers in groups. A source that covers a group has spoken to all its answers, if only by silence."""

    group: Ids  # by answer
    weight: Floats  # by answer, how far silence counts against it
    covering: Ids  # rows of a group and a source

    def over_sources(self, by_source: Floats) -> Floats:
        """For each answer, the sum over the sources that cover it."""
        group, source = self.covering.T
        return np.asarray(np.bincount(group, by_source[source], len(self.group))[self.group] * self.weight)

    def over_answers(self, by_answer: Floats, sources: int) -> Floats:
        """For each source, the sum over the answers that it covers."""
        group, source = self.covering.T
        by_group = np.bincount(self.group, by_answer * self.weight, len(self.group))
        return np.asarray(np.bincount(source, by_group[group], sources))


def collectors_scopes(program: GroundProgram, answers: Answers) -> dict[Coverage, Scope]:
    """Those of ob:BothItems and ob:Everything, as far as any source has them."""
    scopes, firsts = {}, answers.statements[answers.first]
    triples, origin = program.claims.triples[firsts], program.origin[firsts]
    in_doubt = ~np.isin(origin, (Origin.SCHEMA, Origin.GENERALISATION)) & ~(
        has_exact_prior(origin) & (program.given[firsts] == 1)
    )
    for kind in Coverage.BOTH_ITEMS, Coverage.EVERYTHING:
        rows = ids_where(answers.coverage[answers.source] == kind)
        if not program.peers.any(len(rows)):
            continue
        # Silence says nothing of properties that no such source uses, or of what is known anyway.
        reached = in_doubt & np.isin(
            triples[:, _PREDICATE], program.peers.union(triples[answers.answer[rows], 1])
        )
        if kind == Coverage.EVERYTHING:
            sources = program.peers.union(answers.source[rows])
            group, covering = np.zeros(answers.size, np.int32), np.column_stack([0 * sources, sources])
        else:
            group = np.arange(answers.size, dtype=np.int32)
            covering = _between_items(triples, answers.answer[rows], answers.source[rows], reached)
        scopes[kind] = Scope(group, reached.astype(np.float64), covering)
    return scopes


def _between_items(triples: Ids, answer: Ids, source: Ids, reached: Flags) -> Ids:
    """Rows of an answer and a source that mentions both its subject and its object."""
    mentions, subjects = Table(width=2), Table(width=1)
    for end in _SUBJECT, _OBJECT:
        mentions.intern(np.column_stack([triples[answer, end], source]))
    subjects.append(triples[reached, :1])
    try:
        mention, found = subjects.match((0,), mentions.rows[:, 0], MOST_OMISSIONS)
    except TooManyMatchesError:
        raise LimitError(
            f"The sources leave out over {MOST_OMISSIONS:,} statements that they cover. Give them "
            "ob:covers ob:Everything, whose silences are not counted one by one, or load fewer as sources"
        ) from None
    pairs = np.column_stack([ids_where(reached)[found], mentions.rows[mention, 1]])
    covering: Ids = pairs[mentions.find(np.column_stack([triples[pairs[:, 0], _OBJECT], pairs[:, 1]])) >= 0]
    return covering
