"""Anderson acceleration, which finds a fixed point in about a quarter of the steps of plain iteration.

Anderson (1965), Iterative Procedures for Nonlinear Integral Equations.
"""

import numpy as np

from oxibelief.arrays.types import Floats

_MEMORY = 12  # with 6, a million simulated votes take twice the sweeps
_RIDGE = 1e-6  # keeps the least-squares problem regular when residuals repeat
# The growth of the squared residual that discards the history. Without this restart, or without the one
# below, one more of 400 random small problems fails to converge.
_MOST_GROWTH = 4
_LONGEST = 8.0  # of a correction, in log-odds. Residuals that hardly change would point arbitrarily far


class Anderson:
    def __init__(self) -> None:
        self._least = np.inf
        self._results: list[Floats] = []
        self._residuals: list[Floats] = []

    def next_guess(self, guess: Floats, result: Floats) -> Floats:
        """Given that a step took `guess` to `result`, the mix of recent results that should move least."""
        residual = result - guess
        size = float(np.einsum("k,k", residual, residual))  # BLAS would leave its threads spinning
        if size > _MOST_GROWTH * self._least:
            self._results, self._residuals, self._least = [], [], size
        self._least = min(self._least, size)
        self._results = [*self._results[1 - _MEMORY :], result]
        self._residuals = [*self._residuals[1 - _MEMORY :], residual]
        if len(self._results) < 2:
            return result

        changes = np.diff(self._residuals, axis=0)
        gram = np.einsum("ik,jk->ij", changes, changes)
        gram += np.diag(_RIDGE * gram.diagonal() + 1e-30)
        mix = np.linalg.solve(gram, np.einsum("ik,k->i", changes, residual))
        correction = -np.einsum("i,ik->k", mix, np.diff(self._results, axis=0))
        if np.einsum("k,k", correction, residual) + size < 0:
            # Going against the plain step leads to fixed points that repel it.
            self._results, self._residuals = [], []
            return result
        return np.asarray(result + correction / max(1, np.abs(correction).max() / _LONGEST))
