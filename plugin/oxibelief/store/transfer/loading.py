"""Load files into a knowledge base, as one change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids
from oxibelief.errors import InputError
from oxibelief.formats import owl
from oxibelief.formats.dataset import Dataset, named_source, read_dataset
from oxibelief.formats.options import COVERAGE, DEFAULT_BASE, ReadOptions, Remarks
from oxibelief.formats.scores import scores_from
from oxibelief.formats.selections import among, of_class, starting
from oxibelief.formats.syntax import plain_name
from oxibelief.formats.values import probability
from oxibelief.rdf.change import ANY, Change, whole_graphs
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import TripleText, read_term
from oxibelief.rdf.texts import Texts, as_texts, release_memory
from oxibelief.sparql.rule_prefixes import with_own_prefixes
from oxibelief.store.evidence.user_quads import PREDICATE, SUBJECT
from oxibelief.store.samples import table_sample
from oxibelief.store.state import FORMAT_1_SETTING
from oxibelief.store.tables import Tables
from oxibelief.store.transfer.collisions import added_to_sources, refuse_namesakes, refuse_shared_fragments
from oxibelief.store.transfer.habits import one_sided_notes
from oxibelief.store.transfer.host import LoadTarget
from oxibelief.store.transfer.replacing import as_loaded_before, survivors, with_known_blank_nodes
from oxibelief.store.transfer.rule_files import earlier_versions, rule_files
from oxibelief.store.transfer.strays import import_notes, reifier_keys, stray_notes
from oxibelief.store.transfer.superseding import superseding_times


@dataclass(frozen=True, kw_only=True)
class LoadOptions(ReadOptions):
    graph: Any = None  # the graph for all the files' triples
    replace: bool = False
    keep_confirmed: bool = False
    prior: float | None = None
    score_from: Any = None
    graphs_as_sources: bool = False
    covers: str | None = None  # where the sources' silence counts against a statement

    def __post_init__(self) -> None:
        if sum([self.graph is not None, self.source is not None, self.graphs_as_sources]) > 1:
            raise InputError("Give only one of --graph, --source and --graphs-as-sources")
        if self.keep_confirmed and not (self.replace or self.makes_sources):
            raise InputError("--keep-confirmed needs --replace, --source or --graphs-as-sources")
        if self.covers is not None and self.covers not in COVERAGE:
            raise InputError(f"--covers must be one of {', '.join(COVERAGE)}, not {self.covers!r}")
        if self.prior is not None and not 0 <= self.prior <= 1:
            raise InputError(f"The prior must be from 0 to 1, and {self.prior} is not")

    @property
    def makes_sources(self) -> bool:
        return self.source is not None or self.graphs_as_sources

    def check_sample(self, feedback_rows: int) -> None:
        if self.random_sample and not feedback_rows:
            raise InputError(
                "--random-sample needs a table with votes or verdicts, and these files have none"
            )


@dataclass(frozen=True)
class LoadReport:
    added: int  # quads
    removed: int
    feedback_rows: int
    confirmed: tuple[TripleText, ...]  # missing from a graph's new version: removed, or kept on request
    skipped: tuple[str, ...]  # each bad row or line, with its place and cause
    notes: tuple[str, ...]


def load(kb: LoadTarget, sources: Iterable[Any], options: LoadOptions) -> LoadReport:
    with kb.batch() as outcome:
        # The files' text is let go of on return, before the batch's end needs the memory.
        report, imports, reifiers = _stage(kb, sources, options)
        release_memory()
    notes = *import_notes(kb, imports), *report.notes, *outcome.notes, *stray_notes(kb, reifiers)
    habits = one_sided_notes(kb.tables, reifiers) if len(reifiers) else []
    return replace(report, notes=(*notes, *habits))


def _stage(kb: LoadTarget, inputs: Iterable[Any], options: LoadOptions) -> tuple[LoadReport, list[str], Ids]:
    """Also gives what can be judged only afterwards: the imports, and the keys of the reifiers."""
    remarks = Remarks(options.skip_bad)
    dataset = read_dataset(inputs, kb.prefixes, options, remarks)
    options.check_sample(dataset.feedback_rows)
    replaced_rules = _add_rules(kb, dataset, remarks)
    quads, graphs = placed(dataset, options, remarks)
    sources = [graph for graph in graphs if options.makes_sources or graph in dataset.sources]
    quads, outdated = marked(quads, graphs, sources, options)
    replaces = options.replace or options.makes_sources
    if options.base is None:
        refuse_shared_fragments(None if replaces else kb.staged_tables, dataset.files)
    dataset.files.clear()
    if graphs and any(starting(quads, position, "_:").any() for position in (0, 2)):
        quads = (with_known_blank_nodes if replaces else as_loaded_before)(kb.staged_tables, graphs, quads)
    if options.prior is not None and options.graph is None and not replaces:
        refuse_namesakes(kb.staged_tables, graphs, quads)
    add, remove, confirmed = [quads, *dataset.labels], [outdated, replaced_rules], Quads.of()
    if dataset.has_format_1:
        add.append(_format_1_setting(kb.tables, remarks))
    if replaces:
        old = survivors(kb.tables, graphs, quads)
        confirmed = old.confirmed
        add += [old.kept, confirmed] if options.keep_confirmed else [old.kept]
        remove.append(whole_graphs(*graphs))
    else:
        remarks.notes += added_to_sources(kb.staged_tables, sources, quads)
    if dataset.feedback_rows:
        add += (superseding_times(kb.tables, change.add) for change in dataset.feedback)
    add += (change.add for change in dataset.feedback)
    remove += (change.remove for change in dataset.feedback)
    judgments = [*dataset.feedback] if dataset.sampled else []
    dataset.feedback.clear()
    dataset.labels.clear()
    change = Change(Quads.concat(add), Quads.concat(remove), prefixes=dataset.prefixes)
    del add, remove
    release_memory()
    outcome = kb.apply(change)
    if dataset.sampled:
        remarks.notes += _record_sample(kb, dataset.sampled, judgments)

    notes = [*remarks.notes, *owl.unused_constructs(quads, kb.settings.rules)]
    if any(starting(quads, position, f"<{DEFAULT_BASE}").any() for position in range(3)):
        notes.append(f"Relative IRIs were resolved against {DEFAULT_BASE}; choose another base with --base")
    triples = tuple(sorted({quad[:3] for quad in confirmed}))
    report = LoadReport(
        outcome.added, outcome.removed, dataset.feedback_rows, triples, tuple(remarks.skipped), tuple(notes)
    )
    return report, owl.imports(quads), reifier_keys(change.add)


def _record_sample(kb: LoadTarget, triples: list[Texts], judgments: list[Change]) -> list[str]:
    """The record holds the confidences as they are without the sample's own feedback."""
    kb.apply(Change(remove=Quads.concat([change.remove for change in judgments])))
    record, notes = table_sample(kb.tables, triples)
    kb.apply(Change(add=Quads.concat([record, *(change.add for change in judgments)])))
    return notes


