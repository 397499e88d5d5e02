"""The five RDFS# rules. A term that starts with "?" is a variable.

Derivations are kept in linear form. Where a rule has `needs_step`, its first premise must be a *step*: a
statement that can hold other than by transitivity. Every longer proof is then a chain of steps, so nothing
is lost, and a chain of n classes has about n²/2 derivations rather than n³/6.
"""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple, TypeAlias

from oxibelief.vocabulary import DOMAIN, RANGE, SUBCLASS_OF, SUBPROPERTY_OF, TRANSITIVE_PROPERTY, TYPE

Pattern: TypeAlias = tuple[str, str, str]


class Rule(NamedTuple):
    name: str
    premises: tuple[Pattern, ...]
    conclusion: Pattern | None  # a constraint has none
    needs_step: bool = False
    unequal: tuple[tuple[str, str], ...] = ()
    strength: float | None = None


TRANSITIVITY = "transitivityRule"


def _transitivity(relation: str, *declaration: Pattern, unless: tuple[str, ...] = ()) -> Rule:
    return Rule(
        TRANSITIVITY,
        (("?x", relation, "?y"), *declaration, ("?y", relation, "?z")),
        ("?x", relation, "?z"),
        needs_step=True,
        unequal=(*combinations(("?x", "?y", "?z"), 2), *((relation, other) for other in unless)),
    )


RULES = (
    Rule(
        "subClassRule", (("?c", SUBCLASS_OF, "?d"), ("?x", TYPE, "?c")), ("?x", TYPE, "?d"), needs_step=True
    ),
    _transitivity(SUBCLASS_OF),
    _transitivity(SUBPROPERTY_OF),
    _transitivity("?r", ("?r", TYPE, TRANSITIVE_PROPERTY), unless=(SUBCLASS_OF, SUBPROPERTY_OF)),
    Rule(
        "subPropertyRule",
        (("?r", SUBPROPERTY_OF, "?q"), ("?x", "?r", "?y")),
        ("?x", "?q", "?y"),
        needs_step=True,
    ),
    Rule("domainRule", (("?r", DOMAIN, "?c"), ("?x", "?r", "?y")), ("?x", TYPE, "?c")),
    Rule("rangeRule", (("?r", RANGE, "?c"), ("?x", "?r", "?y")), ("?y", TYPE, "?c")),
)


def is_variable(term: str) -> bool:
    return term.startswith("?")


def constants(rules: Iterable[Rule]) -> list[str]:
    patterns = (pattern for rule in rules for pattern in (*rule.premises, rule.conclusion))
    return sorted({term for pattern in patterns for term in pattern if not is_variable(term)})
