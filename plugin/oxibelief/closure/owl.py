"""OWL 2 RL's rules and constraints (OWL 2 Profiles, section 4.3), as far as docs/model.md takes them.

Equivalence, and what an intersection or a union says of its parts, become subclass and subproperty axioms,
which the rules of RDFS then apply. In a rule, "?l" is always the list of its first premise.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from oxibelief import vocabulary as v
from oxibelief.closure.facts import Kind
from oxibelief.closure.lists import MEMBER, Shape, place
from oxibelief.closure.rules import RDFS, Rule, Step, rule, transitivity

_BLANK = "?i", Kind.BLANK
_CARRIED: dict[str, Any] = {"step": Step.LIKE_LAST_PREMISE}


def _equivalence(name: str, equivalent: str, below: str) -> Iterator[Rule]:
    for head in f"?a {below} ?b", f"?b {below} ?a":
        yield rule(name, f"?a {equivalent} ?b", head, differ="?a ?b", needs_step=True, rewords=True)
    yield rule(name, f"?a {below} ?b . ?b {below} ?a", f"?a {equivalent} ?b", differ="?a ?b", step=Step.NEVER)


def _restriction(name: str, body: str, head: str | None = None, **fields: Any) -> Iterator[Rule]:
    """A rule about the restriction ?r on "?x ?p ?y", and its mirror for a restriction on ?p's inverse."""
    yield rule(name, body, head, **fields)
    body = body.replace("?r owl:onProperty ?p", "?r owl:onProperty ?i . ?i owl:inverseOf ?p")
    fields |= {"axioms": fields["axioms"] + 1} if "axioms" in fields else {}
    link, reverse = "?x ?p ?y", "?y ?p ?x"
    yield rule(name, body.replace(link, reverse), head and head.replace(link, reverse), kind=_BLANK, **fields)


_SOME, _ALL, _VALUE = "owl:someValuesFrom", "owl:allValuesFrom", "owl:hasValue"


def _subsumption(kind: str, lower: str, upper: str, *because: str) -> Iterator[Rule]:
    """What follows when the restriction ?r implies ?s. Each is given as its filler and its property.

    Ontologies write the same restriction hundreds of times, and a subclass triple for each pair would
    multiply the closure. So there is one only where ?s has a name or is a filler. Otherwise ?r gets the
    superclasses of ?s, and ?s the members of ?r.
    """
    (filler, on), (other_filler, other_on) = lower.split(), upper.split()
    body = " . ".join([f"?r {kind} {filler} . ?r owl:onProperty {on}", *because])
    body += f" . ?s {kind} {other_filler} . ?s owl:onProperty {other_on}"
    name, below = "restrictionRule", "?r rdfs:subClassOf ?s"
    yield rule(name, body, below, differ="?r ?s", kind=("?s", Kind.IRI))
    for nesting in _SOME, _ALL:
        yield rule(name, f"?t {nesting} ?s . {body}", below, differ="?r ?s")
    yield rule(
        name, f"?s rdfs:subClassOf ?t . {body}", "?r rdfs:subClassOf ?t", differ="?r ?s ?t", needs_step=True
    )
    if kind != _VALUE:  # whose members the rules for values carry over
        yield rule(name, f"{body} . ?x a ?r", "?x a ?s", differ="?r ?s")


_SUBSUMPTIONS = (
    *((kind, "?c ?p", "?d ?p", "?c rdfs:subClassOf ?d") for kind in (_SOME, _ALL)),
    *((kind, "?c ?p", "?c ?q", "?p rdfs:subPropertyOf ?q") for kind in (_SOME, _VALUE)),
    (_ALL, "?c ?q", "?c ?p", "?p rdfs:subPropertyOf ?q"),
    # These stand in for triples that are left out: the subclasses of owl:Thing, and reflexive subproperties.
    (_SOME, "?c ?p", "owl:Thing ?p"),
    (_SOME, "?c ?p", "owl:Thing ?q", "?p rdfs:subPropertyOf ?q"),
    *((kind, "?c ?p", "?c ?p") for kind in (_SOME, _ALL, _VALUE)),
)