def _add_rules(kb: LoadTarget, dataset: Dataset, remarks: Remarks) -> Quads:
    """Settle the text of each rule, and add the query files. Gives patterns for what they replace."""
    for at, declared in enumerate(dataset.declared):
        name, quads = dataset.files[at]
        dataset.files[at] = name, with_own_prefixes(quads, declared, dataset.prefixes)
    files = rule_files(dataset.queries, dataset.prefixes, remarks)
    dataset.files += files
    return earlier_versions(kb.tables, files, remarks) if files else Quads.of()


def _format_1_setting(tables: Tables, remarks: Remarks) -> Quads:
    """A new store becomes a copy of the exported one, as if that were migrated. Another keeps its rules."""
    current = tables.configuration.settings.rules
    chosen = tables.quads.rows[tables.quads.living((SUBJECT,), tables.terms.ids(v.SETTINGS)), PREDICATE]
    if tables.asserted.any() or tables.terms.id_of(FORMAT_1_SETTING[1]) in chosen:
        if current != "rdfs":
            remarks.notes.append(f"The export was made under rules=rdfs, and this store has rules={current}")
        return Quads.of()
    remarks.notes.append("The export was made under rules=rdfs, which this store now has. rules=owl adds OWL")
    return Quads.of([(*FORMAT_1_SETTING, v.SETTINGS)])


