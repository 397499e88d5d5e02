"""Keeps `GRAPH ?g` from the plugin's graphs by a filter, for a store that has many of the user's.

Given a list of the graphs to range over, Oxigraph makes each lookup once in every one of them.
"""

from collections.abc import Sequence

from oxibelief import vocabulary as v
from oxibelief.sparql.outline import Block, Outline
from oxibelief.sparql.splicing import Splice

MANY_GRAPHS = 24  # with the plugin's own; up to here the list costs about as much as the filter

_OWN = ", ".join((*v.COMPUTED_GRAPHS, v.FEEDBACK, v.SETTINGS))


def filtered(outline: Outline, shown: Sequence[str]) -> list[Splice] | None:
    """None if the list is better. `shown` are those of the plugin's graphs that are not to be hidden."""
    blocks, splices = {block.group: block for block in outline.named_blocks}, []
    for group, variable in outline.graph_variables:
        if group.elements != 1 or group not in blocks or not _is_lookup(blocks[group]):
            return None
        is_users = f'{variable} NOT IN ({_OWN}) && !STRSTARTS(STR({variable}), "{v.VIEW_NAMESPACE}")'
        tests = [f"isBlank({variable})", *(f"sameTerm({variable}, {graph})" for graph in shown), is_users]
        splices += group.filtered(" || ".join(tests))
    return splices


def _is_lookup(block: Block) -> bool:
    """Or else it would read through the plugin's graphs too, which hold several times as much."""
    kinds = [node.kind for triple in block.triples for node in triple]
    return "path" not in kinds and bool(block.outside or "iri" in kinds or "literal" in kinds)
