"""The learned rates in ob:beliefs. Finding them reads every statement, so they are the last to catch up."""

from collections.abc import Iterator

import numpy as np
from pyoxigraph import Store

from oxibelief import vocabulary as v
from oxibelief.rdf.terms import to_graph
from oxibelief.rdf.texts import as_texts
from oxibelief.store.publishing import layout
from oxibelief.store.publishing.pieces import Difference, Lines, Piece
from oxibelief.store.rates import Kind, rates
from oxibelief.store.tables import Tables
from oxibelief_functions.identity import content_key, term_text

_DECIMALS = 3
_ESTIMATE = v.ob("rate"), v.ob("rateLow"), v.ob("rateHigh")
_BAND, _SCORES = v.ob("scoreBand"), (v.ob("lowestScore"), v.ob("highestScore"))
PROPERTIES = (*_ESTIMATE, _BAND, *_SCORES)


def may_have_rates(store: Store, tables: Tables) -> bool:
    """Quickly, whether there may be any to write or to take away."""
    has_evidence = len(tables.reports) or len(tables.said.rows) or tables.rates.cases.any()
    return bool(has_evidence or any(_shown(store)))


def rate_changes(store: Store, tables: Tables) -> Difference:
    """From what the store has, so nothing need be remembered of earlier writes."""
    if not may_have_rates(store, tables):
        return Difference()
    shown, wanted = set(_shown(store)), set(rate_triples(tables))
    return Difference(_pieces(shown - wanted), _pieces(wanted - shown))


def all_rates(tables: Tables) -> Difference:
    return Difference(add=_pieces(set(rate_triples(tables))))


def _shown(store: Store) -> Iterator[str]:
    for name in PROPERTIES:
        for quad in store.quads_for_pattern(None, to_graph(name), None, to_graph(v.BELIEFS)):  # type: ignore[arg-type]
            yield " ".join(map(term_text, quad.triple))


def rate_triples(tables: Tables) -> Iterator[str]:
    found = rates(tables)
    numbers = np.column_stack([found.estimate.round(_DECIMALS), np.nan_to_num(found.scores)])
    for kind, subject, values in zip(
        found.kind.tolist(),
        found.subject.tolist(),
        np.reshape(layout.doubles(numbers.ravel()).to_pylist(), numbers.shape).tolist(),
        strict=True,
    ):
        name = _name(tables, kind, subject)
        if kind == Kind.SCORE:
            author, name = name, v.ob(f"band:{content_key(f'{name} {values[3]}'.encode()).hex()}")
            if _is_resource(author):
                yield f"{author} {_BAND} {name}"
            yield from (f"{name} {end} {score}" for end, score in zip(_SCORES, values[3:], strict=True))
        if _is_resource(name):
            yield from (f"{name} {part} {value}" for part, value in zip(_ESTIMATE, values[:3], strict=True))


def _name(tables: Tables, kind: int, subject: int) -> str:
    if kind == Kind.AXIOM:
        return str(layout.statement_iris(tables, np.array([subject], np.int32))[0].as_py())
    return tables.rules[subject].term if kind == Kind.RULE else tables.terms.text(subject)


def _is_resource(name: str) -> bool:
    """The default graph has no name, and a class can be any term."""
    return name.startswith(("<", "_:")) and not name.startswith("<<")


def _pieces(triples: set[str]) -> list[Piece]:
    return [Piece.of(Lines.in_graph(v.BELIEFS, as_texts(list(triples))))] if triples else []
