"""Rewrites a query whose default graph is made of several, so that a triple that they share counts once.

Oxigraph matches it once in each graph. Over a set of triples, no two solutions of a basic graph pattern agree
on every variable and blank node. So DISTINCT over those removes exactly the repeats.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from oxibelief import vocabulary as v
from oxibelief.sparql.outline import Block, Group, Outline
from oxibelief.sparql.splicing import Splice
from oxibelief.sparql.triples import nodes_of, written


def may_overlap(graphs: Sequence[str]) -> bool:
    distinct = set(graphs)
    return len(graphs) > 1 and (len(distinct) < len(graphs) or not distinct.issubset(v.ANNOTATED_GRAPHS))


def merged(outline: Outline) -> Iterator[Splice]:
    yield from outline.expansion
    # A subquery must select something, if only a variable that stays unbound. The query should not show it.
    if outline.star and outline.variables and not all(block.variables for block in outline.blocks):
        yield outline.star.start, outline.star.end, f" {' '.join(sorted(outline.variables))} "
    for block in outline.blocks:
        blanks = nodes_of("blank", block.triples)
        text = f"{{ SELECT DISTINCT * {{{written(block.triples, blanks)}}} }}"
        if blanks - outline.shared_blanks:
            kept = [*block.variables, *(node.written(blanks) for node in blanks & outline.shared_blanks)]
            text = f"{{ SELECT {' '.join(kept) or '?_'} {text} }}"
        yield from block.replaced(f"LATERAL {text}" if block.before and _can_be_bound(block) else text)
    yield from _lateral_groups(outline)


def _lateral_groups(outline: Outline) -> Iterator[Splice]:
    """The planner would compute each subquery whole, where the rows so far need only a few of its own."""
    branches: Counter[Group] = Counter()
    for block in outline.blocks:
        group = block.group
        if not (group.elements == 1 and block.outside and _can_be_bound(block)):
            continue
        if group.kind == "OPTIONAL":
            yield from group.made_lateral()
        elif group.parent and group.parent.kind == "UNION" and not group.has_filter:
            branches[group.parent] += 1
    for union, count in branches.items():
        if count == union.elements:
            yield from union.made_lateral()


def _can_be_bound(block: Block) -> bool:
    """Oxigraph fails if it builds a triple term with a literal as its subject."""
    return not any(node.kind == "triple" for triple in block.triples for node in triple)
