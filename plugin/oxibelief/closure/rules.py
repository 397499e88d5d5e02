"""What a rule is, and the five of RDFS#. A term that starts with "?" is a variable.

Derivations are kept in linear form. Where a rule has `needs_step`, its first premise must be a *step*: a
statement that can hold other than by transitivity. Every longer proof is then a chain of steps, so nothing
is lost, and a chain of n classes has about n²/2 derivations rather than n³/6.
"""

from collections.abc import Iterable
from enum import IntEnum
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

from oxibelief import vocabulary as v
from oxibelief.closure.facts import Kind

Pattern: TypeAlias = tuple[str, str, str]


class Step(IntEnum):
    """When a rule's conclusion is a step."""

    ALWAYS = 0
    NEVER = 1
    # The rule carries a whole chain over, link by link, so what stands for several links still does.
    LIKE_LAST_PREMISE = 2


class Rule(NamedTuple):
    name: str  # of an ob: term; or, for a user's rule, its subject as N-Triples text
    premises: tuple[Pattern, ...]
    conclusion: Pattern | None  # None for a constraint
    unequal: tuple[tuple[str, str], ...] = ()
    strength: float | None = None  # a user's rule's ob:strength
    axioms: int = 0  # how many of a built-in constraint's first premises are its axiom
    counted: tuple[str, str] | None = (
        None  # for a cardinality, the variables of a value's owner and of itself
    )
    co_owners: int = 0  # for a key, so many premises before the last link the value to further owners
    needs_step: bool = False
    step: Step = Step.ALWAYS
    kind: tuple[str, Kind] | None = None  # a variable, and the only kind of term that may fill it
    rewords: bool = False  # its conclusion is its axiom in other words, and has the axiom's strength

    @property
    def term(self) -> str:
        return self.name if self.name.startswith(("<", "_:")) else v.ob(self.name)


def is_variable(term: str) -> bool:
    return term.startswith("?")


def is_item(pattern: Pattern) -> bool:
    """Whether it is about a list's members, which are no statements and no premises; see `lists`."""
    return pattern[1].startswith("#")


def constants(rules: Iterable[Rule]) -> list[str]:
    groups = (terms for rule in rules for terms in (*rule.premises, *rule.unequal, rule.conclusion or ()))
    return sorted({term for terms in groups for term in terms if term[0] not in "?#"})


def rule(name: str, body: str, head: str | None = None, *, differ: str = "", **fields: Any) -> Rule:
    """From patterns as Turtle spells them. `differ` lists groups of unequal terms, with commas between."""

    def terms(text: str) -> list[str]:
        parts = (word.replace("a", "rdf:type", word == "a").partition(":") for word in text.split())
        return [f"<{v.PREFIXES[prefix]}{local}>" if colon else prefix for prefix, colon, local in parts]

    def pattern(text: str) -> Pattern:
        subject, predicate, object_ = terms(text)
        return subject, predicate, object_

    unequal = tuple(pair for group in differ.split(",") for pair in combinations(terms(group), 2))
    return Rule(
        name, tuple(map(pattern, body.split(" . "))), pattern(head) if head else None, unequal, **fields
    )


TRANSITIVITY = "transitivityRule"


def transitivity(relation: str, declaration: str = "", differ: str = "") -> Rule:
    body, head = f"?x {relation} ?y . {declaration}?y {relation} ?z", f"?x {relation} ?z"
    return rule(TRANSITIVITY, body, head, differ=f"?x ?y ?z, {differ}", needs_step=True, step=Step.NEVER)


RDFS = (
    rule("subClassRule", "?c rdfs:subClassOf ?d . ?x a ?c", "?x a ?d", needs_step=True),
    transitivity("rdfs:subClassOf"),
    transitivity("rdfs:subPropertyOf"),
    transitivity("?r", "?r a owl:TransitiveProperty . ", "?r rdfs:subClassOf, ?r rdfs:subPropertyOf"),
    rule(
        "subPropertyRule",
        "?r rdfs:subPropertyOf ?q . ?x ?r ?y",
        "?x ?q ?y",
        needs_step=True,
        step=Step.LIKE_LAST_PREMISE,
    ),
    rule("domainRule", "?r rdfs:domain ?c . ?x ?r ?y", "?x a ?c"),
    rule("rangeRule", "?r rdfs:range ?c . ?x ?r ?y", "?y a ?c"),
)
