"""Which annotations Oxigraph should look up by their triple, once the rest of a pattern has bound it.

LATERAL round a basic graph pattern means the same as joining it, but is evaluated with the variables bound.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from oxibelief import vocabulary as v
from oxibelief.sparql.outline import Block
from oxibelief.sparql.triples import Node, Pattern, leaves, linked, nodes_of

_REIFIES, _CONFIDENCE = v.REIFIES[1:-1], v.CONFIDENCE[1:-1]


class Lookup(NamedTuple):
    triples: Sequence[Pattern]
    tests: Sequence[str]

    def lateral(self, pattern: str) -> str:
        """Oxigraph fails if it builds a triple term with a literal as subject, so such rows stop short."""
        if self.tests:
            pattern = f"{{ FILTER({' && '.join(self.tests)}) }} LATERAL {{ {pattern} }}"
        return f" LATERAL {{ {pattern} }} "


def is_confidence(triples: Sequence[Pattern]) -> bool:
    """Whether these only ask for the confidence of a reifier."""
    properties = {triple.predicate.value for triple in triples}
    return _CONFIDENCE in properties and properties <= {_REIFIES, _CONFIDENCE}


def split(block: Block) -> tuple[list[Pattern], list[Lookup]]:
    """The triples whose order is left to the planner, and the lookups to make after them."""
    reifiers = {triple.subject for triple in block.triples if triple.object.kind == "triple"}
    clusters = linked(
        block.triples, nodes_of("blank", block.triples) | (reifiers & nodes_of("variable", block.triples))
    )
    plain = [triple for cluster in clusters if not _terms(cluster) for triple in cluster]
    known = {node.value for node in nodes_of("variable", plain)} | block.before
    # Otherwise the group may be evaluated on its own, and each of its rows would cost a scan.
    if block.group.is_correlated or not known:
        known |= block.outside
    safe, asserted = _always_fit(plain), set(plain)
    rest, lookups = list(plain), []
    for cluster in clusters:
        if not (terms := _terms(cluster)):
            continue
        tests = sorted({test for term in terms for test in _tests(term, safe)})
        is_bound = all(node.value in known for node in leaves(terms) if node.kind == "variable")
        has_path = any(triple.predicate.kind == "path" for triple in cluster)
        # The planner may do better to start from a given value, and the asserted triple then binds the term.
        has_start = any(triple.object.kind in ("iri", "literal") for triple in cluster)
        is_safer = tests and not (has_start and all(term.parts in asserted for term in terms))
        is_quicker = (block.is_whole_optional and not plain) or (
            not has_start and _beats_scan(block, cluster)
        )
        if is_bound and not has_path and (is_safer or is_quicker):
            lookups.append(Lookup(cluster, tests))
        else:
            rest += cluster
    return rest, lookups


def _terms(triples: Iterable[Pattern]) -> list[Node]:
    return [triple.object for triple in triples if triple.object.kind == "triple"]


def _beats_scan(block: Block, cluster: Sequence[Pattern]) -> bool:
    """The planner would scan every confidence, which is best only if the query reads every statement."""
    others = [triple for triple in block.triples if triple not in cluster] if len(block.triples) < 4 else []
    is_open = len(others) == 1 and all(node.kind == "variable" for node in others[0])
    return is_confidence(cluster) and not (is_open and not block.before and not block.outside)


def _always_fit(triples: Sequence[Pattern]) -> tuple[set[Node], set[Node]]:
    """The variables that these can only bind to a subject, and to a predicate."""
    subjects, predicates, objects = ({triple[at] for triple in triples} for at in range(3))
    ends = {triple.subject for triple in triples if triple.predicate.kind == "path"}
    return (subjects | predicates) - objects - ends, predicates - subjects - objects


def _tests(term: Node, safe: tuple[set[Node], set[Node]]) -> Iterator[str]:
    subject, predicate, object_ = term.parts
    if subject.kind == "variable" and subject not in safe[0]:
        yield f"COALESCE(isIRI({subject.value}) || isBlank({subject.value}), true)"
    if predicate.kind == "variable" and predicate not in safe[1]:
        yield f"COALESCE(isIRI({predicate.value}), true)"
    if object_.kind == "triple":
        yield from _tests(object_, safe)
