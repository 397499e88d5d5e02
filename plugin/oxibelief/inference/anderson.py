"""Anderson acceleration, which finds a fixed point in far fewer steps than plain iteration.

Anderson (1965), Iterative Procedures for Nonlinear Integral Equations.
"""

import numpy as np

from oxibelief.arrays.types import Floats

_MEMORY = 6
_PLAIN_STEPS = 2  # the first steps are too far from linear to extrapolate
_TRUST_RADIUS = 0.5
_RIDGE = 1e-6


class Anderson:
    def __init__(self, importance: Floats) -> None:
        """`importance` weighs each coordinate's squared residual."""
        self._scale = np.sqrt(importance)
        self._steps = 0
        self._least = np.inf
        self._results: list[Floats] = []
        self._residuals: list[Floats] = []

    def next_guess(self, guess: Floats, result: Floats) -> Floats:
        """Given that a step took `guess` to `result`, the mix of recent results that should move least."""
        residual = (result - guess) * self._scale
        size = float(residual @ residual)
        self._steps += 1
        if self._steps <= _PLAIN_STEPS or size > 4 * self._least:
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
        if (correction * self._scale) @ residual + size < 0:
            # Going against the plain step leads to fixed points that repel it.
            self._results, self._residuals = [], []
            return result
        return np.asarray(result + correction / max(1, np.abs(correction).max() / _TRUST_RADIUS))
