"""From files to each partition's quads, with the checks that `load` makes of its files as a whole."""

from dataclasses import dataclass
from math import ceil

from oxibelief import vocabulary as v
from oxibelief.cluster.folder import SCRATCH
from oxibelief.cluster.habits import refuse_disagreement
from oxibelief.cluster.options import MOST_PARTITIONS, BatchOptions
from oxibelief.cluster.pieces import TURNS, Piece, cut
from oxibelief.cluster.placing import place
from oxibelief.cluster.reading import Reading, read
from oxibelief.cluster.tasks import Future, Round, Tasks
from oxibelief.errors import InputError
from oxibelief.formats import owl
from oxibelief.formats.inputs import MB
from oxibelief.formats.options import Remarks
from oxibelief.rdf.quads import Quads
from oxibelief.settings import Configuration, prefix_triples, setting_triple
from oxibelief.store.model import Model
from oxibelief.store.rule_checks import check_rules
from oxibelief.store.state import FORMAT_1_SETTING
from oxibelief.store.tables import Tables
from oxibelief.store.transfer.collisions import refuse_shared_fragments
from oxibelief.store.transfer.loading import marked

_PARTITION_BYTES = 100 * MB  # of input


@dataclass
class Intake:
    common: Quads
    configuration: Configuration
    feedback_rows: int
    quads: list[list[Future | None]]  # by partition: its subjects' quads, and the reports from RDF and tables

    def hand_over(self) -> list[list[Future | None]]:
        quads, self.quads = self.quads, []
        return quads


def take_in(tasks: Tasks, files: list[Piece], options: BatchOptions, folder: str, remarks: Remarks) -> Intake:
    calls = (
        (file, options, ceil(options.piece_mb * MB), f"{folder}/{SCRATCH}/{at}")
        for at, file in enumerate(files)
    )
    pieces = [piece for each in tasks.run("Looking at the files", cut, calls).reports for piece in each]
    tasks.partitions = partitions = options.partitions or _partitions(pieces, tasks.threads)

    rounds, readings = list[Round](), list[Reading]()
    for turn in TURNS:
        declared = list(
            {tuple(each.prefixes.items()): each.prefixes for each in readings if each.prefixes}.values()
        )
        chosen = ((piece, options, declared, partitions) for piece in pieces if piece.turn == turn)
        rounds.append(tasks.run("Reading the files", read, chosen))
        readings += rounds[-1].reports
    _check(readings, options, remarks)

    inboxes = tasks.deliver(*rounds, receivers=2 * partitions)
    by_subject, feedback = inboxes[:partitions], inboxes[partitions:]
    placed = tasks.each("Sorting the quads", place, partitions, by_subject)
    del inboxes, by_subject
    if sum(map(len, placed.reports)) > options.max_shared:
        raise options.too_much("Every partition needs OWL's axioms, all RDF lists, and the priors of graphs")
    common = _common(Quads.concat(placed.reports), readings, options)

    model = Model()
    edit = model.quads.resolve([common], (), model.terms)
    configuration, _ = model.configuration_after(edit, strict=True)
    remarks.notes += check_rules(Tables(model, model.engine.confidence), edit, configuration)
    remarks.notes += owl.unused_constructs(common, configuration.settings.rules)
    if imports := owl.imports(common):
        remarks.notes.append(f"Imports are not fetched, so name them among the files: {', '.join(imports)}")
    feedback_rows = sum(each.feedback_rows for each in readings)
    return Intake(common, configuration, feedback_rows, [placed.states, tasks.deliver(placed), feedback])


def _partitions(pieces: list[Piece], threads: int) -> int:
    """As many for each thread."""
    size = sum(piece.size for piece in pieces)
    return min(threads * max(1, ceil(size / _PARTITION_BYTES / threads)), MOST_PARTITIONS)


def _check(readings: list[Reading], options: BatchOptions, remarks: Remarks) -> None:
    refuse_disagreement((each.name, habit) for each in readings for habit in each.habits)
    refuse_shared_fragments(None, [(each.name, each.fragments) for each in readings])
    namesakes: dict[str, str] = {}
    for each in readings:
        for name in each.names:
            if namesakes.setdefault(name, each.name) != each.name:
                raise InputError(f"{namesakes[name]} and {each.name} would both be {name}; rename one")
        remarks.notes += each.remarks.notes
        for fault in each.remarks.skipped:
            remarks.reject(*fault.split(": ", 1))
    options.check_sample(sum(each.feedback_rows for each in readings))
    if options.graphs_as_sources and not any(each.graphs for each in readings):
        raise InputError("The files have no named graphs to be sources; name one source with --source IRI")
    if not any(each.quads for each in readings) and (
        options.graph or options.source or options.prior is not None
    ):
        raise InputError("The files hold no triples, so --graph, --source and --prior do not apply")
    if options.score_from is not None and not any(each.scores for each in readings):
        raise InputError(f"No annotation, reification or owl:Axiom has the property {options.score_from}")


def _common(quads: Quads, readings: list[Reading], options: BatchOptions) -> Quads:
    """With the graphs' marks, the settings and the prefixes."""
    graphs = sorted({graph for each in readings for graph in each.graphs})
    quads, _ = marked(quads, graphs, sorted({graph for each in readings for graph in each.sources}), options)
    given = [setting_triple(name, value) for name, value in options.settings.items()]
    is_setting = quads.having(3, [v.SETTINGS])
    names = {name for _, name, _, _ in quads.take(is_setting)} | {name for _, name, _ in given}
    if any(each.has_format_1 for each in readings) and FORMAT_1_SETTING[1] not in names:
        given.append(FORMAT_1_SETTING)
    prefixes: dict[str, str] = {}
    for each in readings:
        prefixes = each.prefixes | prefixes
    prefixes = {name: iri for name, iri in prefixes.items() if name not in v.PREFIXES}
    kept = quads.take(~(is_setting & quads.having(1, [name for _, name, _ in given])))
    added = Quads.of((*triple, v.SETTINGS) for triple in [*given, *prefix_triples(prefixes)])
    return Quads.concat([kept, added]).compacted()
