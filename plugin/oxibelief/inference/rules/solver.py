"""The default inference. A first run is an update in which everything changed."""

import numpy as np
from scipy.special import expit

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.chances import Chances
from oxibelief.inference.problem import Origin, Problem
from oxibelief.inference.rules.effort import GENEROUS_STEPS, effort_for
from oxibelief.inference.rules.forward import UNSOLVED, Posterior, mark_saturated, solve, solve_each
from oxibelief.inference.rules.graph import EXCEPTION, JUDGED, KINDS, OWN, TRUTH, Structure
from oxibelief.inference.rules.lineage import MOST_MEMBERS
from oxibelief.inference.rules.network import Network
from oxibelief.inference.rules.odds import chance_odds
from oxibelief.inference.rules.workspace import workspace
from oxibelief.inference.rules.worlds import sample

_MOST_PASSES = 200
_SETTLED = 1e-4
_WORTH_PUBLISHING = 5e-4  # a change in the probability of a statement that the edit only touched from afar
_FEW_NODES = 2048


class Solver:
    def __init__(self) -> None:
        self.structure = Structure()
        self.network = Network()
        self.confidence: Floats = np.zeros(0)
        self.leaf: Floats = np.zeros(0)  # as of when its consequences were last worked out
        self.posterior = self._posterior()
        self._effort = effort_for(0, 0)

    def focus(self, problem: Problem, chances: Chances, changed: Ids | None) -> "TangleRegion":
        size, structure, derivations = len(problem.origin), self.structure, problem.derivations
        structure.grow(size)
        self.network.grow(size)
        self.confidence, self.leaf = grown(self.confidence, size), grown(self.leaf, size)
        if changed is None:
            changed = np.arange(size, dtype=np.int32)
            stale = rewired = structure.update(problem, chances, changed, ids_where(derivations.alive))
        else:
            changed = distinct(changed)
            rewired = structure.update(problem, chances, changed, derivations.concluding(changed))
            stale = structure.consequences(derivations, rewired, through_judged=True)
        before, self._effort = self._effort, effort_for(structure.proofs.living, structure.observed)
        if self._effort.tangle_steps != before.tangle_steps:
            stale = distinct(stale, self.network.lineages.rows[:, 0])
        if self._effort.worlds != before.worlds:
            rewired = np.arange(size, dtype=np.int32)
        tangles, variables = self.network.rebuild(structure, problem.seed, stale, self._effort.tangle_steps)
        return TangleRegion(self, problem, changed, rewired, tangles, variables)

    def leaf_variables(self, statements: Ids) -> Ids:
        """The variables that stand for these statements in the cones of their consequences."""
        return KINDS * statements + np.where(
            self.structure.is_observed(statements), np.int32(TRUTH), np.int32(OWN)
        )

    def work_out(self, seed: Words, statements: Ids) -> None:
        """Set these confidences from the leaves."""
        graph, effort = self.structure.graph, self._effort
        self.posterior = self._posterior()
        space = workspace(graph)
        mark_saturated(graph, self.posterior, statements)
        solve_each(graph, self.posterior, space, statements, effort.statement_steps)
        unsolved = statements[self.confidence[statements] == UNSOLVED]
        if len(unsolved):
            self.confidence[unsolved] = sample(
                graph, self.posterior, space.cone, seed, unsolved, effort.worlds
            )[:-2]

    def together(self, seed: Words, statements: Ids, every: bool) -> float:
        """The probability that all of the statements hold, or else that any does."""
        graph, effort = self.structure.graph, self._effort
        space = workspace(graph)
        chance = solve(graph, self.posterior, space, statements, every, GENEROUS_STEPS)
        if chance != UNSOLVED:
            return chance
        # As a share of the statement that bounds the result, which is exact if that implies the others.
        shares = sample(graph, self.posterior, space.cone, seed, statements, effort.worlds)
        confidence = self.confidence[statements]
        if every:
            least = confidence.argmin()
            return float(confidence[least] * shares[-2] / shares[least]) if shares[least] else 0.0
        most = confidence.argmax()
        return (
            float(1 - (1 - confidence[most]) * (1 - shares[-1]) / (1 - shares[most]))
            if shares[most] < 1
            else 1.0
        )

    def _posterior(self) -> Posterior:
        network = self.network
        return Posterior(
            self.leaf, network.home, network.layer, network.nodes.span, network.nodes.rows, self.confidence
        )


