"""Votes as a voter model reads them: a block of all those on some statements."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.types import Codes, Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.program import Votes

# A statement's agreement class: one voter, several who agree, or a disagreement or known truth to check by.
AGREEMENT_CLASSES = SINGLE, UNANIMOUS, CHECKED = range(3)


class Block(NamedTuple):
    """All the votes on some statements, in an order that depends only on content."""

    voters: Ids

    # For each statement that has votes:
    statements: Ids
    at: Ids  # its position among those asked for
    start: NDArray[np.int64]  # where its votes begin, and where the last end
    has_votes: Flags  # not all of them are withdrawn
    agreement: Codes

    # For each vote:
    rows: Ids
    voter: Ids  # a position in `voters`
    says: Codes  # 1 for true and 0 for false
    amount: Floats  # 1, or 0 once it is withdrawn


def gather(votes: Votes, ids: Ids, is_known: Flags, voter_seed: Words, counted: Floats) -> Block:
    """The block of `ids`. It keeps a withdrawn vote while it is still `counted`."""
    owner, rows = votes.match((0,), ids)
    kept = ids_where((votes.value[rows] != 0) | (counted[rows] != 0))
    voters, voter = _in_order(votes.rows[:, 1][rows[kept]], voter_seed)

    order = np.argsort(owner[kept].astype(np.int64) * len(voters) + voter)
    owner, rows, voter = owner[kept[order]], rows[kept[order]], voter[order]
    says, amount = (votes.value[rows] > 0).astype(np.int8), np.abs(votes.value[rows]).astype(np.float64)
    first = ids_where(np.diff(owner, prepend=-1) != 0)
    at = owner[first]
    false, true = np.bincount(2 * owner + says, amount, 2 * len(ids)).reshape(-1, 2)[at].T
    unchecked = np.where(true + false > 1, UNANIMOUS, SINGLE)
    return Block(
        voters=voters,
        statements=ids[at],
        at=at,
        start=np.append(first, len(rows)).astype(np.int64),
        has_votes=true + false > 0,
        agreement=np.where(is_known[at] | (true * false > 0), CHECKED, unchecked).astype(np.int8),
        rows=rows,
        voter=voter,
        says=says,
        amount=amount,
    )


def _in_order(of_each_vote: Ids, voter_seed: Words) -> tuple[Ids, Ids]:
    """The distinct voters, ordered by seed, and each vote's position among them."""
    voters = distinct(of_each_vote)
    voters = voters[np.argsort(voter_seed[voters], kind="stable")]
    position = np.empty(len(voter_seed), np.int32)
    position[voters] = np.arange(len(voters))
    return voters, position[of_each_vote]
