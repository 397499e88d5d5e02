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
    level: Ids  # for each position of the cone, where its variables come in the diagrams
    holds: Ids  # for each position of the cone, its diagram
    numbers: Floats  # two rows of a number for each node


_threads = threading.local()


def workspace(graph: Graph) -> Workspace:
    """Large enough for the whole graph. The system provides only the pages that get used."""
    space: Workspace | None = getattr(_threads, "space", None)
    statements, derivations = len(graph.role), len(graph.premises)
    if space is None or len(space.cone.mark) < statements or len(space.cone.rank) < derivations:
        if space is not None:
            statements, derivations = (
                max(statements, len(space.cone.mark)),
                max(derivations, len(space.cone.rank)),
            )
        level, holds = np.zeros(statements + 1, np.int32), np.zeros(statements + 1, np.int32)
        numbers = np.zeros((2, MOST_STEPS + 2))
        space = _threads.space = Workspace(
            empty_cone(statements, derivations), empty_diagrams(), level, holds, numbers
        )
    return space
