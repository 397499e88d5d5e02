"""Rewrites `?s :p ?o {| ob:confidence ?c |}` as a call of the function, which need not read ob:beliefs."""

from collections import Counter
from collections.abc import Iterator

from oxibelief import vocabulary as v
from oxibelief.sparql.outline import Block, Outline
from oxibelief.sparql.splicing import Splice
from oxibelief.sparql.triples import Node, Pattern, leaves, written

_REIFIES, _CONFIDENCE = v.REIFIES[1:-1], v.CONFIDENCE[1:-1]


def as_calls(outline: Outline) -> Iterator[Splice]:
    """It means the same if the new query reads only statements, each of which has just one confidence."""
    for block in outline.blocks:
        # An inner group can be evaluated with its variables bound, which BIND would not compare with.
        is_outermost = block.group.parent and not block.group.parent.parent and not block.group.is_correlated
        if is_outermost and (found := list(_annotations(block, outline.shared_blanks))):
            reifiers = {reifier for reifier, _, _ in found}
            text = written(triple for triple in block.triples if triple.subject not in reifiers)
            for _, triple, variable in found:
                text += f" BIND({v.CONFIDENCE}({', '.join(node.written() for node in triple)}) AS {variable})"
            yield from block.replaced(text)


def _annotations(block: Block, shared: set[Node]) -> Iterator[tuple[Node, Pattern, str]]:
    """The reifier, triple and variable of those whose reifier and variable serve for nothing else."""
    uses = Counter(leaf for triple in block.triples for leaf in leaves(triple))
    variables = {
        subject: object_
        for subject, predicate, object_ in block.triples
        if predicate.value == _CONFIDENCE and object_.kind == "variable" and object_.value not in block.before
    }
    for reifier, predicate, term in block.triples:
        if predicate.value != _REIFIES or term.kind != "triple" or reifier not in variables:
            continue
        is_private = reifier.kind == "blank" and reifier not in shared and uses[reifier] == 2
        triple, variable = Pattern(*term.parts), variables[reifier]
        is_plain = all(node.kind in ("variable", "iri", "literal") for node in triple)
        if is_private and uses[variable] == 1 and is_plain and triple in block.triples:
            yield reifier, triple, variable.value
