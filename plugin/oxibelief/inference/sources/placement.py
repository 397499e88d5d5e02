"""Places the implicit votes of sources: for what each claims, and against what it leaves out.

One claim is one piece of evidence. Its vote is shared with the asserted statements that it entails, and of a
chain of statements that a source disputes only the most general takes the false vote.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oxibelief.arrays.table import Column, Table, TooManyMatchesError
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.errors import LimitError
from oxibelief.inference.priors import has_exact_prior
from oxibelief.inference.program import Coverage, GroundProgram, Origin
from oxibelief.inference.sources.completeness import completeness
from oxibelief.inference.sources.entailment import entailed, generalisations, trusted_closure
from oxibelief.inference.voters.votes import EVERYONE, VoteValues

MOST_OMISSIONS = 30_000_000
_TRUSTED_GRAPHS = -2  # as the author of a list of values
_DECIMALS = 9  # sums are rounded, so that their order leaves no trace
_SUBJECT, _PREDICATE, _OBJECT = range(3)


class ImplicitVotes(Table):
    """The votes of the sources that share one kind of coverage, as rows of (statement, voter)."""

    says = Column(np.int8)
    amount = Column(np.float64)
    learning_weight = Column(np.float64)
    is_truncated = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=2)
        self.everyone: Ids = NO_IDS

    @property
    def table(self) -> Table:
        return self

    def add(self, pairs: Ids, says: bool, amount: Floats | float) -> None:
        rows = self.append(pairs)
        self.says[rows], self.amount[rows], self.learning_weight[rows] = says, amount, 1

    def values_of(self, rows: Ids) -> VoteValues:
        return VoteValues(
            self.says[rows], self.amount[rows], self.learning_weight[rows], self.is_truncated[rows]
        )

    def equals(self, other: "ImplicitVotes") -> bool:
        def content(votes: ImplicitVotes) -> list[ArrayLike]:
            return [votes.rows, votes.everyone, *votes.values_of(np.arange(len(votes), dtype=np.int32))]

        return all(map(np.array_equal, content(self), content(other)))


class Placement(NamedTuple):
    votes: dict[Coverage, ImplicitVotes]
    entailed: Ids  # every statement that some claim entails


def place(program: GroundProgram) -> Placement:
    placer = _Placer(program)
    pairs = program.claims.pairs
    coverage = program.coverage[pairs[:, 1]]
    try:
        votes = {Coverage(kind): placer.votes(pairs[coverage == kind], kind) for kind in np.unique(coverage)}
    except TooManyMatchesError:
        raise LimitError(
            f"The sources leave out over {MOST_OMISSIONS:,} statements that they cover. Give them "
            "ob:covers ob:Everything, whose silences are not counted one by one, or load fewer as sources"
        ) from None
    return Placement(votes, distinct(placer.entailed.rows[:, 1]))


class _Placer:
    """What is needed of the statements to place any source's votes. Pairs are rows of (statement, voter)."""

    def __init__(self, program: GroundProgram) -> None:
        self._program, self._triples = program, program.claims.triples
        origin, claimed = program.origin, distinct(program.claims.pairs[:, 0])
        asserted = origin > Origin.DERIVED
        self._in_doubt = (
            asserted & (origin != Origin.SCHEMA) & ~(has_exact_prior(origin) & (program.given == 1))
        )
        self._disputable = asserted & (origin != Origin.SCHEMA) & self._has_property_of(claimed)
        self._disputable[claimed] = True
        self._above = generalisations(program, self._disputable)
        self.entailed = Table(width=2)
        self.entailed.append(entailed(program.derivations, claimed, trusted_closure(program)))

    def votes(self, claims: Ids, coverage: Coverage) -> ImplicitVotes:
        voting = self._most_specific(claims)
        voting = voting[self._program.origin[voting[:, 0]] != Origin.SCORE]
        supported, shares = self._support(voting)
        said = _table(np.concatenate([claims, supported, self._widened(claims)[1]]))

        votes = ImplicitVotes()
        votes.add(supported, True, shares)
        if not len(voting):
            return votes
        if coverage == Coverage.SAME_PROPERTY:
            self._dispute_other_values(votes, voting, said)
            return votes
        if coverage == Coverage.BOTH_ITEMS:
            self._dispute_between_items(votes, claims, voting, said)
        else:
            self._dispute_everything(votes, voting, said)
        statements = votes.rows[:, 0]
        votes.is_truncated[:] = np.isin(statements, voting[:, 0]) & ~self._program.claims.trusted[statements]
        return votes

    def _support(self, claims: Ids) -> tuple[Ids, Floats]:
        claim, rows = self.entailed.match((0,), claims[:, 0])
        statement = self.entailed.rows[rows, 1]
        takes_share = self._in_doubt[statement] | (statement == claims[claim, 0])
        claim, statement = claim[takes_share], statement[takes_share]
        pairs = Table(width=2)
        pair = pairs.intern(np.column_stack([statement, claims[claim, 1]]))
        return pairs.rows, np.bincount(pair, 1 / np.bincount(claim)[claim]).clip(max=1).round(_DECIMALS)

    def _dispute_other_values(self, votes: ImplicitVotes, claims: Ids, said: Table) -> None:
        answers = Table(width=3)
        values_given = np.bincount(answers.intern(self._as_answers(claims)))
        answer, statement = self._join(answers.rows[:, :2], self._disputable, (_SUBJECT, _PREDICATE))
        omitted = np.column_stack([statement, answers.rows[answer, 2]])
        at, wider = self._widened(omitted)
        is_given = (_table(claims).find(wider) >= 0) & (
            self._triples[wider[:, 0], _PREDICATE] == self._triples[statement[at], _PREDICATE]
        )
        merely_wider = np.bincount(at[is_given], minlength=len(omitted)) == values_given[answer]
        disputed = self._most_general(omitted[~merely_wider & (said.find(omitted) < 0)])

        trusted = distinct(statement[self._program.claims.trusted[statement]])
        lists = np.concatenate([claims, self._most_specific(_paired(trusted, _TRUSTED_GRAPHS))])
        properties, weight = completeness(self._as_answers(lists), self._program.seed[lists[:, 0]])
        weight = np.append(weight.round(_DECIMALS), 1)  # the last is for a property that is only entailed

        def weight_of(statements: Ids) -> Floats:
            return weight[properties.find(self._triples[statements, _PREDICATE])]

        disputed = disputed[weight_of(disputed[:, 0]) > 0]
        votes.add(disputed, False, weight_of(disputed[:, 0]))
        # Where nothing is disputed, agreement says little about a source. On simulated lists of children with
        # some wrong ones, learning from them in full scores 1.10 bits in place of 0.77.
        votes.learning_weight[:] = weight_of(votes.rows[:, 0])

    def _dispute_between_items(self, votes: ImplicitVotes, claims: Ids, voting: Ids, said: Table) -> None:
        claims = claims[np.isin(claims[:, 1], voting[:, 1])]
        ends = [
            np.column_stack([self._triples[claims[:, 0], end], claims[:, 1]]) for end in (_SUBJECT, _OBJECT)
        ]
        mentions = _table(np.concatenate(ends))
        mention, statement = self._join(mentions.rows[:, :1], self._within_reach(voting), (_SUBJECT,))
        source = mentions.rows[mention, 1]
        knows_both = mentions.find(np.column_stack([self._triples[statement, _OBJECT], source])) >= 0
        omitted = np.column_stack([statement, source])[knows_both]
        votes.add(self._most_general(omitted[said.find(omitted) < 0]), False, 1.0)

    def _dispute_everything(self, votes: ImplicitVotes, claims: Ids, said: Table) -> None:
        """Everyone disputes the most general statements, and each source is taken out where it says them."""
        votes.everyone = distinct(claims[:, 1])
        covered = self._within_reach(claims)
        specific, general = self._above.rows[covered[self._above.rows].all(axis=1)].T
        is_top = covered.copy()
        is_top[specific] = False
        spoken = said.rows[np.isin(said.rows[:, 1], votes.everyone)]
        votes.add(_paired(ids_where(is_top), EVERYONE), False, 1.0)
        votes.add(spoken[is_top[spoken[:, 0]]], False, -1.0)

        # A source that says all that is above a statement disputes the statement itself.
        speakers = _table(spoken)
        at, rows = speakers.match((0,), general, MOST_OMISSIONS)
        omitted = _table(np.column_stack([specific[at], speakers.rows[rows, 1]])).rows
        omitted = omitted[said.find(omitted) < 0]
        votes.add(
            self._unless_wider(omitted, lambda wider: covered[wider[:, 0]] & (said.find(wider) < 0)),
            False,
            1.0,
        )

    def _within_reach(self, claims: Ids) -> Flags:
        """Silence says nothing of properties that no such source uses, or of what is known anyway."""
        within: Flags = self._disputable & self._in_doubt & self._has_property_of(claims[:, 0])
        return within

    def _has_property_of(self, statements: Ids) -> Flags:
        return np.isin(self._triples[:, _PREDICATE], distinct(self._triples[statements, _PREDICATE]))

    def _as_answers(self, pairs: Ids) -> Ids:
        return np.column_stack([self._triples[pairs[:, 0], :_OBJECT], pairs[:, 1]])

    def _join(self, keys: Ids, among: Flags, columns: tuple[int, ...]) -> tuple[Ids, Ids]:
        """Each statement that has one of `keys` in `columns`, with the key's position."""
        ids, triples = ids_where(among), Table(width=3)
        triples.append(self._triples[ids])
        at, rows = triples.match(columns, keys, MOST_OMISSIONS)
        return at, ids[rows]

    def _widened(self, pairs: Ids) -> tuple[Ids, Ids]:
        """Each pair with every generalisation in the place of its statement, and the pair's position."""
        at, rows = self._above.match((0,), pairs[:, 0])
        return at, np.column_stack([self._above.rows[rows, 1], pairs[at, 1]])

    def _unless_wider(self, pairs: Ids, is_preferred: Callable[[Ids], Flags]) -> Ids:
        at, wider = self._widened(pairs)
        return np.delete(pairs, at[is_preferred(wider)], axis=0)

    def _most_general(self, pairs: Ids) -> Ids:
        table = _table(pairs)
        return self._unless_wider(pairs, lambda wider: table.find(wider) >= 0)

    def _most_specific(self, pairs: Ids) -> Ids:
        return pairs[_table(self._widened(pairs)[1]).find(pairs) < 0]


def _table(pairs: Ids) -> Table:
    table = Table(width=2)
    table.intern(pairs)
    return table


def _paired(statements: Ids, voter: int) -> Ids:
    return np.column_stack([statements, np.full_like(statements, voter)])
