"""The derivations as the kernels read them, in an order that depends on content and not on ids."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Codes, Flags, Ids, Words, ids_where, ranges
from oxibelief.inference.program import GroundProgram, Origin
from oxibelief.inference.rules import clauses
from oxibelief.inference.rules.lists import Lists
from oxibelief.inference.unaries import Unaries

# An atom's role. A factor has both evidence and derivations, so it is what ties variables together.
DERIVED, CERTAIN, UNCERTAIN, FACTOR = range(4)
INTRACTABLE = 4  # for a while, to end any search that meets it

# The variables of atom a are numbered KINDS * a + kind. It holds if OWN, or if PROVED and not EXCEPTION.
OWN, EXCEPTION, PROVED, TRUTH = range(4)
KINDS = 4


class ProofGraph(NamedTuple):
    role: Codes
    has_variable: Flags  # by atom, for OWN and EXCEPTION
    span: Ids  # each atom's part of `premises`
    premises: Ids  # each derivation's, from last to first. The one that ends a derivation is complemented


class Structure:
    """Keeps the proof graph in step with the program."""

    def __init__(self) -> None:
        self.role: Codes = np.zeros(0, np.int8)
        self.has_variable: Flags = np.zeros((0, 2), np.bool_)
        self.premises = Lists(np.zeros(0, np.int32))
        self._fingerprint: Words = np.zeros(0, np.uint64)

    @property
    def graph(self) -> ProofGraph:
        return ProofGraph(self.role, self.has_variable, self.premises.span, self.premises.rows)

    def grow(self, size: int) -> None:
        self.premises.grow(size)
        self.role, self.has_variable = grown(self.role, size), grown(self.has_variable, size)
        self._fingerprint = grown(self._fingerprint, size)

    def update(self, program: GroundProgram, unaries: Unaries, atoms: Ids) -> Ids:
        """Read these sorted atoms again. Returns those whose role, variables or derivations are new."""
        is_everything = len(atoms) == len(program.origin)
        conclusions, counts, premises = clauses.listed(program, None if is_everything else atoms)
        owner = conclusions if is_everything else atoms.searchsorted(conclusions)
        starts = counts.cumsum(dtype=np.int32) - counts
        keys = _mixed(np.add.reduceat(program.seed[premises], starts))
        lengths = np.bincount(owner, counts, len(atoms)).astype(np.int32)

        role, has_variable = _roles(program, unaries, atoms, lengths > 0)
        fingerprint = (4 * role + 2 * has_variable[:, OWN] + has_variable[:, EXCEPTION]).astype(np.uint64)
        np.add.at(fingerprint, owner, keys)
        differs = fingerprint != self._fingerprint[atoms]
        if differs.any():
            self._fingerprint[atoms], self.role[atoms], self.has_variable[atoms] = (
                fingerprint,
                role,
                has_variable,
            )
            # Derivations that share their first premise, the axiom, stay together for narrow diagrams.
            order = np.argsort(program.seed[premises[starts]] << np.uint64(40) | keys >> np.uint64(24))
            # A stable sort by owner. Packing the place into the key lets numpy use its fastest sort.
            order = order[np.sort(owner[order].astype(np.int64) << 32 | np.arange(len(order))) & 2**32 - 1]
            backwards = order[differs[owner[order]]][::-1]
            premises[starts] = ~premises[starts]
            listed = premises[ranges(starts[backwards], counts[backwards])][::-1]
            self.premises.put(atoms[differs], lengths[differs], listed)
        rewired: Ids = atoms[differs]
        return rewired

    def consequences(self, program: GroundProgram, sources: Ids, *, through_factors: bool) -> Ids:
        """The sources and what depends on them. Nothing depends on the proofs of a certain atom."""
        found, is_found = [sources], np.zeros(len(self.role), np.bool_)
        while len(found[-1]):
            is_found[found[-1]] = True
            reached = clauses.conclusions_of(program, found[-1])
            role = self.role[reached]
            found.append(
                reached[~is_found[reached] & (role != CERTAIN) & (through_factors | (role != FACTOR))]
            )
        return np.concatenate(found)


def leaf_variables(graph: ProofGraph, atoms: Ids) -> Ids:
    """What stands for each atom in the proofs of others: a factor's truth, or else its own variable."""
    return KINDS * atoms + np.where(graph.role[atoms] == FACTOR, np.int32(TRUTH), np.int32(OWN))


def _mixed(keys: Words) -> Words:
    """So that a sum of these tells one set of derivations from another with the same premises overall."""
    return (keys ^ keys >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)


def _roles(program: GroundProgram, unaries: Unaries, atoms: Ids, is_derived: Flags) -> tuple[Codes, Flags]:
    own, judged = unaries.own[atoms], unaries.judged[atoms] | (unaries.potential[atoms] != 0)
    role = np.full(len(atoms), UNCERTAIN, np.int8)
    role[(own <= 0) & ~judged] = DERIVED
    role[(own >= 1) & ~judged] = CERTAIN
    role[judged & is_derived] = FACTOR
    role[program.origin[atoms] == Origin.ABSENT] = DERIVED

    has_variable = np.zeros((len(atoms), 2), np.bool_)
    has_variable[:, OWN] = role == UNCERTAIN
    if len(at := ids_where(role == FACTOR)):
        has_variable[at, OWN], has_variable[at, EXCEPTION] = own[at] > 0, unaries.exception[atoms[at]] > 0
        # Votes move both probabilities between sweeps, so there must be a variable even where it is 0 now.
        voted, votes = program.votes.match((0,), atoms[at])
        has_variable[at[voted[program.votes.value[votes] != 0]]] = True
    return role, has_variable