_RULES = (
    rule("symmetricRule", "?p a owl:SymmetricProperty . ?x ?p ?y", "?y ?p ?x", **_CARRIED),
    rule("inverseRule", "?p owl:inverseOf ?q . ?x ?p ?y", "?y ?q ?x", **_CARRIED),
    rule("inverseRule", "?p owl:inverseOf ?q . ?x ?q ?y", "?y ?p ?x", **_CARRIED),
    rule(
        "inverseRule",
        "?p rdfs:subPropertyOf ?i . ?i owl:inverseOf ?q . ?x ?p ?y",
        "?y ?q ?x",
        kind=_BLANK,
        **_CARRIED,
    ),
    rule(
        "inverseRule",
        "?i rdfs:subPropertyOf ?q . ?i owl:inverseOf ?p . ?x ?p ?y",
        "?y ?q ?x",
        kind=_BLANK,
        **_CARRIED,
    ),
    *_equivalence("equivalentClassRule", "owl:equivalentClass", "rdfs:subClassOf"),
    *_equivalence("equivalentPropertyRule", "owl:equivalentProperty", "rdfs:subPropertyOf"),
    rule(
        "intersectionRule",
        f"?c owl:intersectionOf ?l . ?l {MEMBER} ?d",
        "?c rdfs:subClassOf ?d",
        differ="?c ?d",
        rewords=True,
    ),
    rule(
        "unionRule",
        f"?c owl:unionOf ?l . ?l {MEMBER} ?d",
        "?d rdfs:subClassOf ?c",
        differ="?c ?d",
        rewords=True,
    ),
    rule("enumerationRule", f"?c owl:oneOf ?l . ?l {MEMBER} ?x", "?x a ?c"),
    *_restriction("hasValueRule", f"?r {_VALUE} ?y . ?r owl:onProperty ?p . ?x a ?r", "?x ?p ?y"),
    *_restriction("hasValueRule", f"?r {_VALUE} ?y . ?r owl:onProperty ?p . ?x ?p ?y", "?x a ?r"),
    *_restriction(
        "someValuesRule",
        f"?r {_SOME} ?c . ?r owl:onProperty ?p . ?y a ?c . ?x ?p ?y",
        "?x a ?r",
        differ="?c owl:Thing",
    ),
    *_restriction("someValuesRule", f"?r {_SOME} owl:Thing . ?r owl:onProperty ?p . ?x ?p ?y", "?x a ?r"),
    *_restriction("allValuesRule", f"?r {_ALL} ?c . ?r owl:onProperty ?p . ?x a ?r . ?x ?p ?y", "?y a ?c"),
    *(each for subsumption in _SUBSUMPTIONS for each in _subsumption(*subsumption)),
)


def _cardinalities() -> Iterator[Rule]:
    counting: dict[str, Any] = {"counted": ("?x", "?y")}
    for bound in "maxCardinality", "cardinality":
        body = f"?r owl:{bound} ?n . ?r owl:onProperty ?p . ?x a ?r . ?x ?p ?y"
        yield from _restriction("maxCardinality", body, axioms=2, **counting)
    for bound in "maxQualifiedCardinality", "qualifiedCardinality":
        axiom = f"?r owl:{bound} ?n . ?r owl:onProperty ?p . ?r owl:onClass"
        body = f"{axiom} ?c . ?x a ?r . ?y a ?c . ?x ?p ?y"
        yield from _restriction("maxCardinality", body, axioms=3, differ="?c owl:Thing", **counting)
        yield from _restriction(
            "maxCardinality", f"{axiom} owl:Thing . ?x a ?r . ?x ?p ?y", axioms=3, **counting
        )


def _all_apart(name: str, kind: str, listing: str, both: str) -> Rule:
    body = f"?g {listing} ?l . ?g a {kind} . ?l {MEMBER} ?a . ?l {MEMBER} ?b . {both}"
    return rule(name, body, differ="?a ?b", axioms=2)


_CONSTRAINTS = (
    *(
        rule("disjointClasses", f"?a {apart} ?b . ?x a ?a . ?x a ?b", axioms=1)
        for apart in ("owl:disjointWith", "owl:complementOf")
    ),
    _all_apart("disjointClasses", "owl:AllDisjointClasses", "owl:members", "?x a ?a . ?x a ?b"),
    rule(
        "disjointClasses",
        f"?c owl:disjointUnionOf ?l . ?l {MEMBER} ?a . ?l {MEMBER} ?b . ?x a ?a . ?x a ?b",
        differ="?a ?b",
        axioms=1,
    ),
    rule("disjointProperties", "?a owl:propertyDisjointWith ?b . ?x ?a ?y . ?x ?b ?y", axioms=1),
    _all_apart("disjointProperties", "owl:AllDisjointProperties", "owl:members", "?x ?a ?y . ?x ?b ?y"),
    rule("nothing", "?x a owl:Nothing"),
    rule("asymmetric", "?p a owl:AsymmetricProperty . ?x ?p ?y . ?y ?p ?x", axioms=1),
    rule("irreflexive", "?p a owl:IrreflexiveProperty . ?x ?p ?x", axioms=1),
    *(
        rule(
            "negativeAssertion",
            f"?n owl:sourceIndividual ?x . ?n owl:assertionProperty ?p . ?n {target} ?y . ?x ?p ?y",
            axioms=3,
        )
        for target in ("owl:targetIndividual", "owl:targetValue")
    ),
    rule("different", "?x owl:differentFrom ?y . ?x owl:sameAs ?y", axioms=1),
    *(
        _all_apart("different", "owl:AllDifferent", f"owl:{listing}", "?a owl:sameAs ?b")
        for listing in ("members", "distinctMembers")
    ),
    rule("functional", "?p a owl:FunctionalProperty . ?x ?p ?y", axioms=1, counted=("?x", "?y")),
    rule(
        "inverseFunctional", "?p a owl:InverseFunctionalProperty . ?x ?p ?y", axioms=1, counted=("?y", "?x")
    ),
    *_cardinalities(),
)

