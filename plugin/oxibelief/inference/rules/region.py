"""One round of the default inference. A first run is an update in which everything has changed."""

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import Floats, Ids, distinct, ids_where
from oxibelief.inference.chances import Chances
from oxibelief.inference.problem import Origin, Problem
from oxibelief.inference.rules.effort import effort_for
from oxibelief.inference.rules.graph import EXCEPTION, JUDGED, KINDS, OWN, TRUTH
from oxibelief.inference.rules.lineage import MOST_MEMBERS
from oxibelief.inference.rules.network import WORTH_TELLING
from oxibelief.inference.rules.odds import chance_odds
from oxibelief.inference.rules.solver import Solver

_MOST_PASSES = 200
_SETTLED = 1e-4  # steps in a probability
_INVISIBLE = 2e-5
_FEW_NODES = 2048


class TangleRegion:
    """The statements that changed, and the tangles that they are in."""

    def __init__(self, solver: Solver, problem: Problem, chances: Chances, changed: Ids | None) -> None:
        self._solver, self._problem, self._network = solver, problem, solver.network
        self._is_whole = changed is None
        self._changed = (
            np.arange(len(problem.origin), dtype=np.int32) if changed is None else distinct(changed)
        )
        solver.grow(len(problem.origin))
        self._tangles, self._remade, self._rewired = self._rewire(chances)
        self._graph, statements = solver.structure.graph, self._changed
        if not self._is_whole:
            self._tangles = distinct(self._tangles, self._near(statements))
            small = self._tangles[self._network.nodes.lengths(self._tangles) <= _FEW_NODES]
            # A premise that has just lost its tangle has lost that evidence too, and its voters must hear.
            regrouped = self._remade // KINDS
            regrouped = regrouped[self._network.lineages.sharers[regrouped] <= MOST_MEMBERS]
            statements = distinct(statements, regrouped, self._network.variables(small) // KINDS)
        self._tangles = self._in_order(self._tangles)
        self.judged = statements[self._graph.role[statements] >= JUDGED]
        self._observed = ids_where(solver.structure.is_observed(self.judged))
        self.converged = False

    def sweep(self, chances: Chances) -> tuple[Floats, Floats]:
        self._network.solve(self._graph, chances, self._problem.seed, self._tangles)
        own = KINDS * self.judged + OWN
        cavity = chance_odds(chances.own[self.judged]) + self._network.received[own]
        cavity[self._observed] = self._network.received[KINDS * self.judged[self._observed] + TRUTH]
        return cavity, expit(self._network.beliefs(self._graph, chances, own))

    def finish(self, chances: Chances) -> tuple[Ids, Floats]:
        solver, touched = self._solver, self._settle(chances)
        touched = touched if self._is_whole else distinct(touched, self._rewired)
        knotted = solver.set_leaves(chances, self._problem.seed, touched, is_whole=self._is_whole)
        if self._is_whole:
            solver.spread[touched], moved = solver.leaf[touched], touched
        else:
            moved = distinct(self._changed, self._spread(touched, knotted))
        solver.work_out(self._problem.seed, moved)
        moved = moved[self._problem.origin[moved] != Origin.ABSENT]
        return moved, solver.confidence[moved]

    def _rewire(self, chances: Chances) -> tuple[Ids, Ids, Ids]:
        """Returns the new tangles, the variables of the new and the old, and the rewired statements."""
        solver, problem, structure = self._solver, self._problem, self._solver.structure
        derivations = problem.derivations
        if self._is_whole:
            stale = rewired = structure.update(problem, chances, self._changed, ids_where(derivations.alive))
        else:
            rewired = structure.update(problem, chances, self._changed, derivations.concluding(self._changed))
            stale = structure.consequences(derivations, rewired, through_judged=True)
        before, solver.effort = solver.effort, effort_for(structure.proofs.living, structure.observed)
        if solver.effort.tangle_steps != before.tangle_steps:
            stale = distinct(stale, self._network.lineages.rows[:, 0])
        if solver.effort.worlds != before.worlds:
            rewired = np.arange(len(problem.origin), dtype=np.int32)
        return *self._network.rebuild(structure, problem.seed, stale, solver.effort.tangle_steps), rewired

    def _near(self, statements: Ids) -> Ids:
        """Their tangles. Those round a hub wait for `finish`, which solves them if it has moved enough."""
        network, structure = self._network, self._solver.structure
        near = [self._solver.tangles_of(statements)]
        if len(network.leaks.thinned):  # a leak depends on coins that are not in its tangle
            below = structure.consequences(self._problem.derivations, statements, through_judged=True)
            near.append(below[np.isin(below, network.leaks.thinned)])
        return distinct(*near)

    def _settle(self, chances: Chances) -> Ids:
        """Pass messages until they are still. Returns the statements whose variables may have moved."""
        network, tangles = self._network, self._tangles
        shared = self._changed[network.lineages.sharers[self._changed] > 0]
        variables = distinct(self._remade, KINDS * shared + OWN, KINDS * shared + EXCEPTION)
        touched = [self._changed]
        self.converged = not len(variables) and not len(tangles)
        for passes in range(0 if self.converged else _MOST_PASSES):
            step = network.solve(self._graph, chances, self._problem.seed, tangles)
            variables = (
                network.variables(tangles) if passes else distinct(variables, network.variables(tangles))
            )
            touched.append(variables // KINDS)
            tangles = self._in_order(
                distinct(network.news(self._graph, chances, variables), network.unfinished(tangles))
            )
            self.converged = not len(tangles) or (passes > 0 and step < _SETTLED)
            if self.converged:
                break
        return distinct(*touched)

    def _spread(self, touched: Ids, knotted: Ids) -> Ids:
        """The leaves that have moved enough to matter, with their consequences.

        The tolerance is in log-odds, so that the errors along a chain of any length add up to less than it.
        """
        solver = self._solver
        leaf = solver.leaf[touched]
        variance = leaf * (1 - leaf)
        moved = np.abs(leaf - solver.spread[touched]) > WORTH_TELLING * variance + _INVISIBLE
        if len(self._remade):  # then leaves may go together differently, even where none has moved
            is_hub = self._network.lineages.sharers[touched] > MOST_MEMBERS + 1
            is_regrouped = np.isin(touched, self._remade // KINDS) & ~is_hub
            moved |= is_regrouped & (variance > WORTH_TELLING / 10)
        sources = distinct(touched[moved], knotted, self._rewired)
        solver.spread[sources] = solver.leaf[sources]
        return solver.structure.consequences(self._problem.derivations, sources, through_judged=False)

    def _in_order(self, tangles: Ids) -> Ids:
        return tangles[np.argsort(self._problem.seed[tangles])]
