"""The strongest proofs of statements, as finite trees."""

from dataclasses import dataclass

import numpy as np

from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.curation.axioms import Axioms
from oxibelief.curation.naming import Namer, Statement
from oxibelief.store.tables import Tables

_STEPS_SHOWN = 8
_STEP_COST = 1e-6  # among equally strong proofs, the shortest wins
_LEAST_CONFIDENCE = 1e-9  # a refuted premise still makes a proof, though the last one chosen


@dataclass(frozen=True)
class Premise:
    statement: Statement
    is_weakest: bool
    step: "Step | None"  # None where it is taken as given, or where the tree is cut short


@dataclass(frozen=True)
class Step:
    rule: str  # such as "inverseRule"; or the name of a user's rule
    premises: tuple[Premise, ...]  # without the triples that only spell out a class expression
    strength: float = 1.0  # the probability that the step holds, given its premises


@dataclass(frozen=True)
class Proof:
    step: Step
    weakest: Statement | None  # None if every premise is certain; it may lie beyond the steps shown
    is_complete: bool  # whether every step is shown


def following(tables: Tables, frontier: Ids) -> Flags:
    """These statements, and all that follows from them."""
    derivations, seen = tables.derivations, np.zeros(len(tables.statements), np.bool_)
    while len(frontier):
        seen[frontier] = True
        frontier = distinct(derivations.conclusion[derivations.using(frontier)])
        frontier = frontier[~seen[frontier]]
    return seen


class ProofSearch:
    """Finds proofs of `goals` from the statements marked in `given`. No goal serves as a premise.

    A proof costs the sum of its premises' −log confidence and its steps' −log strength. Costs only fall as
    the search goes on, and every step adds to them, so the cheapest derivations form no cycle.
    """

    def __init__(self, tables: Tables, namer: Namer, goals: Ids, given: Flags) -> None:
        self._derivations, self._namer = tables.derivations, namer
        self._confidence, self._summary = tables.confidence, tables.summary
        self._keys, self._rules = tables.inputs.key_high, tables.rules
        self._firing, self._axioms = tables.firing, Axioms(tables)
        self._cost = np.full(len(given), np.inf)
        self._best = np.full(len(given), -1, np.int32)
        self._relax(self._gather(goals, given))

    def strongest(self, goal: int, count: int) -> Ids:
        """The derivations that end its best proofs."""
        found = self._derivations.concluding(np.array([goal], np.int32))
        found = found[np.isfinite(self._costs(found))]
        return found[self._ranking(found, self._costs(found))[:count]]

    def provable(self, goals: Ids) -> Ids:
        found = self._derivations.concluding(goals)
        return distinct(self._derivations.conclusion[found[np.isfinite(self._costs(found))]])

    def involved(self, goals: Ids) -> Ids:
        """These goals, and the statements of all their best proofs."""
        found = self._derivations.concluding(goals)
        return distinct(goals, self._used_by(found[np.isfinite(self._costs(found))].tolist()))

    def rests_on(self, goal: int) -> Ids:
        """The given statements of its best proof, the nearest first."""
        used = self._used_by(self.strongest(goal, 1).tolist())
        return used[self._best[used] < 0]

    def proof(self, derivation: int) -> Proof:
        used = self._used_by([derivation])
        is_proved = self._best[used] >= 0
        # A derived premise only passes on the doubt beneath it, unless people have doubted it too.
        blamable = used[
            ~is_proved | self._summary.false_votes[used].astype(bool) | (self._summary.verdict[used] < 0)
        ]
        weakest = int(blamable[self._confidence[blamable].argmin()])
        proved = used[is_proved].tolist()
        marked = weakest if self._confidence[weakest] < 1 else None
        return Proof(
            self._step(derivation, set(proved[: _STEPS_SHOWN - 1]), marked),
            None if marked is None else self._namer.statement(marked),
            is_complete=len(proved) < _STEPS_SHOWN,
        )

    def _used_by(self, derivations: list[int]) -> Ids:
        """Every statement of the proofs that they end, the nearest first."""
        used: dict[int, bool] = {}
        for each in derivations:  # the list grows meanwhile
            for premise in self._derivations.premise_list(each):
                if premise not in used:
                    used[premise] = True
                    if self._best[premise] >= 0:
                        derivations.append(self._best[premise])
        return np.fromiter(used, np.int32)

    def _step(self, derivation: int, unexplained: set[int], weakest: int | None) -> Step:
        premises = []
        conclusion = int(self._derivations.conclusion[derivation])
        for premise in self._axioms.without_parts(self._derivations.premise_list(derivation), conclusion):
            step = None
            if premise in unexplained:
                unexplained.remove(premise)
                step = self._step(self._best[premise], unexplained, weakest)
            premises.append(Premise(self._namer.statement(premise), premise == weakest, step))
        rule = self._namer.rule(self._rules[self._derivations.rule[derivation]].name)
        return Step(rule, tuple(premises), float(self._firing[derivation]))

    def _gather(self, goals: Ids, given: Flags) -> list[Ids]:
        """Price the given statements that the goals rest on. Returns the derivations between, by distance."""
        seen = np.zeros(len(given), np.bool_)
        seen[goals] = True
        layers = [self._derivations.concluding(goals)]
        while len(layers[-1]):
            new = distinct(self._derivations.premises_of(layers[-1])[1])
            new = new[~seen[new]]
            seen[new] = True
            is_leaf = given[new]
            self._cost[new[is_leaf]] = self._own_cost(new[is_leaf])
            layers.append(self._derivations.concluding(new[~is_leaf]) if len(new) else NO_IDS)
        return layers[1:-1]

    def _relax(self, layers: list[Ids]) -> None:
        improved = True
        while improved:
            improved = False
            for layer in reversed(layers):
                conclusions = self._derivations.conclusion[layer]
                costs = np.maximum(self._costs(layer), self._own_cost(conclusions))
                better = ids_where(costs < self._cost[conclusions])
                if len(better):
                    better = better[self._ranking(layer[better], costs[better])]
                    winners, first = np.unique(conclusions[better], return_index=True)
                    self._cost[winners], self._best[winners] = costs[better[first]], layer[better[first]]
                    improved = True

    def _ranking(self, derivations: Ids, costs: Floats) -> Ids:
        """Ties are settled by content, so that the order of loading does not show."""
        owners, premises = self._derivations.premises_of(derivations)
        keys = np.zeros(len(derivations), np.uint64)
        np.add.at(keys, owners, self._keys[premises])
        return np.lexsort((keys, costs)).astype(np.int32)

    def _costs(self, derivations: Ids) -> Floats:
        owners, premises = self._derivations.premises_of(derivations)
        own = _STEP_COST - np.log(np.maximum(self._firing[derivations], _LEAST_CONFIDENCE))
        return np.asarray(np.bincount(owners, self._cost[premises], len(derivations)) + own)

    def _own_cost(self, statements: Ids) -> Floats:
        return np.asarray(-np.log(np.maximum(self._confidence[statements], _LEAST_CONFIDENCE)))
