"""Rewrites a query whose default graph is made of several, so that a triple that they share counts once.

Oxigraph matches it once in each graph. Over a set of triples, no two solutions of a basic graph pattern agree
on every variable and blank node. So DISTINCT over those removes exactly the repeats.
"""

from collections.abc import Iterator, Sequence

from oxibelief import vocabulary as v
from oxibelief.sparql.outline import Outline
from oxibelief.sparql.splicing import Splice
from oxibelief.sparql.triples import nodes_of, written


def may_overlap(graphs: Sequence[str]) -> bool:
    distinct = set(graphs)
    return len(graphs) > 1 and (len(distinct) < len(graphs) or not distinct.issubset(v.ANNOTATED_GRAPHS))


def merged(outline: Outline) -> Iterator[Splice]:
    yield from outline.expansion
    for block in outline.blocks:
        blanks = nodes_of("blank", block.triples)
        text = f"{{ SELECT DISTINCT * {{{written(block.triples, blanks)}}} }}"
        if blanks - outline.shared_blanks:
            kept = [*block.variables, *(node.written(blanks) for node in blanks & outline.shared_blanks)]
            # It must select something, and a variable that it leaves unbound changes no solution.
            text = f"{{ SELECT {' '.join(kept) or min(outline.variables, default='?_')} {text} }}"
        # The planner would compute a subquery whole. Paths and triple terms can behave otherwise once bound.
        is_plain = not any(node.parts for triple in block.triples for node in triple)
        if is_plain and block.before:
            text = f"LATERAL {text}"
        elif is_plain and block.is_whole_optional and block.outside:
            yield from block.made_lateral()
        yield from block.replaced(text)
