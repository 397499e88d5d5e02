"""Load files into a knowledge base, as one change."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from pyoxigraph import RdfFormat

from oxibelief import vocabulary as v
from oxibelief.formats.blank_nodes import name_blank_nodes
from oxibelief.formats.inputs import File, each_input
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.rdf_files import read_rdf
from oxibelief.formats.syntax import plain_name
from oxibelief.formats.tables import feedback_changes, read_grids, read_table, scored_triples
from oxibelief.formats.values import probability
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import read_term

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase


@dataclass(frozen=True, kw_only=True)
class LoadOptions(ReadOptions):
    graph: Any = None
    prior: float | None = None
    source: Any = None
    graphs_as_sources: bool = False


@dataclass(frozen=True)
class LoadReport:
    added: int
    removed: int
    notes: tuple[str, ...]


def load(kb: "KnowledgeBase", sources: Iterable[Any], options: LoadOptions) -> LoadReport:
    remarks = Remarks(options.skip_bad)
    parts, grids, prefixes = [], [], {}
    for found in each_input(sources, options, remarks):
        if isinstance(found, File) and isinstance(found.format, RdfFormat):
            document = read_rdf(found, found.format, options, remarks)
            parts.append((found.name, name_blank_nodes(document.quads)))
            prefixes |= document.prefixes
        else:
            grids += read_grids(found, options, remarks)
    known = {**prefixes, **kb.prefixes}
    add, remove = [], []
    for grid in grids:
        table = read_table(grid, known, options, remarks)
        if table.is_feedback:
            for change in feedback_changes(table):
                add.append(change.add)
                remove.append(change.remove)
        else:
            parts.append((grid.name, scored_triples(table)))
    for name, quads in parts:
        if target := options.source or options.graph:
            quads = quads.into_graph(read_term(target, known, plain_text=False))
        elif options.prior is not None:
            quads = quads.into_graph(f"<{v.FILE_NAMESPACE}{quote(plain_name(name))}>", quads.having(3, [""]))
        add.append(quads)
        graphs = [graph for graph in quads.graphs() if graph]
        if options.prior is not None:
            add.append(Quads.of((g, v.PRIOR, probability(str(options.prior)), g) for g in graphs))
            remove.append(Quads.of((g, v.PRIOR, ANY, ANY) for g in graphs))
        if options.source or options.graphs_as_sources:
            add.append(Quads.of((g, v.TYPE, v.SOURCE, g) for g in graphs))
    outcome = kb.apply(Change(Quads.concat(add), Quads.concat(remove), prefixes=prefixes))
    return LoadReport(outcome.added, outcome.removed, (*remarks.notes, *outcome.notes))
