"""Rewrites a query so that each pattern sees just its own layer.

A query has one default graph, which is made of the widest layer that it needs. The patterns that should see
less name their graphs.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from oxibelief import vocabulary as v
from oxibelief.sparql import lookups
from oxibelief.sparql.layers import Layers
from oxibelief.sparql.needs import Layer, Needs
from oxibelief.sparql.outline import Block, Outline
from oxibelief.sparql.splicing import Splice
from oxibelief.sparql.triples import FRESH, Node, Pattern, linked, nodes_of, written

_ADDED_GRAPHS = ((), (v.ANNOTATIONS, v.FEEDBACK), (v.ANNOTATIONS, v.FEEDBACK, v.BELIEFS, v.DERIVATIONS))


class Layered(NamedTuple):
    splices: list[Splice]
    default_graphs: Sequence[str]
    named_graphs: set[str]  # those that the new text names


def layered(outline: Outline, needs: Needs, statements_graph: str) -> Layered:
    rewrite = _Rewrite(outline, needs, statements_graph)
    splices = [splice for block in outline.blocks for splice in rewrite.block(block)]
    if not rewrite.named and not rewrite.has_lookups:
        return Layered([], rewrite.graphs(rewrite.widest), set())
    if hidden := rewrite.named - needs.graphs:  # naming them must not show them to GRAPH ?g
        for group, variable in outline.graph_variables:
            splices += group.filtered(f"{variable} NOT IN ({', '.join(sorted(hidden))})")
    return Layered(splices + outline.expansion, rewrite.graphs(rewrite.widest), rewrite.named)


class _Rewrite:
    def __init__(self, outline: Outline, needs: Needs, statements_graph: str) -> None:
        self._statements, self._shared = statements_graph, outline.shared_blanks
        # One graph is quicker to search than a union, unless GRAPH ?g then has to pass over it.
        self._narrows = not needs.has_graph_variable and not needs.describes
        layers = Layers(outline)
        self._layers = {block: layers.of(block) for block in outline.blocks}
        self.named: set[str] = set()
        self.has_lookups = False
        wanted = [
            layer
            for block in outline.blocks
            for _, layer in self._units(block.triples, self._layers[block])
            if layer is not None
        ]
        if needs.describes:
            is_computed = any(iri.startswith(v.OB) for iri in outline.described)
            wanted.append(Layer.BELIEFS if is_computed else Layer.ANNOTATIONS)
        self.widest = max(wanted, default=Layer.STATEMENTS)

    def graphs(self, layer: Layer) -> tuple[str, ...]:
        return self._statements, *_ADDED_GRAPHS[layer]

    def block(self, block: Block) -> list[Splice]:
        layers, (rest, found) = self._layers[block], lookups.split(block)
        self.has_lookups |= bool(found)
        text = self._pattern(rest, layers)
        text += "".join(lookup.lateral(self._pattern(lookup.triples, layers)) for lookup in found)
        return block.replaced(text) + (
            block.group.made_lateral() if block.is_whole_optional and not rest else []
        )

    def _units(
        self, triples: Sequence[Pattern], layers: Mapping[Pattern, Layer]
    ) -> Iterator[tuple[list[Pattern], Layer | None]]:
        """Triples that share a blank node cannot be parted. Those with no layer read ob:beliefs alone."""
        for unit in linked(triples, nodes_of("blank", triples) - self._shared):
            is_narrow = self._narrows and lookups.is_confidence(unit) and _has_one_subject(unit)
            yield unit, None if is_narrow else max(map(layers.__getitem__, unit))

    def _pattern(self, triples: Sequence[Pattern], layers: Mapping[Pattern, Layer]) -> str:
        by_graph: dict[str, list[Pattern]] = {}
        unions = []
        for unit, layer in self._units(triples, layers):
            if layer is None:
                by_graph.setdefault(v.BELIEFS, []).extend(unit)
            elif layer == Layer.STATEMENTS < self.widest:
                by_graph.setdefault(self._statements, []).extend(unit)
            elif layer < self.widest and _could_match_beliefs(unit):
                branches = (
                    self._in_graph(graph, _relabelled(unit, at, self._shared))
                    for at, graph in enumerate(self.graphs(layer))
                )
                unions.append(" UNION ".join(f"{{{branch}}}" for branch in branches))
            else:
                by_graph.setdefault(v.DEFAULT_GRAPH, []).extend(unit)
        return " ".join([*(self._in_graph(graph, found) for graph, found in by_graph.items()), *unions])

    def _in_graph(self, graph: str, triples: Sequence[Pattern]) -> str:
        if graph == v.DEFAULT_GRAPH:
            return written(triples, self._shared)
        self.named.add(graph)
        return f" GRAPH {graph} {{{written(triples, self._shared)}}} "


def _has_one_subject(unit: Sequence[Pattern]) -> bool:
    return len({triple.subject for triple in unit}) == 1


def _could_match_beliefs(unit: Sequence[Pattern]) -> bool:
    """Any property but rdf:reifies already keeps a subject to the user's layers."""
    return _has_one_subject(unit) and all(
        predicate.kind == "variable" or predicate.value in (v.REIFIES[1:-1], "!") for _, predicate, _ in unit
    )


def _relabelled(unit: Sequence[Pattern], branch: int, shared: set[Node]) -> list[Pattern]:
    """Two branches may not use the same blank node label."""

    def relabel(node: Node) -> Node:
        if node.kind == "blank" and node not in shared:
            return Node("blank", f"_:{FRESH}_{branch}{node.value[2:]}")
        return node._replace(parts=tuple(map(relabel, node.parts)))

    return [Pattern(*map(relabel, triple)) for triple in unit]
