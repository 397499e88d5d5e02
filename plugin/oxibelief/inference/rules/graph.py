"""The derivation graph as the kernels read it, in an order that depends on content and not on ids."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.derivations import NO_PREMISE, Derivations
from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Codes, Flags, Ids, Words, distinct, ids_where
from oxibelief.inference.chances import Chances
from oxibelief.inference.problem import Origin, Problem
from oxibelief.inference.rules.lists import Lists

# A statement's role. From UNCERTAIN on, it is a variable in the cones of its consequences.
DERIVED, CERTAIN, UNCERTAIN, JUDGED, JUDGED_DERIVED = range(5)

# The variables of statement s are numbered KINDS * s + kind.
OWN, EXCEPTION, LEAK, TRUTH = range(4)
KINDS = 4

_MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)


class Graph(NamedTuple):
    role: Codes
    tosses: Flags  # whether it has an OWN coin, and an EXCEPTION coin
    span: Ids  # each statement's rows in `premises`
    premises: Ids
    saturated: Flags  # has so many independent proofs that it cannot fail; see `mark_saturated`


class Structure:
    """Keeps the graph in step with the problem, and tells which statements an edit rewired."""

    def __init__(self) -> None:
        self.role: Codes = np.zeros(0, np.int8)
        self.tosses: Flags = np.zeros((0, 2), np.bool_)
        self.proofs = Lists(np.zeros((0, 3), np.int32))
        self.saturated: Flags = np.zeros(0, np.bool_)
        self.observed = 0  # a count; see `is_observed`
        self._fingerprint: Words = np.zeros(0, np.uint64)
        self._visited: Flags = np.zeros(0, np.bool_)

    @property
    def graph(self) -> Graph:
        return Graph(self.role, self.tosses, self.proofs.span, self.proofs.rows, self.saturated)

    def grow(self, size: int) -> None:
        self.proofs.grow(size)
        self.role, self.tosses = grown(self.role, size), grown(self.tosses, size)
        self.saturated = grown(self.saturated, size)
        self._fingerprint = grown(self._fingerprint, size)
        self._visited = grown(self._visited, size)

    def update(self, problem: Problem, chances: Chances, statements: Ids, derivations: Ids) -> Ids:
        """Read sorted statements and their derivations. Returns those whose role or derivations are new."""
        rows = as_rows(problem.derivations, derivations)
        keys = np.zeros(len(rows), np.uint64)
        for premise, mixer in zip(rows.T[1:], _MIXERS, strict=True):
            keys += problem.seed[premise] * (premise != NO_PREMISE) * mixer
        is_everything = len(statements) == len(problem.origin)
        owner = rows[:, 0] if is_everything else np.searchsorted(statements, rows[:, 0])
        role = _roles(problem, chances, statements)
        tosses = _tosses(problem, chances, statements, role)
        fingerprint = (4 * role + 2 * tosses[:, OWN] + tosses[:, EXCEPTION]).astype(np.uint64)
        np.add.at(fingerprint, owner, keys)
        differs = fingerprint != self._fingerprint[statements]
        rewired: Ids = statements[differs]
        if len(rewired):
            self.observed -= int(self.is_observed(rewired).sum())
            self._fingerprint[statements] = fingerprint
            self.role[statements], self.tosses[statements] = role, tosses
            # Derivations that share their first premise, the axiom, stay together for narrow diagrams.
            order = np.argsort(problem.seed[rows[:, 1]] << np.uint64(40) | keys >> np.uint64(24))
            # A stable sort by owner. Packing the place into the key lets numpy use its fastest sort.
            order = order[np.sort(owner[order].astype(np.int64) << 32 | np.arange(len(order))) & 2**32 - 1]
            counts = np.bincount(owner, minlength=len(statements)).astype(np.int32)
            self.proofs.put(rewired, counts[differs], rows[order[differs[owner[order]]], 1:])
            self.observed += int(self.is_observed(rewired).sum())
        return rewired

    def is_observed(self, statements: Ids) -> Flags:
        """Judged and derived, so that its evidence bears on other statements' coins."""
        return (self.role[statements] >= JUDGED) & (self.proofs.lengths(statements) > 0)

    def consequences(self, derivations: Derivations, sources: Ids, through_judged: bool) -> Ids:
        """The sources and what depends on them. Nothing depends on the proofs of a certain statement."""
        found = [sources]
        self._visited[sources] = True
        while len(found[-1]):
            reached = distinct(derivations.conclusion[derivations.using(found[-1])])
            role = self.role[reached]
            found.append(
                reached[~self._visited[reached] & (role != CERTAIN) & (through_judged | (role < JUDGED))]
            )
            self._visited[found[-1]] = True
        statements = np.concatenate(found)
        self._visited[statements] = False
        return statements


def as_rows(derivations: Derivations, ids: Ids) -> Ids:
    """A conclusion and up to three premises."""
    rows, (owners, premises) = np.full((len(ids), 4), NO_PREMISE, np.int32), derivations.premises_of(ids)
    rows[:, 0], rows[owners, 1 + np.arange(len(owners)) - owners.searchsorted(owners)] = (
        derivations.conclusion[ids],
        premises,
    )
    return rows


def _roles(problem: Problem, chances: Chances, statements: Ids) -> Codes:
    own, origin, judged = chances.own[statements], problem.origin[statements], chances.judged[statements]
    role = np.full(len(statements), UNCERTAIN, np.int8)
    role[own <= 0] = DERIVED
    role[own >= 1] = CERTAIN
    role[judged] = JUDGED
    role[judged & (origin == Origin.DERIVED)] = JUDGED_DERIVED
    role[origin == Origin.ABSENT] = DERIVED
    return role


def _tosses(problem: Problem, chances: Chances, statements: Ids, role: Codes) -> Flags:
    """Chances move with the votes between sweeps, so a statement with votes has both coins even if 0 now."""
    tosses = np.zeros((len(statements), 2), np.bool_)
    tosses[:, OWN] = role == UNCERTAIN
    judged = ids_where(role >= JUDGED)
    if len(judged):
        ids = statements[judged]
        tosses[judged, OWN], tosses[judged, EXCEPTION] = chances.own[ids] > 0, chances.exception[ids] > 0
        voted, votes = problem.votes.match((0,), ids)
        tosses[judged[voted[problem.votes.value[votes] != 0]]] = True
    return tosses