def placed(dataset: Dataset, options: LoadOptions, remarks: Remarks) -> tuple[Quads, list[str]]:
    """The files' quads in the graphs that they belong in, and the named graphs that the options apply to."""
    prefixes = {**dataset.prefixes, **options.prefixes}
    target = _iri(options.graph if options.source is None else named_source(options, prefixes), prefixes)
    if target is not None and not v.is_user_graph(target):
        raise InputError(f"{target} is one of Oxibelief's own graphs; choose another name")
    parts = []
    graphs: set[str] = set()
    for name, quads in dataset.files:
        if not len(quads):
            if options.replace or options.makes_sources:  # a failed extraction must not erase the last
                raise InputError(f"{name} holds no triples. To empty a graph, use the update CLEAR GRAPH")
            remarks.notes.append(f"{name} holds no triples")
        if target is not None:
            movable = [graph for graph in quads.graphs() if v.is_user_graph(graph)]
            if set(movable) - {v.DEFAULT_GRAPH, target}:
                remarks.notes.append(f"The named graphs of {name} were merged into {target}")
            quads = quads.into_graph(target, quads.having(3, movable))
        elif options.prior is not None:
            own = f"<{v.FILE_NAMESPACE}{quote(plain_name(name), errors='replace')}>"
            quads = quads.into_graph(own, quads.having(3, [v.DEFAULT_GRAPH]))
        parts.append(quads)
        graphs.update([target] if target else filter(v.is_user_graph, quads.graphs()))
    if options.replace and v.DEFAULT_GRAPH in graphs:
        raise InputError("--replace needs --graph, to name the graph that the files replace")
    graphs.discard(v.DEFAULT_GRAPH)
    if options.graphs_as_sources and not graphs:
        raise InputError("The files have no named graphs to be sources; name one source with --source IRI")
    if not dataset.files and (target or options.replace or options.prior is not None):
        raise InputError("Votes go to ob:feedback, so --graph, --source, --replace and --prior do not apply")
    if (score_from := _iri(options.score_from, prefixes)) is not None:
        named = zip(dataset.files, parts, strict=True)
        scores = [scores_from(name, quads, score_from, remarks) for (name, _), quads in named]
        if not any(map(len, scores)):
            raise InputError(f"No annotation, reification or owl:Axiom has the property {score_from}")
        parts += scores
    return Quads.concat(parts), sorted(graphs)


def marked(
    quads: Quads, graphs: Sequence[str], sources: Sequence[str], options: LoadOptions
) -> tuple[Quads, Quads]:
    """The quads with the graphs' marks, and patterns for the marks and settings that they replace."""
    settings = quads.take(quads.having(3, [v.SETTINGS]) & quads.having(0, [v.SETTINGS]))
    outdated = [(subject, name, ANY, graph) for subject, name, _, graph in settings]
    marks = [(graph, v.TYPE, v.SOURCE, graph) for graph in sources]
    if options.covers is not None:
        sources = sorted({*sources, *quads.take(of_class(quads, v.SOURCE)).column(0).to_pylist()})
        if not sources:
            raise InputError("--covers needs sources: a `source` column, --source or --graphs-as-sources")
        quads = quads.take(~(quads.having(1, [v.COVERS]) & quads.having(0, sources)))
        marks += [(graph, v.COVERS, COVERAGE[options.covers], graph) for graph in sources]
        outdated += [(graph, v.COVERS, ANY, ANY) for graph in sources]
    if options.prior is not None:
        quads = quads.take(~(quads.having(1, [v.PRIOR]) & among(quads, 0, as_texts(graphs))))
        marks += [(graph, v.PRIOR, probability(str(abs(float(options.prior)))), graph) for graph in graphs]
        outdated += [(graph, v.PRIOR, ANY, ANY) for graph in graphs]
    return Quads.concat([quads, Quads.of(marks)]), Quads.of(outdated)


def _iri(value: Any, prefixes: Mapping[str, str]) -> str | None:
    if value is None:
        return None
    term = read_term(value, prefixes, plain_text=False)
    if term.startswith(('"', "<<", "_:")):
        raise InputError(f"{value!r} is not an IRI")
    return term
