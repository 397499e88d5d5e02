"""Read one piece of the input as `load` would, and address its quads to the partitions."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow.compute as pc
from pyoxigraph import RdfFormat
from xxhash import xxh3_128, xxh3_128_hexdigest

from oxibelief import vocabulary as v
from oxibelief.cluster.habits import Habit, habits
from oxibelief.cluster.pieces import RDF, Piece
from oxibelief.cluster.placing import LISTED, by_subject, by_target
from oxibelief.cluster.tasks import Result, frozen
from oxibelief.errors import OxibeliefError
from oxibelief.formats.blank_nodes import renamed_by
from oxibelief.formats.dataset import Dataset, file_source, read_dataset
from oxibelief.formats.grid import Grid
from oxibelief.formats.inputs import File, Stream, each_input
from oxibelief.formats.options import DEFAULT_BASE, Remarks
from oxibelief.formats.rdf11 import from_rdf11
from oxibelief.formats.rdf_files import read_rdf
from oxibelief.formats.reifiers import triple_parts
from oxibelief.formats.scores import scores_from
from oxibelief.formats.selections import starting
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import read_term
from oxibelief.sparql.rule_prefixes import with_own_prefixes
from oxibelief.store.transfer.loading import LoadOptions, placed
from oxibelief.store.transfer.rule_files import rule_files


@dataclass
class Reading:
    """What the client learns of a piece."""

    name: str
    remarks: Remarks
    prefixes: dict[str, str] = field(default_factory=dict)  # that it declares
    graphs: list[str] = field(default_factory=list)  # that the options apply to
    sources: list[str] = field(default_factory=list)
    habits: list[Habit] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # of the sources and rules that are named after its file
    fragments: Quads = field(default_factory=Quads.of)  # relative subjects, each with a digest of the file
    quads: int = 0
    feedback_rows: int = 0
    scores: int = 0  # taken from another property
    has_format_1: bool = False


def read(
    piece: Piece, options: LoadOptions, declared: Sequence[Mapping[str, str]], partitions: int
) -> Result:
    """`declared` are the prefixes of the files that are read before it.

    Partition p is sent its subjects' quads as the receiver p, and its statements' feedback as p + partitions.
    """
    reading = Reading(piece.name, Remarks(options.skip_bad))
    options = replace(options, format=options.format or piece.format)
    try:
        dataset = _dataset(piece, options, declared, reading)
        quads = _quads(piece, dataset, options, reading)
    except OxibeliefError as error:
        raise type(error)(_in_file(str(error), piece)) from None
    reading.remarks.skipped = [_in_file(fault, piece) for fault in reading.remarks.skipped]
    reading.quads, reading.feedback_rows = len(quads), dataset.feedback_rows
    reading.has_format_1 = dataset.has_format_1
    reading.names = [name for name in reading.names if name in dataset.sources or not dataset.sources]
    if not (options.base or piece.span) and (is_relative := starting(quads, 0, f"<{DEFAULT_BASE}")).any():
        subjects, digest = pc.unique(quads.take(is_relative).column(0)), xxh3_128()
        for chunk in quads.chunks(100_000):
            digest.update(chunk.to_nquads())
        reading.fragments = Quads.from_columns(subjects, "", digest.hexdigest(), "")
        reading.remarks.notes.append(
            f"Relative IRIs were resolved against {DEFAULT_BASE}; choose another base with --base"
        )

    listed = [Quads.from_columns(*triple_parts(triples), LISTED) for triples in dataset.sampled]
    outbox = by_subject(Quads.concat([quads, *dataset.labels, *listed]), partitions)
    feedback = by_target(Quads.concat([change.add for change in dataset.feedback]), partitions)
    outbox |= {partitions + receiver: part for receiver, part in feedback.items()}
    return Result(outbox={receiver: frozen(part) for receiver, part in outbox.items()}, report=reading)


def _dataset(
    piece: Piece, options: LoadOptions, declared: Sequence[Mapping[str, str]], reading: Reading
) -> Dataset:
    def inspect(grid: Grid, prefixes: Mapping[str, str]) -> None:
        reading.habits += habits(grid, prefixes, options) if piece.span else ()
        if grid.is_a_source and options.source is None:
            reading.names.append(file_source(grid.name, {}))

    with piece.open() as stream:
        sources = [Stream(piece.name, stream, piece.in_folder)]
        if piece.span and piece.turn == RDF:
            return Dataset([(piece.name, quads) for quads in _lines(piece, sources, options, reading)], [{}])
        stubs = list(map(_declaring, declared if piece.turn != RDF else ()))
        dataset = read_dataset([*stubs, *sources], v.PREFIXES, options, reading.remarks, inspect)
    del dataset.files[: len(stubs)], dataset.declared[: len(stubs)]
    known = {name for prefixes in declared for name in prefixes}
    reading.prefixes = {name: iri for name, iri in dataset.prefixes.items() if name not in known}
    reading.prefixes |= dataset.declared[0] if dataset.declared else {}
    return dataset


def _lines(piece: Piece, sources: list[Stream], options: LoadOptions, reading: Reading) -> Iterator[Quads]:
    """A blank node may be in other pieces too, so it is named after its file and its label."""
    for file in each_input(sources, options, reading.remarks):
        assert isinstance(file, File) and isinstance(file.format, RdfFormat)
        quads = read_rdf(file, file.format, options, reading.remarks).quads
        quads = from_rdf11(quads.take(~quads.having(3, filter(v.is_computed, quads.graphs()))))
        yield renamed_by(quads, lambda label: f"_:b{xxh3_128_hexdigest((piece.scope + label).encode())[1:]}")


def _declaring(prefixes: Mapping[str, str]) -> File:
    text = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in prefixes.items())
    return File("an earlier file", io.BytesIO(text.encode()), RdfFormat.TURTLE, "utf-8")


def _quads(piece: Piece, dataset: Dataset, options: LoadOptions, reading: Reading) -> Quads:
    """In the graphs that the options choose. The client checks what must hold of some file or other."""
    for at, declared in enumerate(dataset.declared):
        name, quads = dataset.files[at]
        dataset.files[at] = name, with_own_prefixes(quads, declared, v.PREFIXES)
    rules = rule_files(dataset.queries, dataset.prefixes, reading.remarks)
    reading.names += [quads.column(0)[0].as_py() for _, quads in rules]
    dataset.files += rules
    dataset.files = [(name, quads) for name, quads in dataset.files if len(quads) or not piece.span]
    if not dataset.files:
        return Quads.of()
    quads, reading.graphs = placed(
        dataset, replace(options, score_from=None, graphs_as_sources=False), reading.remarks
    )
    reading.sources = [graph for graph in reading.graphs if options.makes_sources or graph in dataset.sources]
    if options.score_from is None:
        return quads
    property_ = read_term(options.score_from, {**dataset.prefixes, **options.prefixes}, plain_text=False)
    scores = scores_from(piece.name, quads, property_, reading.remarks)
    reading.scores = len(scores)
    return Quads.concat([quads, scores])


def _in_file(message: str, piece: Piece) -> str:
    """With lines and rows counted from the start of the file."""
    place = re.compile(rf"^({re.escape(piece.name)}, (?:line|row) )([0-9]+)")
    return place.sub(lambda found: f"{found[1]}{int(found[2]) + piece.before}", message)
