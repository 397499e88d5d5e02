"""What the default inference keeps between edits, and the confidences that follow from it."""

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Floats, Ids, Words, ids_where
from oxibelief.inference.chances import Chances
from oxibelief.inference.rules.effort import GENEROUS_STEPS, effort_for
from oxibelief.inference.rules.forward import UNSOLVED, solve
from oxibelief.inference.rules.graph import CERTAIN, JUDGED, KINDS, OWN, TRUTH, Structure
from oxibelief.inference.rules.network import Network
from oxibelief.inference.rules.posterior import Posterior, mark_saturated
from oxibelief.inference.rules.workspace import workspace
from oxibelief.inference.rules.worlds import sample


class Solver:
    def __init__(self) -> None:
        self.structure = Structure()
        self.network = Network()
        self.effort = effort_for(0, 0)
        self.confidence: Floats = np.zeros(0)
        self.leaf: Floats = np.zeros(0)
        self.spread = np.zeros(0, np.float32)  # each leaf as it was when its consequences last followed it
        self._view()

    def grow(self, size: int) -> None:
        self.structure.grow(size)
        self.network.grow(size)
        self.confidence, self.leaf = grown(self.confidence, size), grown(self.leaf, size)
        self.spread = grown(self.spread, size)

    def leaf_odds(self, chances: Chances, statements: Ids) -> Floats:
        """The posterior log-odds of the variables that stand for these statements in others' cones."""
        kinds = np.where(self.structure.is_observed(statements), np.int32(TRUTH), np.int32(OWN))
        return self.network.beliefs(self.structure.graph, chances, KINDS * statements + kinds)

    def work_out(self, seed: Words, statements: Ids) -> None:
        """Set these confidences from the leaves."""
        self._view()
        graph, posterior, space = self._graph, self._posterior, workspace(self._graph)
        mark_saturated(graph, posterior, statements)
        role, has_proofs = graph.role[statements], self.structure.proofs.lengths(statements) > 0
        self.confidence[statements] = self.leaf[statements]
        derived = statements[has_proofs & (role < JUDGED) & (role != CERTAIN)]
        if len(derived):
            chances = np.empty(len(derived))
            solve(graph, posterior, space, derived.reshape(-1, 1), True, self.effort.statement_steps, chances)
            hard = ids_where(chances == UNSOLVED)
            if len(hard):
                chances[hard] = sample(graph, posterior, space.cone, seed, derived[hard], self.effort.worlds)[
                    :-2
                ]
            self.confidence[derived] = np.minimum(chances, 1)

    def together(self, seed: Words, statements: Ids, every: bool) -> float:
        """The probability that all of the statements hold, or else that any does."""
        space, answer = workspace(self._graph), np.empty(1)
        solve(self._graph, self._posterior, space, statements.reshape(1, -1), every, GENEROUS_STEPS, answer)
        if (exact := answer.item()) != UNSOLVED:
            return exact
        shares = sample(self._graph, self._posterior, space.cone, seed, statements, self.effort.worlds)
        if every:
            return _part_of_least(self.confidence[statements], shares[:-2], shares[-2])
        return 1 - _part_of_least(1 - self.confidence[statements], 1 - shares[:-2], 1 - shares[-1])

    def _view(self) -> None:
        network, self._graph = self.network, self.structure.graph
        self._posterior = Posterior(
            self.leaf, network.home, network.nodes.span, network.nodes.rows, self.confidence
        )


def _part_of_least(each: Floats, sampled: Floats, sampled_together: float) -> float:
    """A conjunction, scaled to its least probable event. That is exact if this event implies the others."""
    least = each.argmin()
    return float(each[least] * sampled_together / sampled[least]) if sampled[least] else 0.0
