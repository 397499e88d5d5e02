"""Working memory for kernels. It is no part of the saved state, and each thread has its own."""

import threading
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.rules.bdd import MOST_STEPS, Diagrams, empty_diagrams
from oxibelief.inference.rules.proof_graph import ProofGraph
from oxibelief.inference.rules.subgraph import Subgraph, empty_subgraph


class Workspace(NamedTuple):
    subgraph: Subgraph
    diagrams: Diagrams
    numbers: Floats  # two rows of a number for each node
    level: Ids  # for each position of the subgraph, where its variables come in the diagrams
    holds: Ids  # and its diagram
    listed: Ids  # room for a list of atoms
    seen: Ids  # for each atom; zero between uses


_threads = threading.local()


def workspace(graph: ProofGraph) -> Workspace:
    """Large enough for the whole graph. The system provides only the pages that get used."""
    space: Workspace | None = getattr(_threads, "space", None)
    had = (len(space.subgraph.mark), len(space.subgraph.premises)) if space else (0, 0)
    atoms, premises = max(had[0], len(graph.role)), max(had[1], len(graph.premises))
    if space is None or (atoms, premises) != had:
        numbers, columns = np.zeros((2, MOST_STEPS + 2)), np.zeros((4, atoms + 1), np.int32)
        space = _threads.space = Workspace(
            empty_subgraph(atoms, premises), empty_diagrams(), numbers, *columns
        )
    return space
