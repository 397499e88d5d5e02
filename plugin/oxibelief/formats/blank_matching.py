"""Recognise the blank nodes of a graph's old version in its new one, since feedback points at their labels.

Nodes are paired from the outermost inwards, so that each is known by what it hangs from. A pair is the same
all the way down or, failing that, is the same but for triples that one of the two has gained or lost. A node
on which a value was swapped is a new node: it may describe something else.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import zip_longest

import pyarrow.compute as pc

from oxibelief.arrays.types import Flags
from oxibelief.formats.blank_nodes import GENERATED_LABEL
from oxibelief.formats.layers import layers
from oxibelief.formats.reifiers import annotating
from oxibelief.rdf.quads import Quads, QuadText
from oxibelief.rdf.texts import flags

# Nodes on a cycle are told apart by what lies within this many steps.
_CYCLE_STEPS = 4

_ANY_BLANK = "_:"

Features = frozenset[Hashable]


def matching_labels(old: Quads, new: Quads) -> dict[str, str]:
    """The old label for each new one that has a match. Labels that both versions use are left alone."""
    old_quads = _blank_statements(old)
    new_quads = _blank_statements(new) if old_quads else []
    old_nodes, new_nodes = _nodes(old_quads), _nodes(new_quads)
    if not (old_nodes - new_nodes and new_nodes - old_nodes):
        return {}
    taken = set(new.terms.filter(_is_generated(new) & new.used_terms()).to_pylist())
    before, after = _Version(old_quads, old_nodes - taken), _Version(new_quads, new_nodes - old_nodes)
    labels: dict[str, str] = {}
    steps = zip_longest(before.layers, after.layers, fillvalue=list[str]())
    for old_layer, new_layer in [*steps, (before.cyclic, after.cyclic)]:
        olds, news = before.features(old_layer), after.features(new_layer)
        pairs = _identical(olds, news, before.shapes, after.shapes)
        pairs |= _grown_or_shrunk(_without(olds, set(pairs.values())), _without(news, pairs.keys()))
        labels |= pairs
        before.settle(olds, {label: label for label in pairs.values()})
        after.settle(news, pairs)
    return labels


class _Version:
    """The blank nodes of one version that wait for a match. Any other term stands for itself."""

    def __init__(self, quads: list[QuadText], nodes: Set[str]) -> None:
        self._from: dict[str, list[QuadText]] = {node: [] for node in sorted(nodes)}
        self._to: dict[str, list[QuadText]] = {node: [] for node in self._from}
        for quad in quads:
            for edges, node in ((self._from, quad[0]), (self._to, quad[2])):
                if node in edges:
                    edges[node].append(quad)
        self._known_as: dict[str, Hashable] = dict.fromkeys(nodes, _ANY_BLANK)
        parents = {node: {quad[0] for quad in edges if quad[0] in nodes} for node, edges in self._to.items()}
        self.layers, self.cyclic = layers(parents)
        self.shapes = self._shapes()

    def features(self, layer: Iterable[str]) -> dict[str, Features]:
        """Each node's own triples. The blank nodes that it points at count for nothing yet."""
        found: dict[str, Features] = {}
        for node in sorted(layer):
            inward = [("to", self._known_as.get(s, s), p, g) for s, p, _, g in self._to[node]]
            outward = [(p, _ANY_BLANK if o in self._from else o, g) for _, p, o, g in self._from[node]]
            found[node] = frozenset([*inward, *outward])
        return found

    def settle(self, layer: Mapping[str, Features], labels: Mapping[str, str]) -> None:
        """A node with no match is known by where it hangs, so what hangs from it can still find one."""
        for node, features in layer.items():
            place = frozenset((self._known_as.get(s, s), p, g) for s, p, _, g in self._to[node])
            self._known_as[node] = labels.get(node) or hash(place or features)

    def _shapes(self) -> dict[str, int]:
        """A hash of all that can be reached from each node."""
        shapes = dict.fromkeys(self._from, 0)

        def shape(node: str) -> int:
            edges = Counter((p, shapes.get(o, o), g) for _, p, o, g in self._from[node])
            return hash(frozenset(edges.items()))

        acyclic, cyclic = layers(
            {node: {quad[2] for quad in edges if quad[2] in shapes} for node, edges in self._from.items()}
        )
        for layer in [*acyclic, *[cyclic] * _CYCLE_STEPS]:
            shapes.update({node: shape(node) for node in layer})
        return shapes


def _identical(
    olds: Mapping[str, Features],
    news: Mapping[str, Features],
    old_shapes: Mapping[str, int],
    new_shapes: Mapping[str, int],
) -> dict[str, str]:
    """Twins pair off in the order of their labels, which is that of their files."""
    twins = defaultdict(list)
    for node in reversed(list(olds)):
        twins[olds[node], old_shapes[node]].append(node)
    return {node: free.pop() for node in news if (free := twins.get((news[node], new_shapes[node])))}


def _grown_or_shrunk(olds: Mapping[str, Features], news: Mapping[str, Features]) -> dict[str, str]:
    """The pairs with a feature that no other node has, where one's features include all the other's."""
    old_owners, new_owners = _sole_owners(olds), _sole_owners(news)
    pairs = {(new_owners[feature], old_owners[feature]) for feature in new_owners.keys() & old_owners.keys()}
    pairs = {(new, old) for new, old in pairs if olds[old] <= news[new] or news[new] <= olds[old]}
    new_counts, old_counts = Counter(new for new, _ in pairs), Counter(old for _, old in pairs)
    return {new: old for new, old in pairs if new_counts[new] == old_counts[old] == 1}


def _sole_owners(nodes: Mapping[str, Features]) -> dict[Hashable, str]:
    counts = Counter(feature for features in nodes.values() for feature in features)
    return {feature: node for node, features in nodes.items() for feature in features if counts[feature] == 1}


def _without(nodes: Mapping[str, Features], paired: Set[str]) -> dict[str, Features]:
    return {node: features for node, features in nodes.items() if node not in paired}


def _blank_statements(quads: Quads) -> list[QuadText]:
    """Scores and votes come and go, so they are no part of what a node is."""
    chosen = _is_generated(quads)[quads.rows[:, (0, 2)]].any(axis=1)
    return list(dict.fromkeys(quads.take(chosen & ~annotating(quads)))) if chosen.any() else []


def _is_generated(quads: Quads) -> Flags:
    """A label that a table spells out is its author's name for the node, and stays."""
    return flags(pc.match_substring_regex(quads.terms, f"^{GENERATED_LABEL}$"))


def _nodes(quads: list[QuadText]) -> set[str]:
    terms = {quad[position] for quad in quads for position in (0, 2)}
    return set(filter(re.compile(GENERATED_LABEL).fullmatch, terms))
