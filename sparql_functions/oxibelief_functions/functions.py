"""The functions themselves. For a triple outside the closure each gives None, which is unbound."""

from collections.abc import Callable, Container
from functools import lru_cache, partial
from math import log2
from sys import maxsize
from typing import TypeAlias

from pyoxigraph import Literal, NamedNode

from oxibelief_functions.arguments import Found, key_of, only_statement, read_statement, read_truth
from oxibelief_functions.identity import OB, STATEMENT_NAMESPACE, Term, user_iri
from oxibelief_functions.protocol import Beliefs, Reasoning

Function: TypeAlias = Callable[..., Term | None]

_STATEMENT = (1, 3)

# Gives the confidence as an IRI of this scheme, for a caller that rewrites queries to make use of it.
CARRIED_CONFIDENCE, CARRIER_SCHEME = f"{OB}confidence:carried", "p:"

# Most statements share a few confidences.
_double = lru_cache(maxsize=4096)(Literal)
_carrier = lru_cache(maxsize=4096)(lambda number: NamedNode(f"{CARRIER_SCHEME}{number!r}"))

# The argument counts that each accepts. pyoxigraph checks none, so a caller should before a query runs.
SIGNATURES: dict[str, Container[int]] = {
    f"{OB}confidence": _STATEMENT,
    f"{OB}jointConfidence": range(1, maxsize),
    f"{OB}anyHolds": (1,),
    f"{OB}entropy": _STATEMENT,
    f"{OB}reviewValue": _STATEMENT,
    f"{OB}votes": (1, 2, 3, 4),
    f"{OB}isAsserted": _STATEMENT,
    f"{OB}isDerived": _STATEMENT,
    f"{OB}statement": _STATEMENT,
    f"{OB}reliability": (1, 2),
}

# Those that call on `Reasoning`.
NEEDS_MODEL = frozenset(f"{OB}{name}" for name in ("jointConfidence", "anyHolds", "reviewValue"))


def functions(beliefs: Beliefs, reasoning: Reasoning) -> dict[NamedNode, Function]:
    """For pyoxigraph's `custom_functions`."""

    def of_statement(answer: Callable[[Found], Term]) -> Function:
        return lambda *terms: answer(found) if (found := only_statement(beliefs, terms)) else None

    named: dict[str, Function] = {
        "confidence": _confidence(beliefs, _double),
        CARRIED_CONFIDENCE.removeprefix(OB): _confidence(beliefs, _carrier),
        "jointConfidence": partial(_joint_confidence, beliefs, reasoning),
        "entropy": of_statement(lambda found: Literal(entropy(found.record.confidence))),
        "reviewValue": of_statement(lambda found: Literal(reasoning.review_value(found.key))),
        "votes": partial(_votes, beliefs),
        "isAsserted": of_statement(lambda found: Literal(found.record.is_asserted)),
        "isDerived": of_statement(lambda found: Literal(found.record.is_derived)),
        "statement": of_statement(lambda found: NamedNode(f"{STATEMENT_NAMESPACE}{found.key:032x}")),
        "reliability": partial(_reliability, beliefs),
    }
    return {NamedNode(OB + name): function for name, function in named.items()}


def aggregates(beliefs: Beliefs, reasoning: Reasoning) -> dict[NamedNode, Callable[[], "AnyHolds"]]:
    """For pyoxigraph's `custom_aggregate_functions`."""
    return {NamedNode(f"{OB}anyHolds"): partial(AnyHolds, beliefs, reasoning)}


def entropy(probability: float) -> float:
    """In bits."""
    return sum((-p * log2(p) for p in (probability, 1 - probability) if 0 < p < 1), 0.0)


class AnyHolds:
    def __init__(self, beliefs: Beliefs, reasoning: Reasoning) -> None:
        self._beliefs, self._reasoning = beliefs, reasoning
        self._group: list[Found | None] = []

    def accumulate(self, element: Term) -> None:
        self._group.append(only_statement(self._beliefs, [element]))

    def finish(self) -> Term | None:
        if None in self._group:
            return None
        confidences = {found.key: found.record.confidence for found in self._group if found}
        highest = max(confidences.values(), default=0.0)
        if len(confidences) < 2:
            return Literal(highest)
        return Literal(max(highest, self._reasoning.any_holds(list(confidences))))


def _confidence(beliefs: Beliefs, as_term: Callable[[float], Term]) -> Function:
    lookup = beliefs.confidence

    def confidence(*terms: Term) -> Term | None:
        if len(terms) == 3 and (value := lookup(key_of(*terms))) is not None:  # nearly every call
            return as_term(value)
        found = only_statement(beliefs, terms)
        return as_term(found.record.confidence) if found else None

    return confidence


def _joint_confidence(beliefs: Beliefs, reasoning: Reasoning, *terms: Term) -> Term | None:
    confidences: dict[int, float] = {}
    while terms:
        found, rest = read_statement(beliefs, terms)
        if found is None:
            return None
        confidences[found.key], terms = found.record.confidence, tuple(rest)
    # Published confidences are rounded, and no conjunction may outrank its least certain part.
    lowest = min(confidences.values())
    return Literal(lowest if len(confidences) == 1 else min(lowest, reasoning.all_hold(list(confidences))))


def _votes(beliefs: Beliefs, *terms: Term) -> Term | None:
    found, rest = read_statement(beliefs, terms)
    if found is None or len(rest) > 1:
        return None
    record = found.record
    if not rest:
        return Literal(record.true_votes + record.false_votes)
    truth = read_truth(rest[0])
    return None if truth is None else Literal(record.true_votes if truth else record.false_votes)


def _reliability(beliefs: Beliefs, user: Term, truth: Term | None = None) -> Term | None:
    known = beliefs.reliability(user_iri(user.value.strip()) if isinstance(user, Literal) else str(user))
    if known is None:
        return None
    if truth is None:
        return Literal(known.overall)
    on_true = read_truth(truth)
    return None if on_true is None else Literal(known.on_true if on_true else known.on_false)
