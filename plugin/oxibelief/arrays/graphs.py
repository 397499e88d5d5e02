"""Graphs, given as two columns of vertices. Most edits meet no edge, and need not load scipy's routines."""

from typing import Any

import numpy as np

from oxibelief.arrays.types import Ids


def components(size: int, left: Ids, right: Ids, *, strong: bool = False) -> Ids:
    """The lowest vertex of each vertex's component. With `strong`, the edges are directed."""
    lowest = np.arange(size, dtype=np.int32)
    if not len(left):
        return lowest
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(_matrix(size, left, right), directed=strong, connection="strong")[1]
    np.minimum.at(lowest := np.full(size, size, np.int32), labels, np.arange(size, dtype=np.int32))
    found: Ids = lowest[labels]
    return found


def breadth_first(size: int, left: Ids, right: Ids, roots: Ids) -> tuple[Ids, Ids]:
    """For each vertex, when the search from `roots` reaches it, and from where; -1 for a root."""
    rank, parent = np.zeros(size + 1, np.int32), np.full(size + 1, size, np.int32)
    if len(left):
        from scipy.sparse.csgraph import breadth_first_order

        links = np.concatenate([left, right, np.full_like(roots, size)]), np.concatenate([right, left, roots])
        order, parent = breadth_first_order(_matrix(size + 1, *links), size)
        rank[order] = np.arange(len(order))
    return rank[:size], np.where((parent < 0) | (parent == size), np.int32(-1), parent)[:size]


def _matrix(size: int, left: Ids, right: Ids) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(left)), (left, right)), (size, size))
