"""Read all the inputs of one load, before anything is decided about graphs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from pyoxigraph import RdfFormat

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.formats import kgx
from oxibelief.formats.blank_nodes import name_blank_nodes
from oxibelief.formats.grid import Grid
from oxibelief.formats.grids import read_grids
from oxibelief.formats.inputs import File, each_input
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.prefixes import check_given, name_rivals, refuse_ambiguous, rivals, usable
from oxibelief.formats.queries import QueryFile, read_query
from oxibelief.formats.rdf11 import from_rdf11
from oxibelief.formats.rdf_files import read_rdf
from oxibelief.formats.selections import same_subject, starting
from oxibelief.formats.syntax import QueryFormat, plain_name
from oxibelief.formats.table_quads import claims, feedback_changes, labels
from oxibelief.formats.tables import Table, read_table
from oxibelief.rdf.change import Change
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import is_iri, read_source, read_term
from oxibelief.rdf.texts import Texts, as_texts


@dataclass
class Dataset:
    files: list[tuple[str, Quads]] = field(default_factory=list)  # RDF files and tables of triples, by name
    declared: list[Mapping[str, str]] = field(default_factory=list)  # by the RDF files, which come first
    queries: list[QueryFile] = field(default_factory=list)
    feedback: list[Change] = field(default_factory=list)  # from vote tables
    feedback_rows: int = 0
    sampled: list[Texts] = field(default_factory=list)  # the triples of each table that is a random sample
    labels: list[Quads] = field(default_factory=list)  # of the names in tables
    sources: set[str] = field(default_factory=set)  # the graphs that tables name as sources
    has_format_1: bool = False  # one of the files is a full export of a store of that format
    prefixes: dict[str, str] = field(default_factory=dict)  # those known before, and the files' new ones


def read_dataset(
    sources: Iterable[Any],
    known: Mapping[str, str],
    options: ReadOptions,
    remarks: Remarks,
    inspect: Callable[[Grid, Mapping[str, str]], None] | None = None,
) -> Dataset:
    """`inspect` is shown each table's cells, with the prefixes that they are read with."""
    if options.base is not None and not is_iri(options.base):
        raise InputError(f"The base {options.base!r} is not an absolute IRI")
    check_given(options.prefixes)
    dataset = Dataset(prefixes={**options.prefixes, **known})
    grids: list[Grid] = []
    for source in each_input(sources, options, remarks):
        if isinstance(source, File) and isinstance(source.format, RdfFormat):
            document = read_rdf(source, source.format, options, remarks)
            dataset.has_format_1 |= _has_format_1(document.quads)
            quads, stored = _without_prefixes(_users_part(source.name, document.quads, remarks))
            dataset.files.append((source.name, quads))
            dataset.prefixes = {**stored, **document.prefixes, **dataset.prefixes}
            dataset.declared.append({**stored, **document.prefixes})
        elif isinstance(source, File) and isinstance(source.format, QueryFormat):
            dataset.queries.append(read_query(source))
        else:
            grids += read_grids(source, options, remarks)
    # Cells are read last, so that a table can use the prefixes of a file that is named after it.
    declared = [*dataset.declared, *(usable(grid.prefixes) for grid in grids), options.prefixes]
    for own in declared:
        dataset.prefixes = {**own, **dataset.prefixes}
    others = rivals(dataset.prefixes, declared)
    name_rivals(dataset.prefixes, others, remarks)
    file_sources: dict[str, str] = {}
    while grids:
        grid = grids.pop(0)
        refuse_ambiguous(grid, dataset.prefixes, others, options)
        if grid.guesses_prefixes:
            dataset.prefixes |= usable(kgx.missing_prefixes(grid, dataset.prefixes, remarks))
        prefixes = {**dataset.prefixes, **grid.prefixes, **options.prefixes}
        table = read_table(grid, prefixes, options, remarks)
        if inspect:
            inspect(grid, prefixes)
        name, is_a_source = grid.name, grid.is_a_source
        del grid
        if table.is_feedback:
            dataset.feedback += feedback_changes(table)
            dataset.feedback_rows += len(table.rows)
            if options.random_sample and len(table.rows):
                dataset.sampled.append(table.listed_triples())
            continue
        if options.source is not None:
            table = _claimed_by(named_source(options, dataset.prefixes), name, table, remarks)
        elif is_a_source and len(table.rows_with("source")) < len(table.rows):
            table = table.with_default("source", file_source(name, file_sources))
        dataset.files.append((name, quads := claims(table)))
        dataset.labels.append(labels(table))
        dataset.sources.update(filter(None, quads.graphs()))
    return dataset


def named_source(options: ReadOptions, prefixes: Mapping[str, str]) -> str:
    """As in a table, a plain name will do; but one with an unknown prefix is more likely a mistake."""
    source, prefixes = options.source, {**prefixes, **options.prefixes}
    if type(source) is str and source.strip() and ":" not in source:
        return read_source(source, prefixes)
    return read_term(source, prefixes, plain_text=False)


def _claimed_by(source: str, name: str, table: Table, remarks: Remarks) -> Table:
    column = table.columns["source"]
    if len(column.values) > 1:
        remarks.notes.append(f"The sources of {name} were merged into {source}")
    column = replace(column, values=as_texts([source] * len(column.values)))
    return replace(table, columns={**table.columns, "source": column})


def file_source(name: str, taken: dict[str, str]) -> str:
    stem = PurePath(plain_name(name)).stem.removesuffix(".sssom")
    if taken.setdefault(stem, name) != name:
        raise InputError(
            f"{taken[stem]} and {name} would both be the source {stem!r}. Load each with its own --source"
        )
    return read_source(stem, {})


def _has_format_1(quads: Quads) -> bool:
    stamps = quads.take(quads.having(1, [v.FORMAT_VERSION]))
    return (v.STATE, v.FORMAT_VERSION, f'"1"^^<{v.XSD}integer>', v.STATE) in set(stamps)


def _without_prefixes(quads: Quads) -> tuple[Quads, dict[str, str]]:
    """A full export lists its prefixes among its settings. Like any file's, they yield to the known ones."""
    stored = quads.having(3, [v.SETTINGS]) & quads.having(1, [v.PREFIX]) & starting(quads, 0, "<")
    return quads.take(~stored), {name.strip('"'): iri[1:-1] for iri, _, name, _ in quads.take(stored)}


def _users_part(name: str, quads: Quads, remarks: Remarks) -> Quads:
    """The quads without anything that Oxibelief computed, and with their blank nodes named."""
    graphs = quads.graphs()
    is_copy_in_rdf12 = v.STATE in graphs and starting(quads, 2, "<<").any()
    quads = quads.take(~quads.having(3, filter(v.is_computed, graphs)))
    quads = quads if is_copy_in_rdf12 else from_rdf11(quads)
    if v.STATE in graphs:
        return quads  # a full export: its labels are a store's own, and tables of votes may use them
    results = starting(quads, 0, f"<{v.STATEMENT_NAMESPACE}") & quads.having(1, [v.CONFIDENCE])
    if results.any():
        remarks.notes.append(
            f"{name} is a one-way export: its confidences were left out, and all its statements count as "
            "asserted. To copy a knowledge base, export all of it as TriG or N-Quads"
        )
        judged = same_subject(quads, quads.having(1, [*v.FEEDBACK_PROPERTIES, v.SCORE, v.PRIOR]))
        results |= (same_subject(quads, results) & ~judged) | starting(quads, 0, f"<{v.DERIVATION_NAMESPACE}")
    return name_blank_nodes(quads.take(~results))
