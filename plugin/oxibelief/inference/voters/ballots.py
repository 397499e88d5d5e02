"""Votes as a model of voters sees them, and the block of them that one round of inference works on."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Codes, Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.problem import Votes

# Stands for all the voters at once, so that their silence on a statement is one row.
EVERYONE = -1

# A statement's company: one voter; several who agree; or a disagreement or known truth to check them against.
LONE, AGREED, CHECKED = range(3)


class Cast(NamedTuple):
    """What each of some rows says."""

    says: Codes  # 1 for true and 0 for false
    amount: Floats  # 1 for a whole vote; negative where it takes a voter out of everyone's silence
    teaches: Floats  # how far the votes on this statement show what the voters are like
    is_proposed: Flags  # the statement would not be in the store had none of these voters claimed it


class Ballots(Protocol):
    @property
    def table(self) -> Table:
        """Rows of (statement, voter)."""

    @property
    def everyone(self) -> Ids:
        """The voters that `EVERYONE` stands for."""

    def cast(self, rows: Ids) -> Cast: ...


class ExplicitVotes(NamedTuple):
    table: Votes
    everyone: Ids = NO_IDS

    def cast(self, rows: Ids) -> Cast:
        value = self.table.value[rows]
        says, amount = (value > 0).astype(np.int8), np.abs(value).astype(np.float64)
        return Cast(says, amount, teaches=np.ones(len(rows)), is_proposed=np.zeros(len(rows), np.bool_))


class Block(NamedTuple):
    """All the votes on some statements, in an order that depends only on content."""

    statements: Ids
    at: Ids  # each statement's position among those asked for
    start: NDArray[np.int64]  # where each statement's votes begin, and where the last end
    teaches: Floats  # for each statement
    is_proposed: Flags  # for each statement
    has_votes: Flags  # for each statement: not all its votes are withdrawn
    company: Codes  # for each statement
    seats: Ids  # the voters' ids plus one, so that seat 0 is `EVERYONE`
    rows: Ids  # from here on, for each vote
    voter: Ids  # a position in `seats`
    says: Codes
    amount: Floats

    def whole_amounts(self) -> Floats:
        """The amounts, with everyone's silence counted once for each voter."""
        return np.asarray(self.amount * np.where(self.seats[self.voter] == 0, len(self.seats) - 1, 1))


def gather(ballots: Ballots, ids: Ids, is_known: Flags, voter_seed: Words, counted: Floats) -> Block:
    """The block of `ids`. It keeps a withdrawn vote while some of it is still `counted`."""
    owner, rows = ballots.table.match((0,), ids)
    cast = ballots.cast(rows)
    kept = ids_where((cast.amount != 0) | (counted[rows] != 0))
    seat = ballots.table.rows[:, 1][rows[kept]] + 1

    seats = distinct(seat, ballots.everyone + 1)
    named = seats[seats > 0]
    seats = named[np.argsort(voter_seed[named - 1], kind="stable")]
    if len(ballots.everyone):
        seats = np.concatenate([[0], seats], dtype=np.int32)
    position = np.empty(len(voter_seed) + 1, np.int32)
    position[seats] = np.arange(len(seats))
    voter = position[seat]

    order = np.argsort(2 * (owner[kept].astype(np.int64) * len(seats) + voter) + cast.says[kept])
    kept, voter = kept[order], voter[order]
    owner, says, amount = owner[kept], cast.says[kept], cast.amount[kept]
    first = ids_where(np.diff(owner, prepend=-1) != 0)
    at = owner[first]
    false, true = np.bincount(2 * owner + says, amount != 0, 2 * len(ids)).reshape(-1, 2)[at].T
    is_checked = is_known[at] | (len(ballots.everyone) > 1 if len(ballots.everyone) else true * false > 0)
    has_agreement = (true + false > 1) & (len(ballots.everyone) == 0)
    return Block(
        statements=ids[at],
        at=at,
        start=np.append(first, len(kept)).astype(np.int64),
        teaches=cast.teaches[kept[first]],
        is_proposed=cast.is_proposed[kept[first]],
        has_votes=true + false > 0,
        company=np.where(is_checked, CHECKED, np.where(has_agreement, AGREED, LONE)).astype(np.int8),
        seats=seats,
        rows=rows[kept],
        voter=voter,
        says=says,
        amount=amount,
    )
