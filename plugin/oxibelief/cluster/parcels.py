"""Statements in transit between two models, with their evidence, derivations and matches.

Ids mean nothing outside their model, so a parcel brings its own terms and refers to them by position.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct
from oxibelief.rdf.texts import Texts
from oxibelief.store.evidence.summary import SEVERAL
from oxibelief.store.model import Model

Columns = dict[str, NDArray[Any]]


class Clauses(NamedTuple):
    heads: Ids  # a derivation's conclusion, or a match's two terms
    rule: Ids
    counts: Ids
    premises: Ids

    def take(self, chosen: Flags) -> "Clauses":
        return Clauses(
            self.heads[chosen],
            self.rule[chosen],
            self.counts[chosen],
            self.premises[chosen.repeat(self.counts)],
        )

    def add_to(self, table: Derivations) -> Ids:
        ids = table.add_listed(self.heads[:, 0], self.counts, self.premises)
        table.rule[ids] = self.rule
        return ids


class Parcel(NamedTuple):
    terms: Texts
    keys: Ids  # of the terms
    triples: Ids
    holds: Flags
    is_step: Flags
    derivations: Clauses
    matches: Clauses
    described: Ids  # the statements whose evidence follows
    summary: Columns
    graphs: Ids  # rows of a statement and a graph that has it
    said: list[tuple[Ids, Columns]]  # votes, verdicts and claims: rows of a statement and an author
    consensus: Floats | None = None  # as in `Compared`
    homes: Ids | None = None  # of those that are described, in a halo
    is_for_all: bool = False


class Unpacked(NamedTuple):
    statements: Ids
    derivations: Clauses
    matches: Clauses


def pack(
    model: Model,
    statements: Ids = NO_IDS,
    *,
    described: Ids = NO_IDS,
    derivations: Ids = NO_IDS,
    matches: Ids = NO_IDS,
) -> Parcel:
    closure, evidence = model.closure, model.evidence
    derived, matched = closure.derivations, closure.matches
    proofs = _clauses(derived, derivations, derived.conclusion[derivations])
    clashes = _clauses(matched, matches, matched.conclusion[matches], matched.value[matches])
    ids = distinct(statements, described, proofs.heads, proofs.premises, clashes.premises)
    statement = _positions(ids, len(model.statements))

    triples, summary = model.statements.rows.take(ids, axis=0), _columns(evidence.summary, described)
    at, quads = model.quads.match((0, 1, 2), model.statements.rows.take(described, axis=0))
    graphs, said = model.quads.rows[:, 3][quads], []
    for table in evidence.votes, evidence.verdicts, evidence.said:
        rows = table.match((0,), described)[1]
        said.append(
            (
                table.rows[:, 0][rows],
                evidence.voters.rows[:, 0][table.rows[:, 1][rows]],
                _columns(table, rows),
            )
        )
    terms = distinct(triples, clashes.heads, graphs, *(authors for _, authors, _ in said))
    term = _positions(terms, len(model.terms))
    summary["graph"] = np.where(summary["graph"] == SEVERAL, np.int32(SEVERAL), term[summary["graph"]])
    return Parcel(
        model.terms.texts.take(terms),
        model.terms.rows.take(terms, axis=0),
        term[triples],
        closure.facts.holds[ids],
        closure.facts.is_step[ids],
        proofs._replace(heads=statement[proofs.heads], premises=statement[proofs.premises]),
        clashes._replace(heads=term[clashes.heads], premises=statement[clashes.premises]),
        statement[described],
        summary,
        np.column_stack([statement[described[at]], term[graphs]]),
        [(np.column_stack([statement[about], term[authors]]), columns) for about, authors, columns in said],
    )


def unpack(model: Model, parcel: Parcel, *, with_evidence: bool = True) -> Unpacked:
    """Gives the statements ids, and records their evidence. The rest is returned, in the model's ids."""
    evidence, term = model.evidence, model.terms.add(parcel.terms, keys=parcel.keys)
    statement = model.statements.intern(term[parcel.triples])
    evidence.summary.size = model.closure.facts.size = len(model.statements)
    if with_evidence and len(described := statement[parcel.described]):
        graph = parcel.summary["graph"]
        _set(
            evidence.summary,
            described,
            parcel.summary | {"graph": np.where(graph == SEVERAL, graph, term[graph])},
        )
        quads = model.quads.append(
            np.column_stack([term[parcel.triples[parcel.graphs[:, 0]]], term[parcel.graphs[:, 1]]])
        )
        model.quads.alive[quads] = True
        for table, (rows, columns) in zip(
            (evidence.votes, evidence.verdicts, evidence.said), parcel.said, strict=True
        ):
            authors = evidence.voters.intern(term[rows[:, 1]])
            _set(table, table.append(np.column_stack([statement[rows[:, 0]], authors])), columns)
    proofs, clashes = parcel.derivations, parcel.matches
    return Unpacked(
        statement,
        proofs._replace(heads=statement[proofs.heads], premises=statement[proofs.premises]),
        clashes._replace(heads=term[clashes.heads], premises=statement[clashes.premises]),
    )


def _clauses(table: Derivations, ids: Ids, *heads: Ids) -> Clauses:
    return Clauses(np.column_stack(heads), table.rule[ids], table.count[ids], table.premises_of(ids)[1])


def _positions(ids: Ids, size: int) -> Ids:
    position = np.empty(size, np.int32)
    position[ids] = np.arange(len(ids), dtype=np.int32)
    return position


def _columns(table: Table, ids: Ids) -> Columns:
    return {name: getattr(table, name)[ids] for name in table.columns}


def _set(table: Table, ids: Ids, columns: Columns) -> None:
    for name, values in columns.items():
        getattr(table, name)[ids] = values
