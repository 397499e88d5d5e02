"""How much knowing one statement says about the others.

To first order, a vote on s removes uncertainty from t in proportion to ρ²(s, t), their squared correlation.
Along a chain of derivations these multiply, so two passes give every statement's sum over all the others.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.kernel import kernel
from oxibelief.arrays.types import Flags, Floats, Ids
from oxibelief.curation.rivalry import Rivalry

_END = -1
_DUPLICATE = 0.8  # the ρ² from which two statements ask much the same question

# Of statements that stand or fall together, ask about the premise: only that vote reaches them all.
_UPSTREAM = 0.9


class _Graph(NamedTuple):
    """The derivations as linked lists. A use is one premise of one derivation."""

    conclusion: Ids
    start: Ids  # derivation d has the uses from start[d] to start[d + 1]
    premise: Ids  # for each use
    derivation: Ids
    asserted: Flags
    first_use: Ids  # for each statement
    next_use: Ids
    first_proof: Ids  # for each statement, among the derivations that close no cycle
    next_proof: Ids
    correlation: NDArray[np.float32]  # for each use, ρ² of the premise and the conclusion


class Influence:
    """`presumed` is `confidence`, except that it may put doubt in axioms that the model takes as certain."""

    def __init__(
        self,
        derivations: Derivations,
        asserted: Flags,
        confidence: Floats,
        presumed: Floats,
        rivalry: Rivalry,
    ) -> None:
        size, count, uses = len(confidence), len(derivations), len(derivations.premises)

        def empty_lists(length: int) -> Ids:
            return np.full(length, _END, np.int32)

        graph = self._graph = _Graph(
            conclusion=derivations.conclusion.copy(),
            start=np.append(derivations.first, np.int32(uses)),
            premise=derivations.premises.rows[:, 0].copy(),
            derivation=derivations.premises.rows[:, 1].copy(),
            asserted=asserted.copy(),
            first_use=empty_lists(size),
            next_use=empty_lists(uses),
            first_proof=empty_lists(size),
            next_proof=empty_lists(count),
            correlation=np.zeros(uses, np.float32),
        )
        premises_left, proofs_left = derivations.count.copy(), np.zeros(size, np.int32)
        _link_uses(graph, derivations.alive.copy(), proofs_left)
        order, queues = np.empty(count, np.int32), np.empty((2, size), np.int32)
        order = order[: _order_proofs(graph, premises_left, proofs_left, queues, order)]
        explained, below, above = np.zeros((3, size))
        _correlate(graph, order, confidence, presumed, explained)
        _sum_correlations(graph, order, explained, below, above)
        if rivalry.rivals.any():
            # What a statement settles among its rivals is credited to its premises too.
            below, above = rivalry.settled(1 + below + _UPSTREAM * above), np.zeros(size)
            _sum_correlations(graph, order, explained, below, above)
        self.reach: Floats = 1 + below + _UPSTREAM * above

    def varied(self, candidates: Ids, count: int) -> Ids:
        """The first `count` candidates that are no near duplicates of one taken earlier."""
        taken = np.empty(min(count, len(candidates)), np.int32)
        closeness = np.zeros((2, len(self.reach)))
        return taken[: _take_varied(self._graph, candidates, closeness, taken)]


@kernel
def _link_uses(graph: _Graph, alive: Flags, proofs_left: Ids) -> None:
    for derivation in range(len(alive)):
        if alive[derivation]:
            proofs_left[graph.conclusion[derivation]] += 1
            for use in range(graph.start[derivation], graph.start[derivation + 1]):
                premise = graph.premise[use]
                graph.next_use[use], graph.first_use[premise] = graph.first_use[premise], use


@kernel
def _order_proofs(graph: _Graph, premises_left: Ids, proofs_left: Ids, queues: Ids, order: Ids) -> int:
    """Kahn's topological order. Where a cycle stalls it, go on from a statement that holds already, and
    leave out the derivations that it was waiting for. Returns how many are in the order."""
    ready, holding = queues[0], queues[1]
    ready_count = holding_count = released = count = 0
    for statement in range(len(proofs_left)):
        if graph.asserted[statement] and proofs_left[statement]:
            holding[holding_count] = statement
            holding_count += 1
        elif graph.asserted[statement]:
            ready[ready_count] = statement
            ready_count += 1
    while ready_count or released < holding_count:
        if ready_count:
            ready_count -= 1
            statement = ready[ready_count]
        else:
            statement = holding[released]
            released += 1
            if proofs_left[statement] == 0:
                continue
            proofs_left[statement] = 0
        use = graph.first_use[statement]
        while use != _END:
            derivation, use = graph.derivation[use], graph.next_use[use]
            conclusion = graph.conclusion[derivation]
            premises_left[derivation] -= 1
            if premises_left[derivation] or proofs_left[conclusion] == 0:
                continue
            proofs_left[conclusion] -= 1
            if proofs_left[conclusion] == 0:
                ready[ready_count] = conclusion
                ready_count += 1
            elif graph.first_proof[conclusion] == _END and not graph.asserted[conclusion]:
                holding[holding_count] = conclusion
                holding_count += 1
            graph.next_proof[derivation], graph.first_proof[conclusion] = (
                graph.first_proof[conclusion],
                derivation,
            )
            order[count] = derivation
            count += 1
    return count


@kernel
def _correlate(graph: _Graph, order: Ids, confidence: Floats, presumed: Floats, explained: Floats) -> None:
    """Take a conclusion c to hold through this derivation or, independently, with whatever chance is needed
    to make up its confidence. Then ρ²(s, c) = Var(s) × (P(c | s) − P(c | ¬s))² / Var(c)."""
    for derivation in order:
        conclusion, proof = graph.conclusion[derivation], 1.0
        for use in range(graph.start[derivation], graph.start[derivation + 1]):
            proof *= confidence[graph.premise[use]]
        held = confidence[conclusion]
        if proof == 0 or (held == 1 and graph.asserted[conclusion]):
            continue
        otherwise = (held - proof) / (1 - proof) if held > proof else 0.0
        for use in range(graph.start[derivation], graph.start[derivation + 1]):
            chance = presumed[graph.premise[use]]
            lift = (1 - otherwise) * min(proof, held) / confidence[graph.premise[use]]
            mean = otherwise + chance * lift
            if 0 < mean < 1:
                correlation = min(1.0, chance * (1 - chance) * lift * lift / (mean * (1 - mean)))
                graph.correlation[use] = correlation
                explained[conclusion] += correlation


@kernel
def _sum_correlations(graph: _Graph, order: Ids, explained: Floats, below: Floats, above: Floats) -> None:
    """Independent premises explain a conclusion once at most. More means that its proofs share a cause, which
    would be counted along each, so they divide it between them."""
    for at in range(len(order)):
        down, up = order[at], order[len(order) - 1 - at]
        for use in range(graph.start[down], graph.start[down + 1]):
            share = graph.correlation[use] / max(1.0, explained[graph.conclusion[down]])
            above[graph.conclusion[down]] += share * (1 + above[graph.premise[use]])
        for use in range(graph.start[up], graph.start[up + 1]):
            share = graph.correlation[use] / max(1.0, explained[graph.conclusion[up]])
            below[graph.premise[use]] += share * (1 + below[graph.conclusion[up]])


@kernel
def _take_varied(graph: _Graph, candidates: Ids, closeness: Floats, taken: Ids) -> int:
    """From each one taken, ρ² spreads up to its premises, and down from it and from them. It never turns
    upward again: two premises of one conclusion are different questions."""
    count = 0
    for candidate in candidates:
        if count == len(taken):
            break
        if closeness[0, candidate] or closeness[1, candidate]:
            continue
        taken[count] = candidate
        count += 1
        stack = [(candidate, 1.0, 1)]
        while stack:
            statement, strength, rising = stack.pop()
            if strength < _DUPLICATE or strength <= closeness[rising, statement]:
                continue
            closeness[rising, statement] = strength
            use = graph.first_use[statement]
            while use != _END:
                stack.append((graph.conclusion[graph.derivation[use]], strength * graph.correlation[use], 0))
                use = graph.next_use[use]
            proof = graph.first_proof[statement]
            while rising and proof != _END:
                for use in range(graph.start[proof], graph.start[proof + 1]):
                    stack.append((graph.premise[use], strength * graph.correlation[use], 1))
                proof = graph.next_proof[proof]
    return count
