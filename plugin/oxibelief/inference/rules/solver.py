"""What the default inference keeps between edits, and the confidences that follow from it."""

import numpy as np
from scipy.special import expit

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.chances import Chances
from oxibelief.inference.rules.effort import GENEROUS_STEPS, effort_for
from oxibelief.inference.rules.forward import UNSOLVED, solve
from oxibelief.inference.rules.graph import CERTAIN, JUDGED, KINDS, OWN, TRUTH, Structure
from oxibelief.inference.rules.knot_finding import KnotSearch
from oxibelief.inference.rules.knot_sampling import sample_knot
from oxibelief.inference.rules.knots import Knots
from oxibelief.inference.rules.lineage import MOST_MEMBERS
from oxibelief.inference.rules.network import Network
from oxibelief.inference.rules.posterior import Posterior, mark_saturated
from oxibelief.inference.rules.workspace import workspace
from oxibelief.inference.rules.worlds import sample


class Solver:
    def __init__(self, most_knotted: int) -> None:
        self._most_knotted = most_knotted
        self.structure = Structure()
        self.network = Network()
        self.knots = Knots()
        self.effort = effort_for(0, 0)
        self.confidence: Floats = np.zeros(0)
        self.leaf: Floats = np.zeros(0)
        self.spread = np.zeros(0, np.float32)  # each leaf as it was when its consequences last followed it
        self._view()

    def grow(self, size: int) -> None:
        self.structure.grow(size)
        self.network.grow(size)
        self.knots.grow(size)
        self.confidence, self.leaf = grown(self.confidence, size), grown(self.leaf, size)
        self.spread = grown(self.spread, size)

    def leaf_odds(self, chances: Chances, statements: Ids) -> Floats:
        """The posterior log-odds of the variables that stand for these statements in others' cones."""
        kinds = np.where(self.structure.is_observed(statements), np.int32(TRUTH), np.int32(OWN))
        return self.network.beliefs(self.structure.graph, chances, KINDS * statements + kinds)

    def tangles_of(self, statements: Ids) -> Ids:
        """Those that they are members of, and those that rest on their coins, unless these are hubs."""
        network = self.network
        sharers = network.lineages.sharers[statements]
        resting = network.holding(statements[(sharers > 0) & (sharers <= MOST_MEMBERS)])
        return distinct(resting, network.home[statements[self.structure.is_observed(statements)]])

    def set_leaves(self, chances: Chances, seed: Words, statements: Ids, *, is_whole: bool) -> Ids:
        """From the messages or, in a knot, from its worlds. Returns the leaves of knots made or undone."""
        network, knots = self.network, self.knots
        untied = knots.untie(statements)
        statements = distinct(statements, untied) if len(untied) else statements
        search = KnotSearch(self.structure.graph, network, knots, seed, self._most_knotted)
        # An edit may have cut a knot down to size at a tangle that is on no loop itself.
        groups, absorbed = search.around(self.tangles_of(statements), least_shared=2 if is_whole else 1)
        for ids in statements, absorbed:
            self.leaf[ids] = expit(self.leaf_odds(chances, ids))
        sampled = (sample_knot(search, chances, each, self.effort.worlds) for each in groups)
        made = [knot for knot in sampled if knot]
        for knot in made:
            knots.add(knot)
            self.leaf[knot.leaves] = _corrected(expit(self.leaf_odds(chances, knot.leaves)), knot.worlds)
        return distinct(untied, absorbed, *(knot.leaves for knot in made))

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
                chances[hard] = self._sample(seed, derived[hard])[:-2]
            self.confidence[derived] = np.minimum(chances, 1)

    def together(self, seed: Words, statements: Ids, every: bool) -> float:
        """The probability that all of the statements hold, or else that any does."""
        space, answer = workspace(self._graph), np.empty(1)
        solve(self._graph, self._posterior, space, statements.reshape(1, -1), every, GENEROUS_STEPS, answer)
        if (exact := answer.item()) != UNSOLVED:
            return exact
        shares = self._sample(seed, statements)
        if every:
            return _part_of_least(self.confidence[statements], shares[:-2], shares[-2])
        return 1 - _part_of_least(1 - self.confidence[statements], 1 - shares[:-2], 1 - shares[-1])

    def _sample(self, seed: Words, targets: Ids) -> Floats:
        cone = workspace(self._graph).cone
        return sample(self._graph, self._posterior, self.knots, cone, seed, targets, self.effort.worlds)

    def _view(self) -> None:
        network, self._graph = self.network, self.structure.graph
        self._posterior = Posterior(
            self.leaf,
            network.home,
            self.knots.number,
            network.nodes.span,
            network.nodes.rows,
            self.confidence,
        )


def _corrected(by_messages: Floats, worlds: Words) -> Floats:
    """The nearest values within a standard error of the sampled ones, so that what is rare stays possible."""
    count = 64 * worlds.shape[1]
    share = np.bitwise_count(worlds).sum(axis=1) / count
    error = np.sqrt((share * (1 - share) + 1 / count) / count)
    return np.asarray(by_messages.clip(share - error, share + error))


def _part_of_least(each: Floats, sampled: Floats, sampled_together: float) -> float:
    """A conjunction, scaled to its least probable event. That is exact if this event implies the others."""
    least = each.argmin()
    return float(each[least] * sampled_together / sampled[least]) if sampled[least] else 0.0