class TangleRegion:
    """The statements that changed, and the tangles that they are in."""

    def __init__(
        self, solver: Solver, problem: Problem, changed: Ids, rewired: Ids, made: Ids, freed: Ids
    ) -> None:
        self._solver, self._problem, self._changed, self._rewired = solver, problem, changed, rewired
        self._graph, network = solver.structure.graph, solver.network
        self._is_whole = len(changed) == len(problem.origin)
        # The tangles around a hub wait until `finish`, and are solved only if it has moved enough.
        near = changed[network.lineages.sharers[changed] <= MOST_MEMBERS]
        self._tangles = self._in_order(made if self._is_whole else distinct(made, network.holding(near)))
        self._freed = freed
        nearby = network.variables(self._tangles[network.nodes.lengths(self._tangles) <= _FEW_NODES]) // KINDS
        statements = changed if self._is_whole else distinct(changed, nearby)
        self.judged = statements[self._graph.role[statements] >= JUDGED]
        self._observed = ids_where(solver.structure.is_observed(self.judged))
        self.converged = False

    def sweep(self, chances: Chances) -> tuple[Floats, Floats]:
        received = self._solver.network.received
        self._solver.network.solve(self._graph, chances, self._tangles)
        own = KINDS * self.judged + OWN
        cavity = chance_odds(chances.own[self.judged]) + received[own]
        cavity[self._observed] = received[KINDS * self.judged[self._observed] + TRUTH]
        return cavity, expit(self._solver.network.beliefs(self._graph, chances, own))

    def finish(self, chances: Chances) -> tuple[Ids, Floats]:
        solver, network = self._solver, self._solver.network
        touched = self._settle(chances)
        leaf = expit(network.beliefs(self._graph, chances, solver.leaf_variables(touched)))
        leaf[self._graph.role[touched] == 0] = 0
        if self._is_whole:
            solver.leaf[touched], moved = leaf, touched
        else:
            moved = self._spread(touched, leaf)
        solver.work_out(self._problem.seed, moved)
        moved = moved[self._problem.origin[moved] != Origin.ABSENT]
        return moved, solver.confidence[moved]

    def _settle(self, chances: Chances) -> Ids:
        """Pass messages until they are still. Returns the statements whose variables may have moved."""
        network, graph = self._solver.network, self._graph
        shared = self._changed[network.lineages.sharers[self._changed] > 0]
        variables = distinct(self._freed, KINDS * shared + OWN, KINDS * shared + EXCEPTION)
        touched, tangles = [self._changed, variables // KINDS], self._tangles
        for passes in range(_MOST_PASSES):
            step = network.solve(graph, chances, tangles)
            variables = distinct(network.variables(tangles), *([] if passes else [variables]))
            touched.append(variables // KINDS)
            tangles = self._in_order(network.news(graph, chances, variables))
            self.converged = not len(tangles) or (passes > 0 and step < _SETTLED)
            if self.converged:
                break
        return distinct(*touched)

    def _spread(self, touched: Ids, leaf: Floats) -> Ids:
        """Take in the leaves that have moved enough, and return them with their consequences."""
        solver, home = self._solver, self._solver.network.home
        change = np.abs(leaf - solver.leaf[touched])
        is_near = np.isin(touched, self._changed) | np.isin(home[touched], self._tangles)
        is_near |= np.isin(touched, distinct(self._rewired, self._freed // KINDS))
        moved = is_near | (change > _WORTH_PUBLISHING)
        solver.leaf[touched[moved]] = leaf[moved]
        sources = distinct(touched[moved], self._rewired)
        return solver.structure.consequences(self._problem.derivations, sources, through_judged=False)

    def _in_order(self, tangles: Ids) -> Ids:
        return tangles[np.argsort(self._problem.seed[tangles])]
