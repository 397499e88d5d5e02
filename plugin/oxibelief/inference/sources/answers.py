"""The answers that sources give, how they nest, and who supports each.

Statements that say the same are one answer. A source supports what it claims, and all that is more general.
"""

import numpy as np

from oxibelief.arrays.graphs import components
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.inference.program import Coverage, GroundProgram, Origin
from oxibelief.inference.sources.generality import generalisations
from oxibelief.inference.sources.reports import PLAIN, Reports

NO_ANSWER = -1
_LEAST_OWN = 1e-4  # for an answer that is no likelier than the more specific ones


class Answers:
    """Everything here is numbered by content, so that the order of loading leaves no trace."""

    def __init__(self, program: GroundProgram, statements: Ids, reports: Reports) -> None:
        self.statements = statements
        wider = generalisations(program, statements)
        circle = components(len(statements), wider[:, 0], wider[:, 1], strong=True)
        question, synonym = _questions(program, statements)
        everyone = np.arange(len(statements), dtype=np.int32)
        head = components(len(statements), *_links(everyone, circle, synonym))
        self.first = ids_where(head == everyone)  # each answer's first statement, by position
        self.of = (np.cumsum(head == everyone, dtype=np.int32) - 1)[head]
        self.size = len(self.first)
        has_variable = program.origin[statements] != Origin.RESTATED
        self._variables = np.maximum(np.bincount(circle, has_variable), 1)[circle]
        self._nest(self.of[wider], question[self.first])
        self._support(program, reports)

    def own_probabilities(self, marginal: Floats) -> Floats:
        """For each statement, the probability in its own right with which its proofs make up `marginal`."""
        fails, below = np.log1p(-marginal), np.zeros(self.size)
        specific, general = self._wider.rows.T
        for depth in np.unique(self.depth)[::-1] if len(specific) else ():
            level = ids_where((self.depth == depth) & (below != 0))
            fails[level] = np.minimum(fails[level] - below[level], -_LEAST_OWN * marginal[level])
            pairs = ids_where(self.depth[specific] == depth)
            below += np.bincount(general[pairs], fails[specific[pairs]], self.size)
        return np.asarray(-np.expm1(fails[self.of] / self._variables))

    def _nest(self, wider: Ids, question: Ids) -> None:
        """An answer's parent is the next wider one to the same question. Siblings share a `group`."""
        self._wider = Table(width=2)
        self._wider.intern(np.unique(wider[wider[:, 0] != wider[:, 1]], axis=0))
        specific, general = self._wider.rows.T
        self.depth = np.bincount(specific, minlength=self.size)
        within = ids_where(question[specific] == question[general])
        within = within[self.depth[general[within]] < self.depth[specific[within]]]
        within = within[np.argsort(-self.depth[general[within]], kind="stable")]
        children, nearest = np.unique(specific[within], return_index=True)
        self.parent = np.full(self.size, NO_ANSWER, np.int32)
        self.parent[children] = general[within[nearest]]
        self.group = Table(width=2).intern(np.column_stack([question, self.parent]))

    def _support(self, program: GroundProgram, reports: Reports) -> None:
        """Rows of `answer` and `source`, each with the source's highest report on it or on anything below."""
        voters = program.peers.union(reports.voter)
        voters = voters[voters != PLAIN]
        self.voters = np.append(voters[np.argsort(program.voter_seed[voters])], np.int32(PLAIN))
        self.coverage = np.append(program.coverage, np.int8(Coverage.NEVER))[self.voters]
        position = np.empty(len(program.coverage) + 1, np.int32)
        position[self.voters] = np.arange(len(self.voters))

        answer = self.of[reports.at]
        carried, pairs = self._wider.match((0,), answer if len(self._wider) else answer[:0])
        report = np.append(np.arange(len(answer), dtype=np.int32), carried)
        answer = np.append(answer, self._wider.rows[pairs, 1])
        key = answer.astype(np.int64) * len(self.voters) + position[reports.voter[report]]
        order = np.argsort(key, kind="stable")
        starts = np.flatnonzero(np.diff(key[order], prepend=-1))
        self.answer, self.source = answer[order[starts]], position[reports.voter[report[order[starts]]]]
        self.log_odds = np.maximum.reduceat(reports.log_odds[report[order]], starts)
        self.score = np.fmax.reduceat(reports.score[report[order]], starts)


def _questions(program: GroundProgram, statements: Ids) -> tuple[Ids, Ids]:
    """Each one's subject and property, numbered; and the first statement to give them the same value."""
    subject, predicate, value = program.claims.triples[statements].T
    question = Table(width=2).intern(np.column_stack([program.claims.identify(subject), predicate]))
    synonym = np.arange(len(statements), dtype=np.int32)
    several = ids_where(np.bincount(question)[question] > 1)
    same = Table(width=2).intern(
        np.column_stack([question[several], program.claims.identify(value[several])])
    )
    synonym[several] = several[np.unique(same, return_index=True)[1]][same]
    return question, synonym


def _links(vertices: Ids, *fellows: Ids) -> tuple[Ids, Ids]:
    left, right = np.tile(vertices, len(fellows)), np.concatenate(fellows)
    return left[left != right], right[left != right]
