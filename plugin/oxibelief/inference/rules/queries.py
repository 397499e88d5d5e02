"""Exact probabilities of atoms without evidence, and of several atoms together.

These send no messages, so each needs only its own diagram over the *leaves*: the truths of the factors that
it rests on, and the other atoms' own variables. Leaves in different components are independent. Leaves in one
tree are compiled together with the clusters that join them, under the messages from all the others.
"""

import math
from typing import NamedTuple

from oxibelief.arrays.kernel import as_int, kernel, subkernel
from oxibelief.arrays.types import Codes, Flags, Floats, Ids
from oxibelief.inference.rules import bdd
from oxibelief.inference.rules.bdd import FALSE, HIGH, LOW, STEPS_LEFT, TRUE, VARIABLE, choose
from oxibelief.inference.rules.clusters import NONE
from oxibelief.inference.rules.compilation import constrain, variable_of
from oxibelief.inference.rules.messages import FactorGraph, add_logs, belief
from oxibelief.inference.rules.proof_graph import CERTAIN, INTRACTABLE, KINDS, UNCERTAIN, ProofGraph
from oxibelief.inference.rules.subgraph import TOO_LARGE, position, search
from oxibelief.inference.rules.workspace import Workspace

UNSOLVED, DEPENDENT, _WAITING = -1.0, -2.0, -3.0
_STEPS_PER_PREMISE = 2  # the fewest that a diagram takes
_CANNOT_FAIL = 1e-15
_WIDE = 64  # premises


class Posterior(NamedTuple):
    leaf: Floats
    confidence: Floats
    role: Codes  # as in the proof graph, but CERTAIN for what has turned out so
    is_sampled: Flags  # this and the next three are the plan's
    home: Ids
    root: Ids
    separator: Ids


@kernel
def prune(graph: ProofGraph, posterior: Posterior, atoms: Ids, seen: Ids) -> None:
    """Find what its leaf, or a few of its many proofs, make certain, so that nothing need read the others."""
    for atom in atoms:
        first, last = graph.span[atom, 0], graph.span[atom, 1]
        all_fail, fires, at = 1 - posterior.leaf[atom], 1.0, first
        while (
            at < last and all_fail > _CANNOT_FAIL and last - first > _WIDE and graph.role[atom] <= UNCERTAIN
        ):
            premise = max(graph.premises[at], ~graph.premises[at])
            if graph.role[premise] != CERTAIN:
                is_free = posterior.home[premise] == NONE and not posterior.is_sampled[premise]
                fires *= posterior.leaf[premise] if is_free and not seen[premise] else 0.0
                seen[premise] = 1
            if graph.premises[at] < 0:
                all_fail, fires = all_fail * (1 - fires), 1.0
            at += 1
        for entry in graph.premises[first:at]:
            seen[max(entry, ~entry)] = 0
        posterior.role[atom] = CERTAIN if all_fail <= _CANNOT_FAIL else graph.role[atom]


@subkernel
def _combine(space: Workspace, targets: Ids, every: bool) -> int:
    root = as_int(TRUE if every else FALSE)
    for target in targets:
        holds = as_int(space.holds[position(space.subgraph, as_int(target))])
        root = choose(space.diagrams, holds, root if every else TRUE, FALSE if every else root)
    return root


