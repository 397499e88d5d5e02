"""The one path that every change takes: check it, work out its quads, and write them with their results."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids
from oxibelief.errors import LimitError, StoreError
from oxibelief.rdf.change import Change, whole_graphs
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import to_graph
from oxibelief.settings import prefix_triples
from oxibelief.sparql.rule_prefixes import with_own_prefixes
from oxibelief.store import checks
from oxibelief.store.disk.journal import Entry, discard_journal, write_journal
from oxibelief.store.evidence.user_quads import Edit
from oxibelief.store.manager import StoreManager
from oxibelief.store.orphans import orphan_notes
from oxibelief.store.rule_checks import check_rules
from oxibelief.store.tables import Tables

# Removed quads and derivations keep their rows in the model until they outnumber the rest by this many.
_GARBAGE_ALLOWED = 100_000


@dataclass
class Outcome:
    """How many quads a change added and removed, and what its author should know."""

    added: int = 0
    removed: int = 0
    notes: list[str] = field(default_factory=list)


class Transaction:
    """Changes that succeed or fail together. They are staged in the model, and written as late as possible.

    Oxigraph has no transactions. If someone reads in the middle, what is staged must be written for them,
    so the journal first records how to undo it.
    """

    def __init__(self, manager: StoreManager) -> None:
        manager.connection.require_own_process()
        self.outcome = Outcome()
        self._manager = manager
        self._publisher = manager.publisher
        self.model = self._publisher.model
        self._staged, self._written = Edit(), Edit()
        self._undo = Edit()  # restores every quad that has been written, whatever state it is in
        self._graphs: dict[str, bool] = {}  # whether each should exist even if empty
        self._unshaped: set[str] = set()  # those of them that the store may not agree on yet
        self._existed: dict[str, bool] = {}  # whether each did before this transaction
        self._deletions: list[Ids] = []
        self._vanished: list[Ids] = []
        self._failed = False
        self._is_refused = False  # it failed, and left the model sound

    @property
    def tables(self) -> Tables:
        """Their quads and settings show what is staged, and the rest what is written."""
        return self._publisher.tables()

    def stage(self, change: Change) -> Outcome:
        self._require_sound()
        checks.refuse_computed_graphs(change)
        model, known = self.model, self.model.configuration.prefixes
        prefixes = prefix_triples({name: iri for name, iri in change.prefixes.items() if name not in known})
        quads = with_own_prefixes(change.add, change.prefixes, {**change.prefixes, **known})
        add = quads, Quads.of((*triple, v.SETTINGS) for triple in prefixes)
        edit = model.quads.resolve(add, (change.remove, whole_graphs(*change.drop)), model.terms)
        tables = self.tables
        checks.refuse_invalid_values(tables, edit.added)
        configuration, _ = model.configuration_after(edit, strict=True)
        self.outcome.notes += check_rules(tables, edit, configuration)
        self.outcome.notes += checks.unknown_properties(tables, edit.added)
        self._deletions.append(checks.deleted_everywhere(tables, change.remove))
        made = (*change.create, *change.add.graphs())
        self._stage_graphs(dict.fromkeys(change.drop, False) | dict.fromkeys(made, True))
        self._stage(edit)
        return Outcome(model.count_data(edit.added), model.count_data(edit.removed), self.outcome.notes)

    def ask_for_view(self, threshold: float) -> None:
        """Make ob:above:asked hold the statements at or above `threshold`."""
        self.settle()
        self._failed = True  # unless it is written
        self._manager.ask_for_view(threshold)
        self._failed = False

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Undo what the block staged if it raises."""
        before, graphs = self._written.then(self._staged), dict(self._graphs)
        try:
            yield
        except BaseException:
            if not self._failed:
                self._stage(self._written.then(self._staged).inverse().then(before))
                self._stage_graphs(self._existed | graphs)
                self._deletions = []
            raise

    def settle(self) -> None:
        """Write what is staged, so that it can be read, but keep the means to undo it."""
        self._require_sound()
        if self._staged:
            self._undo = self._undo.or_else(self._staged.inverse())
            self._journal(self._undo)
            self._write()
        self._shape_graphs()

    def commit(self) -> None:
        self._require_sound()
        manager, model, whole = self._manager, self.model, self._written.then(self._staged)
        if self._undo:
            self.settle()
        elif self._staged:
            self._write()
        if manager.folder and manager.folder.journal.exists():
            manager.connection.sync()
            discard_journal(manager.folder.journal)
        self._written = self._undo = Edit()  # from here on there is nothing to undo
        self._shape_graphs()
        self.outcome.added, self.outcome.removed = (
            model.count_data(whole.added),
            model.count_data(whole.removed),
        )
        self.outcome.notes += checks.derived_survivors(self.tables, self._deletions)
        self.outcome.notes += checks.idle_evidence(self.tables, whole.added)
        self.outcome.notes += orphan_notes(self.tables, self._vanished)
        model.forget_unused(self._publisher.sizes)
        living = model.quads.alive_count + model.closure.derivation_count
        if len(model.quads) + len(model.closure.derivations) > 2 * living + _GARBAGE_ALLOWED:
            manager.rebuild()

    def abort(self) -> None:
        """Leave the user's graphs as they were."""
        self._stage_graphs(self._existed)
        if self._is_refused or not self._failed:
            self._failed = False
            self._stage(self._written.then(self._staged).inverse())
            self._deletions = []
            self.commit()
        else:
            self._manager.give_up(self._entry(self._undo) if self._undo else None)
        self._shape_graphs()

    def _stage(self, edit: Edit) -> None:
        self.model.edit(edit)
        self._staged = self._staged.then(edit)

    def _stage_graphs(self, graphs: Mapping[str, bool]) -> None:
        store = self._manager.store
        for name in graphs.keys() - {v.DEFAULT_GRAPH}:
            if name not in self._existed:
                self._existed[name] = store.contains_named_graph(to_graph(name))
            self._graphs[name] = graphs[name]
            self._unshaped.add(name)

    def _write(self) -> None:
        edit, self._failed = self._staged, True  # unless the end is reached
        try:
            published = self._manager.write(edit, None if self._undo else lambda: self._journal(edit))
        except LimitError:
            self._is_refused = True
            raise
        self._vanished.append(published.statements[np.isnan(published.confidences)])
        self._written, self._staged, self._failed = self._written.then(edit), Edit(), False

    def _entry(self, edit: Edit) -> Entry:
        return Entry(self.model.as_quads(edit.removed), self.model.as_quads(edit.added))

    def _journal(self, edit: Edit) -> None:
        if self._manager.folder:
            write_journal(self._manager.folder.journal, self._entry(edit))

    def _shape_graphs(self) -> None:
        store = self._manager.store
        while self._unshaped:
            name = self._unshaped.pop()
            graph, exists = to_graph(name), self._graphs[name]
            if store.contains_named_graph(graph) == exists:
                continue
            if exists:
                store.add_graph(graph)
            elif not any(True for _ in store.quads_for_pattern(None, None, None, graph)):
                store.remove_graph(graph)

    def _require_sound(self) -> None:
        if self._failed:
            raise StoreError("An earlier change in this batch failed, so none of it is applied")
