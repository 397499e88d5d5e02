"""The closure by trying every pair and triple of statements, over and over."""

from itertools import product

TYPE, CLASS, PROPERTY = "rdf:type", "rdfs:subClassOf", "rdfs:subPropertyOf"
DOMAIN, RANGE, TRANSITIVE = "rdfs:domain", "rdfs:range", "owl:TransitiveProperty"


def closure(asserted, judged=(), linear=True):
    """The statements, and the derivations as (rule, conclusion, premises)."""
    holds, derivations = set(asserted), set()
    while True:
        steps = (
            set(asserted) | (set(judged) & holds) | {d[1] for d in derivations if d[3]} if linear else holds
        )
        found = {
            derivation
            for derivation in _applications(holds, steps)
            if derivation[1] not in derivation[2] and _is_triple(*derivation[1])
        }
        if found == derivations:
            return holds, {derivation[:3] for derivation in derivations}
        derivations = found
        holds = holds | {derivation[1] for derivation in found}


def _is_triple(subject, predicate, _):
    return not subject.startswith('"') and not predicate.startswith(('"', "_:"))


def _applications(holds, steps):
    for first, second in product(holds, repeat=2):
        (a, relation, b), (x, p, y), both = first, second, frozenset([first, second])
        if first in steps and relation == CLASS and (p, y) == (TYPE, a):
            yield "subClassRule", (x, TYPE, b), both, True
        if first in steps and relation == PROPERTY and p == a:
            yield "subPropertyRule", (x, b, y), both, second in steps
        if relation == DOMAIN and p == a:
            yield "domainRule", (x, TYPE, b), both, True
        if relation == RANGE and p == a:
            yield "rangeRule", (y, TYPE, b), both, True
        if first in steps and p == relation and x == b and len({a, b, y}) == 3:
            if relation in (CLASS, PROPERTY):
                yield "transitivityRule", (a, p, y), both, relation == PROPERTY and b.startswith("_:")
            elif (p, TYPE, TRANSITIVE) in holds:
                yield "transitivityRule", (a, p, y), both | {(p, TYPE, TRANSITIVE)}, False
