"""Write a knowledge base to a file. The text comes from the model, which reads faster than the store."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import numpy as np
import pyarrow as pa
from pyoxigraph import NamedNode, RdfFormat, Store

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Floats, Ids, distinct, ids_where
from oxibelief.errors import InputError
from oxibelief.formats.columns import TRIPLE
from oxibelief.formats.outputs import as_cells, output_format, whole_file, write_rdf, write_table
from oxibelief.formats.rdf11 import refuse_lookalikes, to_rdf11
from oxibelief.formats.sssom_output import write_mapping_set
from oxibelief.formats.syntax import TableFormat
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import to_graph, to_term
from oxibelief.rdf.texts import joined, raw_bytes
from oxibelief.settings import parse_threshold
from oxibelief.sparql.rule_prefixes import with_own_prefixes
from oxibelief.store.evidence.user_quads import GRAPH, SUBJECT
from oxibelief.store.publishing import layout, learned
from oxibelief.store.state import FORMAT_VERSION
from oxibelief.store.tables import Tables
from oxibelief.store.transfer.disclosure import about, without_feedback
from oxibelief.store.transfer.host import ExportSource
from oxibelief.store.transfer.mappings import mapping_columns

_CHUNK = 50_000
_LIKELY = 0.5

# Tells `load` that the file is a full export. It has no generation, which belongs to one store.
_STAMP = (v.STATE, v.FORMAT_VERSION, f'"{FORMAT_VERSION}"^^<{v.XSD}integer>', v.STATE)


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    format: str | None = None  # by default from the file's name
    min_confidence: float | None = None
    precision: float | None = None  # only the top part that an audit can promise this of
    asserted_only: bool = False
    annotations: bool = True
    feedback: bool = False  # a full export has it in any case
    derivations: bool = False
    rdf11: bool = False

    def __post_init__(self) -> None:
        if self.precision is not None and self.min_confidence is not None:
            raise InputError("--precision chooses the threshold, so it cannot go with --min-confidence")
        if self.derivations and not self.annotations:
            raise InputError(
                "Derivations point at the statements' annotations, so they cannot go without them"
            )
        if self.feedback and not self.annotations:
            raise InputError("Feedback is written as annotations, so it cannot go without them")

    @property
    def is_partial(self) -> bool:
        return self.min_confidence is not None or self.precision is not None or self.asserted_only

    @property
    def threshold(self) -> float:
        """With no confidence beside it, a statement reads as a fact."""
        if self.min_confidence is None:
            return 0.0 if self.annotations else _LIKELY
        return parse_threshold(self.min_confidence)


def export(kb: ExportSource, target: Any, options: ExportOptions, audited: Flags | None = None) -> None:
    """With a precision, `audited` marks the statements to write."""
    format_ = output_format(target, options.format)
    threshold = options.threshold
    if (options.derivations or options.feedback) and not isinstance(format_, RdfFormat):
        raise InputError("A table has no place for derivations or feedback; export them as RDF")
    with whole_file(target) as output:
        tables = kb.tables
        confidence = tables.confidence
        is_chosen = confidence >= threshold if audited is None else audited
        chosen = ids_where(is_chosen & tables.asserted if options.asserted_only else is_chosen)
        if format_ == TableFormat.SSSOM:
            columns = mapping_columns(
                tables, chosen, options.annotations, with_negated=not (threshold or options.is_partial)
            )
            write_mapping_set(columns, output, kb.prefixes)
            return
        if not isinstance(format_, RdfFormat):
            write_table(table_rows(tables, chosen, confidence, options.annotations), output, format_)
            return
        # JSON-LD has no triple terms.
        writer = _Documents(tables, chosen, confidence, options.rdf11 or format_ == RdfFormat.JSON_LD)
        keeps_graphs = format_ in (RdfFormat.TRIG, RdfFormat.N_QUADS)
        is_full = keeps_graphs and options.annotations and not options.is_partial
        documents = writer.everything(kb.reader().store) if is_full else writer.one_graph(options)
        if options.derivations:
            documents = chain(documents, writer.derivations(v.DERIVATIONS if is_full else v.DEFAULT_GRAPH))
        write_rdf(documents, output, format_, kb.prefixes)


@dataclass(frozen=True)
class _Documents:
    """The parts of an export, each as pieces of N-Quads."""

    tables: Tables
    chosen: Ids  # statements
    confidence: Floats
    rdf11: bool

    def everything(self, store: Store) -> Iterator[bytes]:
        tables = self.tables
        quads = self._users_quads(ids_where(tables.quads.alive))
        if self.rdf11:
            refuse_lookalikes(quads)
        yield Quads.of([_STAMP]).to_nquads()
        yield from self._spelled(quads)
        yield from self._statements(self.chosen[~tables.asserted[self.chosen]], v.INFERRED)
        yield from self._confidences(v.BELIEFS)
        for subject in (v.RUN, *tables.terms.texts.take(tables.voters).to_pylist()):
            traits = store.quads_for_pattern(
                cast(NamedNode, to_term(subject)), None, None, to_graph(v.BELIEFS)
            )
            yield "".join(
                sorted(f"{quad} .\n" for quad in traits if str(quad.predicate) not in learned.PROPERTIES)
            ).encode()
        yield "".join(sorted(f"{triple} {v.BELIEFS} .\n" for triple in learned.rate_triples(tables))).encode()

    def one_graph(self, options: ExportOptions) -> Iterator[bytes]:
        tables = self.tables
        yield from self._statements(self.chosen, v.DEFAULT_GRAPH)
        if options.annotations:
            yield from self._confidences(v.DEFAULT_GRAPH)
            feedback = tables.quads.living((GRAPH,), tables.terms.ids(v.FEEDBACK))
            quads = self._users_quads(distinct(ids_where(tables.is_annotation), feedback))
            if not options.feedback:
                quads = without_feedback(quads)
            if options.is_partial:
                quads = about(quads, joined("<<( ", tables.triple_texts(self.chosen), " )>>"))
            quads = with_own_prefixes(quads, tables.configuration.prefixes, v.PREFIXES)
            yield from self._spelled(quads.into_graph(v.DEFAULT_GRAPH))

    def derivations(self, graph: str) -> Iterator[bytes]:
        """Those whose conclusion and premises are all exported."""
        derivations = self.tables.derivations
        is_chosen = np.zeros(len(self.tables.statements), np.bool_)
        is_chosen[self.chosen] = True
        found = ids_where(derivations.alive & is_chosen[derivations.conclusion])
        for ids in _in_chunks(found[derivations.fire(found, is_chosen)]):
            yield raw_bytes(joined(layout.derivation_lines(self.tables, ids).triples, f" {graph} .\n"))

    def _users_quads(self, ids: Ids) -> Quads:
        rows = self.tables.quads.rows[ids]
        return self.tables.as_quads(ids[np.lexsort((rows[:, SUBJECT], rows[:, GRAPH]))])

    def _statements(self, ids: Ids, graph: str) -> Iterator[bytes]:
        rows = self.tables.statements.rows[ids]
        rows = rows[np.argsort(rows[:, SUBJECT], kind="stable")]
        graphs = np.full(len(rows), self.tables.terms.named[graph], np.int32)
        return self._spelled(Quads(self.tables.terms.texts, np.column_stack([rows, graphs])))

    def _confidences(self, graph: str) -> Iterator[bytes]:
        ending = f" {graph} .\n" if graph else " .\n"
        for ids in _in_chunks(self.chosen):
            reifiers = layout.reifier_triples(self.tables, ids)
            confidences = layout.confidence_lines(self.tables, ids, self.confidence[ids]).triples
            document = raw_bytes(joined(reifiers, ending, confidences, ending))
            yield from self._spelled(Quads.from_nquads(document)) if self.rdf11 else [document]

    def _spelled(self, quads: Quads) -> Iterator[bytes]:
        return map(Quads.to_nquads, to_rdf11(quads) if self.rdf11 else quads.chunks(_CHUNK))


def table_rows(tables: Tables, chosen: Ids, confidence: Floats, annotations: bool) -> Iterator[Any]:
    summary = tables.summary
    numbers: dict[str, Any] = {
        "confidence": confidence,
        "asserted": summary.asserted,
        "true_votes": summary.true_votes,
        "false_votes": summary.false_votes,
    }
    for ids in _in_chunks(chosen) or [chosen]:
        terms = (as_cells(tables.terms.texts.take(column)) for column in tables.statements.rows[ids].T)
        columns = dict(zip(TRIPLE, terms, strict=True))
        yield pa.record_batch(
            columns | {name: values[ids] for name, values in numbers.items() if annotations}
        )


def _in_chunks(ids: Ids) -> list[Ids]:
    return [ids[start : start + _CHUNK] for start in range(0, len(ids), _CHUNK)]
