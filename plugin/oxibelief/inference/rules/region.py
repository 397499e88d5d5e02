"""One round of the default inference. A first run is an update in which everything has changed."""

import numpy as np

from oxibelief.arrays.types import Floats, Ids, distinct, ids_where
from oxibelief.inference.program import GroundProgram, Origin
from oxibelief.inference.rules.clusters import DRIFT
from oxibelief.inference.rules.lineage import HUB
from oxibelief.inference.rules.messages import FactorGraph, pass_messages
from oxibelief.inference.rules.odds import log_odds_of
from oxibelief.inference.rules.proof_graph import EXCEPTION, FACTOR, KINDS, OWN, TRUTH
from oxibelief.inference.rules.solver import Pending, Solver
from oxibelief.inference.rules.workspace import workspace
from oxibelief.inference.unaries import Unaries

_MOST_PASSES = 200
_PASSES_ROUND_LOOPS = 10  # messages there may never be still, and only give the sampler its start
_SETTLED = 1e-4  # steps in a probability
_INVISIBLE = 2e-5
_NOISE = 4  # standard errors by which a sampled leaf may move before its consequences follow
_FEW_NODES = 2048


class ClusterRegion:
    """The atoms that changed, and the clusters that they are in."""

    def __init__(self, solver: Solver, program: GroundProgram, unaries: Unaries, changed: Ids | None) -> None:
        self._solver, self._program, self._clusters = solver, program, solver.plan.clusters
        self._is_whole = changed is None
        atoms = self._changed = (
            np.arange(len(program.origin), dtype=np.int32) if changed is None else distinct(changed)
        )
        solver.grow(len(program.origin))
        structure, clusters = solver.structure, self._clusters
        if program.part:
            solver.whole_premises = program.part.premises
            clusters.elsewhere = np.zeros(len(clusters.received))
        stale = self._rewired = structure.update(program, unaries, atoms)
        if not self._is_whole:
            stale = structure.consequences(program, stale, through_factors=True)
        self._graph = structure.graph
        self._replanned = solver.plan.update(self._graph, program.seed, stale, solver.budget)

        near = self._replanned.clusters
        if not self._is_whole:
            # The clusters round a hub wait for `settle`, which solves them if it has moved enough.
            resting = clusters.lineages.resting_on(self._but_hubs(atoms))
            near = distinct(near, clusters.containing(np.concatenate([atoms, resting])))
            small = near[clusters.nodes.lengths(near) <= _FEW_NODES]
            # A premise that has just lost its cluster has lost that evidence too, and its voters must hear.
            regrouped = self._but_hubs(self._replanned.variables // KINDS)
            atoms = distinct(atoms, regrouped, clusters.variables(small) // KINDS)
        self._near = self._in_order(near)
        self.judged = atoms[unaries.judged[atoms] & (program.origin[atoms] != Origin.ABSENT)]
        self._factors = ids_where(self._graph.role[self.judged] == FACTOR)
        self.converged = False

    def sweep(self, unaries: Unaries) -> Floats:
        self._pass(unaries, self._near)
        own, received = KINDS * self.judged + OWN, self._clusters.received
        cavity: Floats = log_odds_of(unaries.own[self.judged]) + received[own]
        cavity[self._factors] = received[KINDS * self.judged[self._factors] + TRUTH]
        cavity += unaries.potential[self.judged]
        return cavity

    def settle(self, unaries: Unaries) -> None:
        replanned, touched = self._replanned, self._still(unaries)
        self._solver.pending.append(
            Pending(self._changed, self._rewired, replanned.atoms, replanned.variables // KINDS, touched)
        )

    def finish(self, unaries: Unaries) -> tuple[Ids, Floats]:
        solver, seed = self._solver, self._program.seed
        rounds, solver.pending = solver.pending, []
        if self._is_whole:
            moved = solver.set_leaves(unaries, seed, self._replanned.atoms, self._changed)
            solver.spread[moved] = solver.leaf[moved]
        else:
            due = Pending._make(distinct(*each) for each in zip(*rounds, strict=True))
            touched = distinct(due.touched, due.rewired, due.replanned)
            moved = self._spread(due, solver.set_leaves(unaries, seed, due.replanned, touched))
        solver.work_out(unaries, seed, moved)
        self.converged &= not solver.worlds.is_unsettled.any()
        moved = moved[self._program.origin[moved] != Origin.ABSENT]
        return moved, solver.confidence[moved]

    def factor_graph(self, unaries: Unaries) -> FactorGraph:
        return self._solver.factor_graph(unaries)

    def beneath_opaque(self) -> Ids:
        """The atoms that miss some evidence in their messages, since its proofs did not compile."""
        return self._clusters.lineages.edges(ids_where(self._clusters.is_opaque))[1]

    def _pass(self, unaries: Unaries, clusters: Ids) -> float:
        """Once over these clusters, in the order given. Returns the largest step in a probability."""
        if not len(clusters):
            return 0.0
        return pass_messages(self._solver.factor_graph(unaries), clusters, workspace(self._graph).numbers)

    def _still(self, unaries: Unaries) -> Ids:
        """Pass messages until they are still. Returns the atoms whose variables may have moved."""
        clusters, pending, factors = self._clusters, self._near, self._solver.factor_graph(unaries)
        shared = self._changed[clusters.lineages.degree[self._changed] > 0]
        variables = distinct(self._replanned.variables, KINDS * shared + OWN, KINDS * shared + EXCEPTION)
        touched = [self._changed]
        self.converged = not len(variables) and not len(pending)
        for passes in range(0 if self.converged else _MOST_PASSES):
            step = self._pass(unaries, pending)
            variables = (
                clusters.variables(pending) if passes else distinct(variables, clusters.variables(pending))
            )
            touched.append(variables // KINDS)
            pending = self._in_order(
                distinct(clusters.to_update(factors, variables), clusters.unfinished(pending))
            )
            if passes >= _PASSES_ROUND_LOOPS:
                pending = pending[~self._solver.plan.is_sampled[pending]]
            self.converged = not len(pending) or (passes > 0 and step < _SETTLED)
            if self.converged:
                break
        return distinct(*touched)

    def _spread(self, due: Pending, touched: Ids) -> Ids:
        """The leaves that have moved enough to matter, with their consequences.

        The tolerance is in log-odds, so that the errors along a chain of any length add up to less than it.
        """
        solver = self._solver
        leaf, is_sampled = solver.leaf[touched], solver.plan.is_sampled[touched]
        variance = leaf * (1 - leaf)
        tolerance = DRIFT * variance + _INVISIBLE
        if is_sampled.any():
            tolerance += is_sampled * _NOISE * np.sqrt(variance / solver.worlds.count)
        moved = np.abs(leaf - solver.spread[touched]) > tolerance
        # Leaves that were regrouped may go together differently, even where none has moved.
        gripped = self._clusters.lineages.edges(due.replanned[solver.worlds.is_taut(due.replanned)])[1]
        regrouped = self._but_hubs(np.concatenate([due.regrouped, due.replanned, gripped]))
        moved |= np.isin(touched, regrouped) & (variance > DRIFT / 10)
        sources = distinct(touched[moved], due.rewired)
        solver.spread[sources] = solver.leaf[sources]
        found = solver.structure.consequences(self._program, sources, through_factors=False)
        return distinct(due.changed, found)

    def _but_hubs(self, atoms: Ids) -> Ids:
        kept: Ids = atoms[self._clusters.lineages.degree[atoms] <= HUB]
        return kept

    def _in_order(self, clusters: Ids) -> Ids:
        return clusters[np.argsort(self._program.seed[clusters])]
