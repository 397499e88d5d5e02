"""A cone as a circuit of AND and OR, which closes many sampled worlds at once."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.kernel import as_int, kernel
from oxibelief.arrays.types import Flags, Floats, Ids, Words, ids_where
from oxibelief.inference.rules.bits import FULL, draw_uniforms, toss
from oxibelief.inference.rules.cone import Cone
from oxibelief.inference.rules.graph import OWN


class Circuit(NamedTuple):
    """Row 0 is every world. The coins come next, and then the gates, premises first where no cycle is."""

    end: Ids  # row i is the OR of the terms end[i - 1] to end[i]
    terms: Ids  # each the AND of three rows
    coins: int

    @property
    def gates(self) -> Ids:
        return np.arange(1 + self.coins, len(self.end), dtype=np.int32)


class Wiring(NamedTuple):
    """The rows of each statement of the cone, from position 1 on."""

    holds: Ids
    proved: Ids  # some derivation fires; the same as `holds` for a statement that is not excusable


def wire(cone: Cone, has_own: Flags, excusable: Flags) -> tuple[Circuit, Wiring]:
    """The coins are the statements' own, and then, for each excusable one, that of being no exception."""
    counts = np.diff(cone.end[: len(has_own) + 1])
    owners, excused = ids_where(has_own), ids_where(excusable)
    own, is_bound = np.split(np.arange(1, 1 + len(owners) + len(excused), dtype=np.int32), [len(owners)])
    coins, is_gate = len(own) + len(is_bound), (counts > 0) | ~has_own
    holds = (coins + np.cumsum(is_gate.astype(np.int32) + excusable)).astype(np.int32)
    rows = 1 + int(holds.max(initial=0))
    holds[owners] = np.where(is_gate[owners], holds[owners], own)
    proved = holds - excusable

    premises = np.append(np.int32(0), holds)[cone.premises[: counts.sum(), :3]]
    own_terms = np.outer(own[is_gate[owners]], [1, 0, 0])
    bound_terms = np.column_stack([is_bound, proved[excused], np.zeros_like(excused)])
    outputs = np.concatenate([proved.repeat(counts), holds[owners[is_gate[owners]]], holds[excused]])
    terms = np.concatenate([premises, own_terms, bound_terms], dtype=np.int32)[outputs.argsort(kind="stable")]
    end = np.bincount(outputs, minlength=rows).cumsum(dtype=np.int32)
    return Circuit(end, terms, coins), Wiring(holds, proved)


@kernel
def draw_coins(chances: Floats, seeds: Words, first: int, digits: Words, holds: Words) -> None:
    """Fill row 0, and the rows after it."""
    holds[0] = FULL
    for at in range(len(chances)):
        if 0 < chances[at] < 1:
            draw_uniforms(seeds[at], as_int(OWN), first, digits)
        toss(digits, chances[at], holds[at + 1])


@kernel
def close(circuit: Circuit, gates: Ids, holds: Words) -> None:
    """The least closure in these rows. A stretch with a cycle in it is repeated until nothing is added."""
    end, terms, words = circuit.end, circuit.terms, holds.shape[1]
    for gate in gates:
        for word in range(words):
            holds[gate, word] = 0
    start = 0
    while start < len(gates):
        at, last, added = start, gates[start], np.uint64(0)
        while at < len(gates) and gates[at] <= last:
            gate = gates[at]
            for term in range(end[gate - 1], end[gate]):
                a, b, c = terms[term, 0], terms[term, 1], terms[term, 2]
                last = max(last, a, b, c)
                for word in range(words):
                    fires = holds[a, word] & holds[b, word] & holds[c, word]
                    added |= fires & ~holds[gate, word]
                    holds[gate, word] |= fires
            at += 1
        if at == start + 1 or not added:
            start = at
