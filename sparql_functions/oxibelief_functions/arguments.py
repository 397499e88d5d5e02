"""Reads statements from a function's arguments: three terms, a triple term, or a statement's IRI."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode, Triple

from oxibelief_functions.identity import STATEMENT_NAMESPACE, Term, content_number, respelled, term_text
from oxibelief_functions.protocol import Beliefs, Record

_STATEMENT_IRI = re.compile(re.escape(STATEMENT_NAMESPACE) + "([0-9a-f]{32})")
_TRUTHS = {Literal(True): True, Literal(False): False}


class Found(NamedTuple):
    key: int
    record: Record


def read_statement(beliefs: Beliefs, terms: Sequence[Term]) -> tuple[Found | None, Sequence[Term]]:
    """The statement that `terms` begin with, if it is in the closure, and the terms after it."""
    first = terms[0]
    if isinstance(first, Triple):
        return _by_terms(beliefs, *first), terms[1:]
    if isinstance(first, NamedNode) and (named := _STATEMENT_IRI.fullmatch(first.value)):
        return _by_key(beliefs, int(named[1], 16)), terms[1:]
    return (_by_terms(beliefs, *terms[:3]) if len(terms) >= 3 else None), terms[3:]


def only_statement(beliefs: Beliefs, terms: Sequence[Term]) -> Found | None:
    found, rest = read_statement(beliefs, terms)
    return None if rest else found


def read_truth(term: Term) -> bool | None:
    return _TRUTHS.get(term) if isinstance(term, Literal) else None


def key_of(subject: Term, predicate: Term, object_: Term) -> int:
    # Most terms are IRIs, whose `value` is much quicker than `str`.
    if type(subject) is NamedNode and type(predicate) is NamedNode and type(object_) is NamedNode:
        return content_number(f"<{subject.value}> <{predicate.value}> <{object_.value}>".encode())
    return content_number(f"{subject} {predicate} {term_text(object_)}".encode())


def _by_key(beliefs: Beliefs, key: int) -> Found | None:
    record = beliefs.record(key)
    return record and Found(key, record)


def _by_terms(beliefs: Beliefs, subject: Term, predicate: Term, object_: Term) -> Found | None:
    found = _by_key(beliefs, key_of(subject, predicate, object_))
    if found is None and isinstance(object_, Literal):
        # A query can spell a literal otherwise than the store does.
        return _by_key(beliefs, content_number(f"{subject} {predicate} {respelled([object_])[0]}".encode()))
    return found
