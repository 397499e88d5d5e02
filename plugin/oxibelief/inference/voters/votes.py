"""Votes as a voter model reads them: a block of all those on some statements.

Arrays over voters go by voter index, which is the voter's id plus one. That leaves index 0 for `EVERYONE`.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Codes, Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.program import Votes

# The id of all the voters at once, so that their silence on a statement is one row.
EVERYONE = -1

# A statement's agreement class: one voter, several who agree, or a disagreement or known truth to check by.
AGREEMENT_CLASSES = SINGLE, UNANIMOUS, CHECKED = range(3)


class VoteValues(NamedTuple):
    says: Codes  # 1 for true and 0 for false
    amount: Floats  # 1 for a whole vote; negative where it takes a voter out of everyone's silence
    learning_weight: Floats  # of the statement, in fitting the voters
    is_truncated: Flags  # the statement would not be in the store had none of these voters claimed it


class VoteSet(Protocol):
    """The votes that one model explains: those of people, or those that one kind of source implies."""

    @property
    def table(self) -> Table:
        """Rows of (statement, voter)."""

    @property
    def everyone(self) -> Ids:
        """The voters that `EVERYONE` stands for."""

    def values_of(self, rows: Ids) -> VoteValues: ...


class ExplicitVotes(NamedTuple):
    table: Votes
    everyone: Ids = NO_IDS

    def values_of(self, rows: Ids) -> VoteValues:
        value = self.table.value[rows]
        says, amount = (value > 0).astype(np.int8), np.abs(value).astype(np.float64)
        return VoteValues(says, amount, np.ones(len(rows)), is_truncated=np.zeros(len(rows), np.bool_))


class Block(NamedTuple):
    """All the votes on some statements, in an order that depends only on content."""

    voters: Ids  # voter indices, with `EVERYONE` first if it is there

    # For each statement that has votes:
    statements: Ids
    at: Ids  # its position among those asked for
    start: NDArray[np.int64]  # where its votes begin, and where the last end
    learning_weight: Floats
    is_truncated: Flags
    has_votes: Flags  # not all of them are withdrawn
    agreement: Codes

    # For each vote:
    rows: Ids
    voter: Ids  # a position in `voters`
    says: Codes
    amount: Floats

    @property
    def has_everyone(self) -> bool:
        return bool(self.voters[0] == 0)

    def whole_amounts(self) -> Floats:
        """The amounts, with everyone's silence counted once for each voter."""
        return np.asarray(self.amount * np.where(self.voters[self.voter] == 0, len(self.voters) - 1, 1))


def gather(votes: VoteSet, ids: Ids, is_known: Flags, voter_seed: Words, counted: Floats) -> Block:
    """The block of `ids`. It keeps a withdrawn vote while some of it is still `counted`."""
    owner, rows = votes.table.match((0,), ids)
    values = votes.values_of(rows)
    kept = ids_where((values.amount != 0) | (counted[rows] != 0))
    voters, voter = _in_order(votes.table.rows[:, 1][rows[kept]] + 1, votes.everyone + 1, voter_seed)

    order = np.argsort(2 * (owner[kept].astype(np.int64) * len(voters) + voter) + values.says[kept])
    kept, voter = kept[order], voter[order]
    owner, says, amount = owner[kept], values.says[kept], values.amount[kept]
    first = ids_where(np.diff(owner, prepend=-1) != 0)
    at = owner[first]
    false, true = np.bincount(2 * owner + says, amount != 0, 2 * len(ids)).reshape(-1, 2)[at].T
    return Block(
        voters=voters,
        statements=ids[at],
        at=at,
        start=np.append(first, len(kept)).astype(np.int64),
        learning_weight=values.learning_weight[kept[first]],
        is_truncated=values.is_truncated[kept[first]],
        has_votes=true + false > 0,
        agreement=_agreement(false, true, is_known[at], len(votes.everyone)),
        rows=rows[kept],
        voter=voter,
        says=says,
        amount=amount,
    )


def _in_order(of_each_vote: Ids, everyone: Ids, voter_seed: Words) -> tuple[Ids, Ids]:
    """The distinct voter indices, ordered by seed, and each vote's position among them."""
    voters = distinct(of_each_vote, everyone)
    voters = voters[voters > 0]
    voters = voters[np.argsort(voter_seed[voters - 1], kind="stable")]
    if len(everyone):
        voters = np.concatenate([[0], voters], dtype=np.int32)
    position = np.empty(len(voter_seed) + 1, np.int32)
    position[voters] = np.arange(len(voters))
    return voters, position[of_each_vote]


def _agreement(false: Floats, true: Floats, is_known: Flags, everyone: int) -> Codes:
    if everyone:  # each of them speaks to every statement, if only by silence
        return np.where(is_known | (everyone > 1), CHECKED, SINGLE).astype(np.int8)
    unchecked = np.where(true + false > 1, UNANIMOUS, SINGLE)
    return np.where(is_known | (true * false > 0), CHECKED, unchecked).astype(np.int8)