@kernel
def solve(
    graph: ProofGraph,
    posterior: Posterior,
    space: Workspace,
    questions: Ids,
    every: bool,
    steps: int,
    answers: Floats,
) -> None:
    """For each row of atoms, the probability that all hold, or else that any does; or why there is none.

    Single atoms are taken from the last, which tend to rest on the others, and so answer those too. What
    rests on one that failed is not tried.
    """
    subgraph, diagrams, chance, whole = space.subgraph, space.diagrams, space.numbers[0], steps < 0
    is_single, waiting = questions.shape[1] == 1, space.listed
    for question in range(len(questions)):
        answers[question], waiting[questions[question, 0]] = _WAITING, question
    for question in range(len(questions) - 1, -1, -1):
        if answers[question] != _WAITING:
            continue
        answers[question], targets = UNSOLVED, questions[question]
        size = search(graph, posterior.role, subgraph, targets, whole, steps // _STEPS_PER_PREMISE)
        root = as_int(FALSE)
        if size != TOO_LARGE:
            for at in range(size):
                space.level[at] = at
            bdd.reset(diagrams, steps)
            bdd.prove(graph, subgraph, size, diagrams, space.level, space.holds, whole)
            root = _combine(space, targets, every)
        if size == TOO_LARGE or diagrams.counters[STEPS_LEFT] < 0:
            if is_single and posterior.role[targets[0]] <= UNCERTAIN:
                posterior.role[targets[0]] = INTRACTABLE
            continue
        _weigh_nodes(posterior, space)
        found = _dependence(posterior, space, subgraph.atom[1:size])
        for at in range(1, size if is_single and not found else 0):
            other = min(waiting[subgraph.atom[at]], question)
            if questions[other, 0] == subgraph.atom[at] and answers[other] == _WAITING:
                answers[other] = chance[space.holds[at]]
        if found:  # perhaps only among leaves that the diagram has no use for
            found = _dependence(posterior, space, subgraph.stack[: _list_leaves(space, root)])
        answers[question] = found if found else chance[root]
        for target in targets:
            if not is_single and space.holds[position(subgraph, as_int(target))] == root:
                answers[question] = posterior.confidence[target]  # it implies the others, or they imply it
    for question in range(len(questions)):
        atom = questions[question, 0]
        posterior.role[atom] = (
            graph.role[atom] if posterior.role[atom] == INTRACTABLE else posterior.role[atom]
        )


@subkernel
def _weigh_nodes(posterior: Posterior, space: Workspace) -> None:
    """Each one's probability, if the leaves are independent."""
    nodes, chance = space.diagrams.nodes, space.numbers[0]
    chance[FALSE], chance[TRUE] = 0.0, 1.0
    for node in range(TRUE + 1, space.diagrams.counters[bdd.SIZE]):
        leaf = posterior.leaf[space.subgraph.atom[nodes[node, VARIABLE] // KINDS]]
        chance[node] = leaf * chance[nodes[node, HIGH]] + (1 - leaf) * chance[nodes[node, LOW]]


@subkernel
def _list_leaves(space: Workspace, root: int) -> int:
    """Put those that this diagram tests on the subgraph's stack, and count them."""
    nodes, is_used, count = space.diagrams.nodes, space.numbers[1], 0
    for node in range(root + 1):
        is_used[node] = node == root
    for node in range(root, TRUE, -1):
        if is_used[node]:
            is_used[nodes[node, LOW]] = is_used[nodes[node, HIGH]] = True
            atom = space.subgraph.atom[nodes[node, VARIABLE] // KINDS]
            space.subgraph.stack[count] = atom
            count += not space.seen[atom]
            space.seen[atom] = 1
    for atom in space.subgraph.stack[:count]:
        space.seen[atom] = 0
    return count


@subkernel
def _dependence(posterior: Posterior, space: Workspace, atoms: Ids) -> float:
    """0 if these atoms' leaves are independent, DEPENDENT if trees can tell how they are not, or UNSOLVED."""
    sampled, is_dependent = 0, False
    for atom in atoms:
        if posterior.leaf[atom] > _CANNOT_FAIL:
            sampled += posterior.is_sampled[atom]
            if posterior.home[atom] != NONE:
                is_dependent |= space.seen[posterior.root[posterior.home[atom]]] > 0
                space.seen[posterior.root[posterior.home[atom]]] = 1
    for atom in atoms:
        if posterior.home[atom] != NONE:
            space.seen[posterior.root[posterior.home[atom]]] = 0
    if sampled > 1 or (is_dependent and sampled):
        return UNSOLVED
    return DEPENDENT if is_dependent else 0.0


class Trees(NamedTuple):
    factors: FactorGraph
    member_span: Ids
    members: Ids
    degree: Ids


@kernel
def solve_in_trees(
    graph: ProofGraph,
    posterior: Posterior,
    trees: Trees,
    space: Workspace,
    questions: Ids,
    every: bool,
    steps: int,
    answers: Floats,
) -> None:
    """The same, for the questions that are DEPENDENT."""
    subgraph, listed, most, whole = space.subgraph, space.listed, steps // _STEPS_PER_PREMISE, steps >= 0
    for question in range(len(questions)):
        if answers[question] != DEPENDENT:
            continue
        answers[question], targets = UNSOLVED, questions[question]
        leaves = search(graph, graph.role, subgraph, targets, not whole, most)
        count = _list_members(posterior, trees, space, leaves, min(most, len(listed) - len(targets)))
        if count == TOO_LARGE:
            continue
        for at in range(len(targets)):
            listed[count + at] = targets[at]
        size = search(graph, graph.role, subgraph, listed[: count + len(targets)], whole, most)
        if size == TOO_LARGE:
            continue
        given = constrain(graph, trees.degree, space, size, listed[:count], steps, not whole)
        both = choose(space.diagrams, _combine(space, targets, every), given, as_int(FALSE))
        if space.diagrams.counters[STEPS_LEFT] >= 0:
            answers[question] = _conditional(trees.factors, space, size, listed[:count], both, given)


@subkernel
def _list_members(posterior: Posterior, trees: Trees, space: Workspace, size: int, most: int) -> int:
    """List the members of the leaves' clusters, and of their ancestors. Returns how many, or TOO_LARGE."""
    count, fits = 0, size != TOO_LARGE
    for atom in space.subgraph.atom[1 : max(size, 1)]:
        cluster = posterior.home[atom]
        fits &= not posterior.is_sampled[atom]
        while fits and cluster != NONE and not space.seen[cluster]:
            first, last = trees.member_span[cluster, 0], trees.member_span[cluster, 1]
            fits = count + last - first <= most
            for at in range(first, last if fits else first):
                space.listed[count], space.seen[trees.members[at]] = trees.members[at], 1
                count += 1
            separator = posterior.separator[cluster]
            cluster = NONE if separator == NONE else posterior.home[separator]
    for member in space.listed[:count]:
        space.seen[member] = 0
    return count if fits else TOO_LARGE


@subkernel
def _conditional(
    factors: FactorGraph, space: Workspace, size: int, members: Ids, both: int, given: int
) -> float:
    """The ratio of two diagrams' weights, when each variable has its belief less these clusters' messages."""
    nodes, weight, cavity = space.diagrams.nodes, space.numbers[0], space.numbers[1]
    for at in range(KINDS, KINDS * size):
        cavity[at] = belief(factors, variable_of(space, size, as_int(at)))
    for cluster in members:
        for at in range(factors.layer_span[cluster, 0], factors.layer_span[cluster, 1]):
            atom, kind = divmod(factors.layers[at]["variable"], KINDS)
            cavity[KINDS * position(space.subgraph, as_int(atom)) + kind] -= factors.layers[at]["message"]
    weight[FALSE], weight[TRUE] = -math.inf, 0.0
    for node in range(TRUE + 1, max(both, given) + 1):
        odds = cavity[nodes[node, VARIABLE] % (KINDS * size)]
        if_false, if_true = -add_logs(0.0, odds), -add_logs(0.0, -odds)
        weight[node] = add_logs(weight[nodes[node, LOW]] + if_false, weight[nodes[node, HIGH]] + if_true)
    return math.exp(weight[both] - weight[given])
