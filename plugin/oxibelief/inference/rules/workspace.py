"""Working memory for kernels. It is no part of the saved state, and each thread has its own."""

import threading
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.rules.cone import Cone, empty_cone
from oxibelief.inference.rules.diagram import MOST_STEPS, Diagrams, empty_diagrams
from oxibelief.inference.rules.graph import Graph


class Workspace(NamedTuple):
    cone: Cone
    diagrams: Diagrams
    numbers: Floats  # two rows of a number for each node
    # For each position of the cone:
    level: Ids  # where its variables come in the diagrams
    holds: Ids  # its diagram
    owner: Ids  # the tangle that speaks for its leaf
    side: Ids  # which way a path goes at its leaf


_threads = threading.local()


def workspace(graph: Graph) -> Workspace:
    """Large enough for the whole graph. The system provides only the pages that get used."""
    space: Workspace | None = getattr(_threads, "space", None)
    statements, derivations = len(graph.role), len(graph.premises)
    if space is None or len(space.cone.mark) < statements or len(space.cone.rank) < derivations:
        if space is not None:
            statements = max(statements, len(space.cone.mark))
            derivations = max(derivations, len(space.cone.rank))
        cone, numbers = empty_cone(statements, derivations), np.zeros((2, MOST_STEPS + 2))
        space = Workspace(cone, empty_diagrams(), numbers, *np.zeros((4, statements + 1), np.int32))
        _threads.space = space
    return space
