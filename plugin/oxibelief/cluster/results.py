"""Solve a partition, and write the tables of the statements at home there; and those of what was learned."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from oxibelief.arrays.types import NO_IDS, Floats, Ids, ids_where
from oxibelief.cluster.folder import created
from oxibelief.cluster.learning import PartEngine, Whole, gathered
from oxibelief.cluster.partition import Partition
from oxibelief.cluster.strengths import Strengths
from oxibelief.cluster.sweepers import Learned
from oxibelief.cluster.tasks import Result, by_receiver, frozen
from oxibelief.formats.columns import TRIPLE
from oxibelief.formats.outputs import as_cells, write_table
from oxibelief.formats.syntax import TableFormat
from oxibelief.grounding.generalisations import Rates
from oxibelief.inference.learning.terms import Kind
from oxibelief.inference.program import Coverage
from oxibelief.inference.sources.tallies import Record
from oxibelief.rdf.texts import TEXT, as_texts, joined, raw_bytes
from oxibelief.store.publishing import layout
from oxibelief.store.tables import Tables
from oxibelief.store.transfer.exporting import table_rows

_CHUNK = 100_000
_RELIABILITIES = "reliability", "reliability_on_true", "reliability_on_false"


class Output(NamedTuple):
    whole: Whole
    learned: Learned | None
    folder: str
    nquads: bool
    is_central: bool  # the sources were compared in the first partition


class Written(NamedTuple):
    converged: bool
    copies: int  # statements of other partitions that it has seen


def solve(output: Output, number: int, halo: list[bytes] | None) -> Result:
    model, program, _ = gathered(output.whole, number, halo)
    settings, folder, name = model.configuration.settings, output.folder, f"part-{number:05}"
    model.engine = engine = PartEngine(model, output.whole, output.learned)
    engine.run(program)
    holds, is_own = model.closure.facts.holds, np.isin(model.everything, model.at_home, kind="table")
    tables = Tables(model, confidence := layout.rounded(engine.confidence[: len(holds)]))
    ids = ids_where(holds & is_own)
    ids = ids[np.argsort(model.statements.rows[ids, 0], kind="stable")]

    write(folder, f"statements/{name}.parquet", table_rows(tables, ids, confidence, annotations=True))
    if settings.derivations == "stored":
        derivations = ids_where(is_own[model.closure.derivations.conclusion])
        write(folder, f"derivations/{name}.parquet", _derivations(tables, derivations))
    if output.nquads:
        with created(folder, f"nquads/{name}.nq") as file:
            for chunk in _chunks(ids):
                triples, reifiers = tables.triple_texts(chunk), layout.reifier_triples(tables, chunk)
                confidences = layout.confidence_lines(tables, chunk, confidence[chunk]).triples
                file.write(raw_bytes(joined(triples, " .\n", reifiers, " .\n", confidences, " .\n")))
    compared = ids_where(~np.isnan(model.consensus.log_odds) & is_own[: len(model.consensus)])
    keys, receivers = model.keys()[compared], model.owners()[compared] * (not output.is_central)
    outbox = {to: frozen((keys[at], engine.confidence[compared[at]])) for to, at in by_receiver(receivers)}
    del model.engine  # they refer to each other, and would fill the worker until garbage is next collected
    return Result(None, outbox, Written(engine.convergence.converged, int((holds & ~is_own).sum())))


def write(folder: str, name: str, batches: Iterator[Any]) -> None:
    with created(folder, name) as file:
        write_table(batches, file, TableFormat.PARQUET)


def write_reliabilities(
    folder: str, kind: str, names: Sequence[str], beta: Floats, counts: dict[str, Any]
) -> None:
    means = dict(zip(_RELIABILITIES, (beta[..., 0] / beta.sum(axis=2)).T, strict=True))
    batch = pa.record_batch({kind: as_cells(as_texts(names)), **means, **counts})
    write(folder, f"learned/{kind}s.parquet", iter([batch]))


def write_sources(folder: str, record: Record | None, voters: Sequence[str]) -> None:
    record = record or Record(NO_IDS, np.empty(0, np.int8), *np.empty((2, 2, 0)))
    sources = ids_where(record.coverage != Coverage.NEVER)
    counts = dict(zip(("claims", "silences"), record.totals()[sources].T, strict=True))
    names = [voters[source] for source in record.voters[sources].tolist()]
    write_reliabilities(folder, "source", names, record.reliabilities()[sources], counts)


def write_priors(folder: str, keys: Ids, weights: Floats, model: Partition) -> None:
    """The terms that feedback has moved. Those of a cell are listed under its property."""
    keys, weights = keys[weights != 0], weights[weights != 0]
    kinds = [Kind(kind) for kind in keys[:, 0].tolist()]
    named = Kind.PROPERTY, Kind.GRAPH, Kind.SCORE, Kind.CELL, Kind.COMPARED_CELL
    terms = [
        model.terms.text(term) if kind in named else None
        for kind, term in zip(kinds, keys[:, 1], strict=True)
    ]
    columns = {
        "kind": as_texts([kind.name.lower() for kind in kinds]),
        "term": as_cells(pa.array(terms, TEXT)),
    }
    write(folder, "learned/priors.parquet", iter([pa.record_batch(columns | {"log_odds": weights})]))


def write_strengths(folder: str, found: Strengths | None) -> None:
    """Of the axioms and rules that often fail."""
    names, columns = (found.names, found.rates.columns) if found else ([], np.empty((3, 0)))
    batch = pa.record_batch({"axiom": as_texts(names), **dict(zip(Rates._fields[1:], columns, strict=True))})
    write(folder, "learned/strengths.parquet", iter([batch]))


def _derivations(tables: Tables, ids: Ids) -> Iterator[Any]:
    derivations, cells = tables.derivations, as_cells(tables.terms.texts)
    rules = as_cells(as_texts([rule.term for rule in tables.rules]))

    def triples(statements: Ids) -> list[Any]:
        return [cells.take(column) for column in tables.statements.rows.take(statements, axis=0).T]

    for chunk in _chunks(ids):
        ends = np.cumulative_sum(derivations.count[chunk], dtype=np.int32, include_initial=True)
        premises = pa.StructArray.from_arrays(triples(derivations.premises_of(chunk)[1]), TRIPLE)
        columns = dict(zip(TRIPLE, triples(derivations.conclusion[chunk]), strict=True))
        columns |= {
            "rule": rules.take(derivations.rule[chunk]),
            "premises": pa.ListArray.from_arrays(ends, premises),
        }
        yield pa.record_batch(columns)


def _chunks(ids: Ids) -> list[Ids]:
    """At least one, so that an empty table has its columns."""
    return np.split(ids, range(_CHUNK, len(ids), _CHUNK))
