"""What has been learned about each source, score, graph, property, class, axiom and rule."""

from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags
from oxibelief.curation.naming import Namer, Statement, Term
from oxibelief.curation.users import Estimate
from oxibelief.store.rates import Kind, Rates, rates
from oxibelief.store.tables import Tables


class Rate(NamedTuple):
    kind: str  # "source", "score", "graph", "property", "class", "axiom" or "rule"
    name: str  # for people to read
    statements: int  # for an axiom or a rule, the cases that count
    judged: float  # how many verdicts their feedback is worth
    rate: Estimate  # the share that is true, which for a source is its precision
    lowest_score: float | None  # a source's bands of scores make up its curve
    highest_score: float | None
    term: Term | None  # None for an axiom, and for the default graph
    axiom: Statement | None


def learned_rates(tables: Tables) -> list[Rate]:
    """By kind, the largest first. Each source is followed by its scores, from the lowest."""
    return _named(tables, rates(tables), slice(None))


def rates_of_sources(tables: Tables) -> list[Rate]:
    if not len(tables.claims):
        return []
    found = rates(tables)
    return _named(tables, found, found.kind <= Kind.SCORE)


def rates_of_term(tables: Tables, text: str) -> list[Rate]:
    """As a source, property or class. Most terms are none of those, which is quicker to find out."""
    term, (_, predicate, object_) = tables.terms.id_of(text), tables.statements.rows.T
    is_class = tables.terms.named[v.TYPE] in predicate[object_ == term]
    if not (is_class or term in predicate or term in tables.voters[tables.claims[:, 1]]):
        return []
    found = rates(tables)
    return _named(tables, found, (found.kind < Kind.AXIOM) & (found.subject == term))


def rates_of_axiom(tables: Tables, statement: int) -> list[Rate]:
    if statement not in tables.rates.key:
        return []
    found = rates(tables)
    return _named(tables, found, (found.kind == Kind.AXIOM) & (found.subject == statement))


def _named(tables: Tables, found: Rates, chosen: Flags | slice) -> list[Rate]:
    namer, rows = Namer(tables), []
    for kind, subject, size, judged, estimate, scores in zip(
        *(column[chosen].tolist() for column in found), strict=True
    ):
        axiom = namer.statement(subject) if kind == Kind.AXIOM else None
        text = (
            "" if axiom else tables.rules[subject].term if kind == Kind.RULE else tables.terms.text(subject)
        )
        term = namer.term(text) if text else None
        name = term.name if term else str(axiom or "the default graph")
        lowest, highest = (None if np.isnan(score) else score for score in scores)
        rate = Estimate(*(round(each, 4) for each in estimate))
        rows.append(
            Rate(
                Kind(kind).name.lower(),
                name,
                round(size),
                round(judged, 1),
                rate,
                lowest,
                highest,
                term,
                axiom,
            )
        )
    sizes = {row.term: row.statements for row in rows if row.kind == "source"}

    def place(row: Rate) -> tuple[int, int, str, float]:
        if row.lowest_score is None:
            return Kind[row.kind.upper()], -row.statements, row.name, -1
        return Kind.SOURCE, -sizes.get(row.term, 0), row.name, row.lowest_score

    return sorted(rows, key=place)
