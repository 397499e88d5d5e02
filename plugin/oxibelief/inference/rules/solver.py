"""What the default inference keeps between edits, and the confidences that follow from it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Codes, Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.methods import Method
from oxibelief.inference.rules.batches import BATCH, Bits, count_worlds
from oxibelief.inference.rules.clusters import NONE, beliefs
from oxibelief.inference.rules.forward import Forward
from oxibelief.inference.rules.lanes import BITS, WORDS
from oxibelief.inference.rules.messages import FactorGraph
from oxibelief.inference.rules.planner import GENEROUS, Budget, Plan, budget_for
from oxibelief.inference.rules.proof_graph import CERTAIN, FACTOR, Structure, leaf_variables
from oxibelief.inference.rules.queries import (
    DEPENDENT,
    UNSOLVED,
    Posterior,
    Trees,
    prune,
    solve,
    solve_in_trees,
)
from oxibelief.inference.rules.sampling import Setting, resample
from oxibelief.inference.rules.subgraph import UNLIMITED, gather
from oxibelief.inference.rules.workspace import workspace
from oxibelief.inference.rules.worlds import Worlds
from oxibelief.inference.unaries import Unaries

_DECIMALS = 13  # the last ones depend on which diagram gave the number
_UNSEEN = 1e-6  # the probability of what is possible, but true in no sampled world


class Pending(NamedTuple):
    """The atoms that rounds of messages have reached, whose confidences are yet to follow."""

    changed: Ids
    rewired: Ids
    replanned: Ids
    regrouped: Ids  # those of clusters that are new or gone
    touched: Ids  # by messages


class Solver:
    def __init__(self, most_members: int) -> None:
        self.structure = Structure()
        self.plan = Plan(most_members)
        self.worlds = Worlds()
        self.pending: list[Pending] = []
        self.whole_premises = 0  # where the program is only a part, which gets the budget of the whole
        self.confidence: Floats = np.zeros(0)
        self.leaf: Floats = np.zeros(0)
        self.spread = np.zeros(0, np.float32)  # each leaf as it was when its consequences last followed it
        self._role: Codes = np.zeros(0, np.int8)

    @property
    def budget(self) -> Budget:
        return budget_for(max(self.structure.premises.living, self.whole_premises))

    def grow(self, size: int) -> None:
        self.structure.grow(size)
        self.plan.grow(size)
        self.confidence, self.leaf = grown(self.confidence, size), grown(self.leaf, size)
        self.spread, self._role = grown(self.spread, size), grown(self._role, size)

    def factor_graph(self, unaries: Unaries) -> FactorGraph:
        return self.plan.clusters.factor_graph(self.structure.graph, unaries)

    def leaf_odds(self, unaries: Unaries, atoms: Ids) -> Floats:
        """By the messages."""
        return beliefs(self.factor_graph(unaries), leaf_variables(self.structure.graph, atoms))

    def set_leaves(self, unaries: Unaries, seed: Words, replanned: Ids, touched: Ids) -> Ids:
        """Of these atoms, and of any others that have to be sampled again. Returns them all."""
        graph, factors = self.structure.graph, self.factor_graph(unaries)
        resampled = resample(
            Setting(self.worlds, self.plan, graph, factors, seed, self.budget.batches), replanned, touched
        )
        atoms = distinct(touched, resampled) if len(resampled) else touched
        self.leaf[atoms] = expit(self.leaf_odds(unaries, atoms))
        if len(sampled := atoms[self.plan.is_sampled[atoms]]):
            self.leaf[sampled] = self.worlds.estimate(factors, leaf_variables(graph, sampled))
        prune(graph, self._posterior(), atoms, workspace(graph).seen)
        return atoms

    def work_out(self, unaries: Unaries, seed: Words, atoms: Ids) -> None:
        """Set these confidences from the leaves."""
        graph = self.structure.graph
        prune(graph, self._posterior(), atoms, workspace(graph).seen)
        self.confidence[atoms] = np.where(self._role[atoms] == CERTAIN, 1, self.leaf[atoms])
        derived = atoms[self._is_query(atoms)]
        if len(derived):
            found = self._exactly(unaries, derived.reshape(-1, 1), True, self.budget.query_steps)
            if len(hard := ids_where(found == UNSOLVED)):
                forward, batches = self._forward(unaries, seed, derived[hard]), self.budget.batches
                share = sum(map(count_worlds, forward.batches(self.worlds, batches))) / (batches * BATCH)
                always, ever = forward.extremes()
                found[hard] = np.where(always | ~ever, ever, np.clip(share, _UNSEEN, 1 - _UNSEEN))
            self.confidence[derived] = np.minimum(found, 1).round(_DECIMALS)

    def together(self, unaries: Unaries, seed: Words, atoms: Ids, every: bool) -> float:
        """The probability that all of the atoms hold, or else that any does."""
        exact = self._exactly(unaries, atoms.reshape(1, -1), every, GENEROUS.query_steps).item()
        if exact != UNSOLVED:
            return exact
        worlds = np.hstack(
            list(self._forward(unaries, seed, atoms).batches(self.worlds, self.budget.batches))
        )
        if every:
            return _part_of_least(self.confidence[atoms], worlds)
        return 1 - _part_of_least(1 - self.confidence[atoms], ~worlds)

    def method(self, unaries: Unaries, seed: Words, atom: int) -> tuple[Method, float | None]:
        """How its confidence is found and, if from samples, the standard error."""
        graph, plan, atoms = self.structure.graph, self.plan, np.array([atom], np.int32)
        if self._role[atom] == CERTAIN or self.confidence[atom] == 0:
            return Method.EXACT, None
        subgraph = workspace(graph).subgraph
        leaves = subgraph.atom[1 : gather(graph, self._role, subgraph, atoms, False, UNLIMITED)].copy()
        is_hard = self._is_query(atoms)[0] and (
            self._exactly(unaries, atoms.reshape(1, 1), True, self.budget.query_steps) == UNSOLVED
        )
        if is_hard or plan.is_sampled[leaves].any():
            # Each word holds chains of its own, so the words' means are independent however the chains mix.
            batches = list(self._forward(unaries, seed, atoms).batches(self.worlds, self.budget.batches))
            means = np.bitwise_count(batches).mean(axis=0) / BITS
            return Method.SAMPLING, max(float(means.std(ddof=1) / np.sqrt(WORDS)), 1 / (len(batches) * BATCH))
        homes = plan.home[leaves[plan.home[leaves] != NONE]]
        return Method.MESSAGES if plan.has_others[homes].any() else Method.EXACT, None

    def _is_query(self, atoms: Ids) -> Flags:
        role = self._role[atoms]
        return np.asarray((self.structure.premises.lengths(atoms) > 0) & (role != FACTOR) & (role != CERTAIN))

    def _exactly(self, unaries: Unaries, questions: Ids, every: bool, steps: int) -> Floats:
        graph, posterior, answers = self.structure.graph, self._posterior(), np.empty(len(questions))
        solve(graph, posterior, workspace(graph), questions, every, steps, answers)
        if DEPENDENT in answers:
            clusters = self.plan.clusters
            members = clusters.members
            trees = Trees(self.factor_graph(unaries), members.span, members.rows, clusters.lineages.degree)
            solve_in_trees(graph, posterior, trees, workspace(graph), questions, every, steps, answers)
        return answers

    def _forward(self, unaries: Unaries, seed: Words, targets: Ids) -> Forward:
        return Forward(
            self.structure.graph, self.factor_graph(unaries), self.plan, self._posterior(), seed, targets
        )

    def _posterior(self) -> Posterior:
        plan = self.plan
        return Posterior(
            self.leaf, self.confidence, self._role, plan.is_sampled, plan.home, plan.root, plan.separator
        )


def _part_of_least(each: Floats, worlds: Bits) -> float:
    """A conjunction, scaled to its least probable event. That is exact if this event implies the others."""
    least = each.argmin()
    alone, together = count_worlds(worlds[least]), count_worlds(np.bitwise_and.reduce(worlds))
    return float(each[least] * together / alone) if alone else 0.0
