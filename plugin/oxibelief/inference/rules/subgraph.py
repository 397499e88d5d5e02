"""The part of the proof graph that some atoms rest on, premises first."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.kernel import kernel, subkernel
from oxibelief.arrays.types import Codes, Ids
from oxibelief.inference.rules.proof_graph import CERTAIN, FACTOR, INTRACTABLE, ProofGraph

UNLIMITED = 2**62
TOO_LARGE = -1


class Subgraph(NamedTuple):
    """Atoms are numbered by position. Position 0 stands for all that are certain."""

    atom: Ids
    end: Ids  # position i has the premises from end[i - 1] to end[i]
    premises: Ids  # as in the proof graph, but positions
    mark: NDArray[np.int64]  # for each atom of the graph, `base[0]` + its position; less if outside
    base: NDArray[np.int64]  # this subgraph's and the next one's, so that marks never need clearing
    stack: Ids


def empty_subgraph(atoms: int, premises: int) -> Subgraph:
    return Subgraph(
        atom=np.zeros(atoms + 1, np.int32),
        end=np.zeros(atoms + 1, np.int32),
        premises=np.zeros(premises, np.int32),
        mark=np.zeros(atoms, np.int64),
        base=np.ones(2, np.int64),
        stack=np.zeros(atoms + premises + 1, np.int32),
    )


@subkernel
def position(subgraph: Subgraph, atom: int) -> int:
    """Negative if the atom is outside."""
    return int(subgraph.mark[atom] - subgraph.base[0])


@subkernel
def search(graph: ProofGraph, role: Codes, subgraph: Subgraph, targets: Ids, whole: bool, most: int) -> int:
    """Fill the subgraph depth first, and return its number of positions, or TOO_LARGE past `most` premises.

    Unless `whole`, it stops at factors. The order is also that of a diagram's variables, and keeps it narrow:
    a derivation's last premise, which carries the recursion, is searched first, so that each link lands just
    above the rest of its path.
    """
    base = subgraph.base[0] = subgraph.base[1]
    subgraph.base[1] += 1
    size, used, opened, stack = 1, 0, 0, subgraph.stack
    for target in targets:
        stack[0], depth = target, 1
        while depth:
            depth -= 1
            entry = stack[depth]
            atom = max(entry, ~entry)  # complemented once its premises are done
            if entry >= 0 and subgraph.mark[atom] >= base:
                continue
            subgraph.mark[atom] = base
            if role[atom] == CERTAIN:
                continue
            if role[atom] == INTRACTABLE:
                return TOO_LARGE
            first = graph.span[atom, 0]
            last = graph.span[atom, 1] if whole or role[atom] != FACTOR else first
            if entry >= 0 and first < last:
                opened += last - first
                if opened > most:
                    return TOO_LARGE
                stack[depth] = ~atom
                for at in range(last - 1, first - 1, -1):
                    stack[depth + last - at] = max(graph.premises[at], ~graph.premises[at])
                depth += 1 + last - first
                continue
            for at in range(first, last):
                subgraph.premises[used] = graph.premises[at]
                used += 1
            subgraph.atom[size], subgraph.end[size], subgraph.mark[atom] = atom, used, base + size
            subgraph.base[1] += 1
            size += 1
    for at in range(used):
        premise = subgraph.premises[at]
        place = subgraph.mark[max(premise, ~premise)] - base
        subgraph.premises[at] = place if premise >= 0 else ~place
    return size


@kernel
def gather(graph: ProofGraph, role: Codes, subgraph: Subgraph, targets: Ids, whole: bool, most: int) -> int:
    return search(graph, role, subgraph, targets, whole, most)