# Without equality, owl:sameAs is not symmetric.
_REVERSED = rule("different", "?x owl:differentFrom ?y . ?y owl:sameAs ?x", axioms=1)

EQUALITY = (
    rule("sameAsRule", "?x owl:sameAs ?y", "?y owl:sameAs ?x", needs_step=True),
    transitivity("owl:sameAs"),
    rule(
        "sameAsRule",
        "?x owl:sameAs ?z . ?x ?p ?y",
        "?z ?p ?y",
        differ="?p owl:sameAs",
        needs_step=True,
        **_CARRIED,
    ),
    rule(
        "sameAsRule",
        "?y owl:sameAs ?z . ?x ?p ?y",
        "?x ?p ?z",
        differ="?p owl:sameAs",
        needs_step=True,
        **_CARRIED,
    ),
)


def _properties(shape: Shape) -> list[str]:
    """The patterns that bind ?p0, ?p1 and so on to a list's properties, or to those that they invert."""
    items = [
        f"?l {place(at, len(shape), is_inverse)} ?{'i' if is_inverse else 'p'}{at}"
        for at, is_inverse in enumerate(shape)
    ]
    return items + [f"?i{at} owl:inverseOf ?p{at}" for at, is_inverse in enumerate(shape) if is_inverse]


def _link(shape: Shape, at: int, start: str, end: str) -> str:
    return f"{end} ?p{at} {start}" if shape[at] else f"{start} ?p{at} {end}"


@cache
def _chain(shape: Shape) -> Rule:
    links = (_link(shape, at, f"?x{at}", f"?x{at + 1}") for at in range(len(shape)))
    body = " . ".join(["?q owl:propertyChainAxiom ?l", *_properties(shape), *links])
    return rule("chainRule", body, f"?x0 ?q ?x{len(shape)}")


@cache
def _intersection(shape: Shape) -> Rule:
    length = len(shape)
    items = (f"?l {place(at, length)} ?d{at}" for at in range(length))
    types = (f"?x a ?d{at}" for at in range(length))
    return rule("intersectionRule", " . ".join(["?c owl:intersectionOf ?l", *items, *types]), "?x a ?c")


@cache
def _key(shape: Shape) -> Rule:
    values, last = (_link(shape, at, "?x", f"?y{at}") for at in range(len(shape))), len(shape) - 1
    body = " . ".join(["?c owl:hasKey ?l", *_properties(shape), "?x a ?c", *values])
    return rule("key", body, axioms=1 + sum(shape), counted=(f"?y{last}", "?x"), co_owners=last)


# The properties whose lists are read place by place, with the rule for a list of each shape.
LISTS_CLASSES = f"<{v.OWL}intersectionOf>"  # the others list properties
_BY_SHAPE = {
    f"<{v.OWL}propertyChainAxiom>": _chain,
    LISTS_CLASSES: _intersection,
    f"<{v.OWL}hasKey>": _key,
}
ORDERED = tuple(_BY_SHAPE)


def built_in(setting: str, shapes: Mapping[str, set[Shape]]) -> list[Rule]:
    """The rules of a value of the setting `rules`, given the shapes of each property's lists."""
    if setting == "rdfs":
        return list(RDFS)
    by_shape = (make(shape) for name, make in _BY_SHAPE.items() for shape in sorted(shapes.get(name, ())))
    return [
        *RDFS,
        *_RULES,
        *by_shape,
        *_CONSTRAINTS,
        *(EQUALITY if setting == "owl-sameas" else [_REVERSED]),
    ]
