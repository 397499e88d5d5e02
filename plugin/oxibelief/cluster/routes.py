"""Where statements must meet, so that some partition finds each match of each rule.

Axioms go to every partition. A rule's other premises meet in the partition of one of their variables, its
pivot: those of a transitive property at the term in the middle, say. A premise without the pivot goes
everywhere too. Each route is itself a rule, of the axioms and one premise, so the core's join finds the
statements that travel, and only those for which there is an axiom do.
"""

from collections.abc import Iterable, Iterator

from oxibelief import vocabulary as v
from oxibelief.closure.rules import Pattern, Rule, is_item, is_variable
from oxibelief.store.evidence.schema import AXIOMS

_NAME = "route"
_ABOUT_INDIVIDUALS = v.THING, v.NOTHING, v.NAMED_INDIVIDUAL, v.SAME_AS, v.DIFFERENT_FROM


def routes(rules: Iterable[Rule], *, has_equality: bool) -> list[Rule]:
    """A match's last premise goes to the partition of its `counted` variable or, without one, to all."""
    return list(dict.fromkeys(route for rule in rules for route in _routes(rule, has_equality)))


def is_route(rule: Rule) -> bool:
    return rule.name == _NAME


def is_joined_at_home(rule: Rule, *, has_equality: bool) -> bool:
    """Whether every match is found in the partition of one of its premises."""
    return len(_facts(rule, has_equality)) <= 1


def _routes(rule: Rule, has_equality: bool) -> Iterator[Rule]:
    facts = _facts(rule, has_equality)
    axioms = tuple(pattern for pattern in rule.premises if pattern not in facts)
    for pattern in axioms:
        if not is_item(pattern):
            terms = tuple(f"?{at}" if is_variable(term) else term for at, term in enumerate(pattern))
            yield Rule(_NAME, ((terms[0], terms[1], terms[2]),), None)
    if len(facts) < 2:
        return
    ends = [term for pattern in facts for term in pattern[::2] if is_variable(term)]
    pivot = max(
        ends,
        key=lambda term: (sum(term in each[::2] for each in facts), sum(term == each[0] for each in facts)),
        default=None,
    )
    for pattern in facts:
        if pattern[0] != pivot:
            premises = (*_bearing_on(pattern, axioms), pattern)
            counted = (pivot, pivot) if pivot and pattern[2] == pivot else None
            known = {term for each in premises for term in each}
            unequal = (
                pair for pair in rule.unequal if all(term in known or not is_variable(term) for term in pair)
            )
            yield Rule(_NAME, premises, None, tuple(unequal), counted=counted)


def _bearing_on(pattern: Pattern, axioms: tuple[Pattern, ...]) -> list[Pattern]:
    """The axioms that share a variable with the pattern, at any remove. Others would multiply matches."""
    known = set(filter(is_variable, pattern))
    for _ in axioms:
        known.update(
            term for each in axioms if not known.isdisjoint(each) for term in filter(is_variable, each)
        )
    return [each for each in axioms if not known.isdisjoint(each)]


def _facts(rule: Rule, has_equality: bool) -> list[Pattern]:
    def is_schema(term: str) -> bool:
        return term.startswith(f"<{v.OWL}") and term not in _ABOUT_INDIVIDUALS

    def is_axiom(pattern: Pattern) -> bool:
        _, predicate, value = pattern
        if predicate == v.TYPE:
            return is_schema(value)
        # Equality copies every statement, so routing those by object would gather a class's members.
        return predicate in AXIOMS or is_schema(predicate) or (has_equality and predicate == v.SAME_AS)

    return [pattern for pattern in rule.premises if not is_item(pattern) and not is_axiom(pattern)]
