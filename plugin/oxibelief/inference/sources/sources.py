"""Keeps the sources' implicit votes current, placing them again only when a change can have moved them."""

import numpy as np

from oxibelief.arrays.table import Table, grown
from oxibelief.arrays.types import Codes, Floats, Ids, distinct
from oxibelief.inference.program import Coverage, GroundProgram
from oxibelief.inference.sources.entailment import consequences
from oxibelief.inference.sources.placement import ImplicitVotes, place


class Sources:
    def __init__(self) -> None:
        self.votes: dict[Coverage, ImplicitVotes] = {}
        self._pairs: Ids = np.empty((0, 2), np.int32)
        self._coverage: Codes = np.empty(0, np.int8)
        self._entailed = Table(width=1)
        self._properties = Table(width=1)
        self._fingerprint: Floats = np.empty(0)
        self._derivations = (0, 0)

    def refresh(self, program: GroundProgram, changed: Ids) -> dict[Coverage, ImplicitVotes]:
        """Returns the former votes of each kind of source whose votes are now different."""
        pairs = program.claims.pairs
        if not (len(pairs) or len(self._pairs)):
            return {}
        is_same = (pairs is self._pairs or np.array_equal(pairs, self._pairs)) and np.array_equal(
            program.coverage[: len(self._coverage)], self._coverage
        )
        if is_same and not self._reaches_claims(program, changed):
            return {}

        votes, entailed = place(program)
        self._pairs, self._coverage = pairs, program.coverage.copy()
        self._entailed, self._properties = Table(width=1), Table(width=1)
        self._entailed.append(entailed[:, None])
        self._properties.intern(program.claims.triples[entailed, 1])
        self._fingerprint, self._derivations = _fingerprint(program, slice(None)), _derivation_marks(program)

        former = {}
        for kind in sorted(votes | self.votes):
            old, new = (each.get(kind, ImplicitVotes()) for each in (self.votes, votes))
            if not new.equals(old):
                former[kind], self.votes[kind] = old, new
        return former

    def _reaches_claims(self, program: GroundProgram, changed: Ids) -> bool:
        self._fingerprint = grown(self._fingerprint, len(program.origin))
        fingerprint, marks = _fingerprint(program, changed), _derivation_marks(program)
        if marks == self._derivations and np.array_equal(fingerprint, self._fingerprint[changed]):
            return False
        self._fingerprint[changed], self._derivations = fingerprint, marks
        derivations = program.derivations
        reached = consequences(derivations, changed)
        near = distinct(reached, derivations.premises_of(derivations.using(reached))[1])
        has_property = self._properties.find(program.claims.triples[reached, 1]) >= 0
        return bool(has_property.any() or (self._entailed.find(near) >= 0).any())


def _fingerprint(program: GroundProgram, ids: Ids | slice) -> Floats:
    """One number for all that placement reads of a statement."""
    return np.asarray(4.0 * program.origin[ids] + 2.0 * program.claims.trusted[ids] + program.given[ids])


def _derivation_marks(program: GroundProgram) -> tuple[int, int]:
    return len(program.derivations), int(np.count_nonzero(program.derivations.alive))
