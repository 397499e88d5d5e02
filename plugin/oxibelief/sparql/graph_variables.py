"""Keeps `GRAPH ?g` from the plugin's graphs by a filter, for a store that has many of the user's.

Given a list of the graphs to range over, Oxigraph makes each lookup once in every one of them.
"""

from collections import Counter
from collections.abc import Sequence

from oxibelief import vocabulary as v
from oxibelief.sparql.outline import Block, Outline
from oxibelief.sparql.splicing import Splice

MANY_GRAPHS = 24  # with the plugin's own; up to here the list costs about as much as the filter

_OWN = ", ".join((*v.COMPUTED_GRAPHS, v.FEEDBACK, v.SETTINGS))


def filtered(outline: Outline, shown: Sequence[str]) -> list[Splice] | None:
    """None if the list is better. `shown` are those of the plugin's graphs that are not to be hidden."""
    blocks, splices = {block.group: block for block in outline.named_blocks}, []
    uses = Counter(name for block in (*outline.blocks, *outline.named_blocks) for name in block.variables)
    uses.update(each.variable for each in outline.assignments)
    for group, variable in outline.graph_variables:
        if group.elements != 1 or group not in blocks or not _is_lookup(blocks[group], uses):
            return None
        is_users = f'{variable} NOT IN ({_OWN}) && !STRSTARTS(STR({variable}), "{v.VIEW_NAMESPACE}")'
        tests = [f"isBlank({variable})", *(f"sameTerm({variable}, {graph})" for graph in shown), is_users]
        splices += group.filtered(" || ".join(tests))
    return splices


def _is_lookup(block: Block, uses: Counter[str]) -> bool:
    """Or else it would read through the plugin's graphs too, which hold several times as much."""
    kinds = [node.kind for triple in block.triples for node in triple]
    is_joined = any(uses[name] > 1 for name in block.variables)
    return "path" not in kinds and (is_joined or "iri" in kinds or "literal" in kinds)
