"""Keeps a store, its model and its lookup at one generation: opening, writing, recovering and closing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread, current_thread
from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

from pyoxigraph import Store

from oxibelief import vocabulary as v
from oxibelief.errors import LimitError, StoreError
from oxibelief.progress import Progress
from oxibelief.rdf.terms import to_graph
from oxibelief.settings import Configuration
from oxibelief.sparql.scope import Extent
from oxibelief.store.connection import Connection
from oxibelief.store.follow_up import FollowUp
from oxibelief.store.publishing.idling import THREAD_NAME
from oxibelief.store.publishing.lookup import Lookup
from oxibelief.store.saving import Saver
from oxibelief.store.state import STALE, State, migrate, read_state

# A query needs none of these, and they take most of a second to import.
if TYPE_CHECKING:
    from oxibelief.store.disk.journal import Entry
    from oxibelief.store.evidence.user_quads import Edit
    from oxibelief.store.publishing.pieces import Difference
    from oxibelief.store.publishing.publisher import Publication, Publisher
    from oxibelief.store.publishing.writer import Writer
    from oxibelief.store.tables import Tables


class Published(NamedTuple):
    generation: str
    configuration: Configuration
    lookup: Lookup


class StoreManager:
    """Callers hold `lock`, which its own follow-up work takes too."""

    def __init__(self, location: Path | Store | None, progress: Progress, *, create: bool) -> None:
        self.progress = progress
        self.connection = Connection(location, create=create)
        self.folder, self.lock = self.connection.folder, self.connection.lock
        self.repaired = 0  # computed quads that the last rebuild found missing or wrong
        self._has_written = False
        self._saver = Saver(self.folder.checkpoints) if self.folder else None
        self._published: Published | None = None
        self._publisher: Publisher | None = None
        self._tables: Tables | None = None
        self._follow_up = FollowUp(self.connection, self)
        try:
            generation, is_behind, _, version = read_state(self.store)
            if version == 1:
                if self._saver:
                    self._saver.abandon()
                with self._writing():
                    migrate(self.store)
            elif self._saver and generation and not is_behind and not self._has_journal():
                saved = self._saver.read_lookup(generation)
                self._published = saved and Published(generation, *saved)
            if not self._published:
                with self.lock:
                    self._recover()
        except BaseException:
            self.connection.close()  # the traceback refers to this object, and must not hold the store's lock
            raise

    @property
    def store(self) -> Store:
        return self.connection.store

    @property
    def published(self) -> Published:
        if not (self._published and self.connection.is_open):
            self._recover()
        assert self._published
        return self._published

    @property
    def publisher(self) -> "Publisher":
        if not (self._publisher and self.connection.is_open):
            self._recover()
        assert self._publisher
        return self._publisher

    @property
    def is_sound(self) -> bool:
        return self._publisher is not None

    @property
    def tables(self) -> "Tables":
        """Kept between writes, since a query can ask for them in every row."""
        publisher = self.publisher
        self._tables = self._tables or publisher.tables()
        return self._tables

    def write(self, edit: "Edit", journal: Callable[[], None] | None = None) -> "Publication":
        """Publish an edit that the model's quads have been given, with all that follows from it.

        `journal` is called if the write turns out too large to be atomic.
        """
        from oxibelief.store.change_log import LogEntry
        from oxibelief.store.publishing.backlog import Arrears, Deferral

        self.connection.require_own_process()
        publisher, before, generation = self.publisher, self.published, uuid4().hex
        model, sizes = publisher.model, publisher.sizes
        self._publisher = self._tables = None  # unless it stays sound
        try:
            reasoned, inferred = model.follow(edit, self.progress)
        except LimitError:
            self._publisher = publisher
            raise
        finally:
            self.progress.finish()
        with self._writing(journal) as writer:
            # Whoever has the store itself can read any graph at any time.
            deferral = Deferral(None if self.connection.is_shared else publisher.backlog)
            results = publisher.structure(reasoned, deferral)
            publication = publisher.choose(inferred, reasoned.statements)
            results.extend(publisher.show(publication, deferral))
            last, lookup = publisher.run(publication), publisher.lookup(before.lookup, publication)
            if self._saver:
                arrears = Arrears(tuple(deferral.debts), self._follow_up.is_behind)
                entry = LogEntry.of(model, sizes, edit, publication._replace(arrears=arrears))
                self._saver.prepare(generation, publisher, lookup, entry, inferred.statements)
                del entry
            self._write_edit(writer, publisher, edit, results)
            self._commit(writer, generation, publisher, lookup, last)
        return publication

    def catch_up(self) -> None:
        """Bring ob:beliefs and ob:derivations up to the generation. The caller need not hold the lock."""
        self._follow_up.catch_up()

    def checkpoint_if_due(self) -> bool:
        if not (self._saver and self._saver.is_full(self.publisher)):
            return False
        generation, _, lookup = self.published
        self._saver.checkpoint(generation, self.publisher, lookup)
        self._saver.committed(generation)
        return True

    def store_for(self, extent: Extent) -> Store:
        if extent is Extent.ALL and self._follow_up.is_behind:
            with self.lock:
                self.catch_up()
        return self.store

    def share(self) -> Store:
        """The store, for someone who may use it directly. It is kept complete from now on."""
        self.catch_up()
        return self.connection.share()

    def ask_for_view(self, threshold: float) -> None:
        """Make ob:above:asked hold the statements at or above `threshold`. The generation stays."""
        self.connection.require_own_process()
        publisher, state = self.publisher, State(self.published.generation, self._follow_up.is_behind)
        with self._writing(meanwhile=state) as writer:
            writer.write(publisher.ask_for_view(threshold))
            writer.commit(state._replace(asked=threshold))

    def _restore(self, entry: "Entry") -> None:
        """Write straight to the user's graphs, and leave the store stale."""
        from oxibelief.store.disk.journal import discard_journal
        from oxibelief.store.publishing.pieces import Difference, quad_pieces

        self._follow_up.stop()
        self._published = self._publisher = self._tables = None
        if self._saver:
            self._saver.abandon()
        with self._writing() as writer:
            writer.write(Difference(*map(quad_pieces, entry)))
            writer.commit(STALE)
            self.connection.sync()
        if self.folder:
            discard_journal(self.folder.journal)

    def give_up(self, undo: "Entry | None") -> None:
        """After a write that failed, take back the rest of its batch. A folder's journal has `undo` too."""
        self._publisher = self._tables = None
        if undo and self.folder:
            self._published = None
            self._recover()
        elif undo:
            self._restore(undo)

    def rebuild(self) -> None:
        """Compute everything from the user's graphs, and mend the computed ones where they differ."""
        from oxibelief.store.disk.journal import read_journal
        from oxibelief.store.rebuilding import rebuild

        self.connection.require_own_process()
        if self._publisher:
            self.catch_up()  # or what is owed would count as damage
        self._follow_up.stop()
        is_known, generation = read_state(self.store).version is not None, uuid4().hex
        self._publisher = self._tables = None
        if self.folder and self._has_journal():
            self.progress.stage("Finishing an interrupted change")
            self._restore(read_journal(self.folder.journal))
        with self._writing() as writer:
            if self._saver:
                self._saver.skip_log(generation)
            # What a store has once accepted, a limit must not lock away.
            publisher, lookup, wrong = rebuild(self.store, writer.write, self.progress, limited=not is_known)
            self.repaired = wrong if is_known else 0
            if self._saver:
                self._saver.checkpoint(generation, publisher, lookup)
            self._commit(writer, generation, publisher, lookup, None)

    def back_up(self, target: Path) -> None:
        """With the saved model, so that the copy opens without a rebuild."""
        from oxibelief.store.disk.backup import backing_up

        self.catch_up()
        publisher, (generation, _, lookup) = self.publisher, self.published
        with backing_up(self.store, target) as copy:
            if not self._may_have_direct_writes():
                Saver(copy.checkpoints).checkpoint(generation, publisher, lookup)
                copy.seal.against_openings()

    def close(self) -> None:
        if current_thread().name == THREAD_NAME:  # the garbage collector has interrupted follow-up work
            Thread(target=self.close).start()
        elif self.connection.is_open:
            with self.lock:
                self._close()

    def _close(self) -> None:
        is_known = False
        try:
            if self._publisher:  # or else a write has failed, and the next opening catches up
                self._has_written |= self._follow_up.is_behind
                self._follow_up.catch_up(self.progress)
            if self.folder and self._has_written:
                self.connection.sync()
            if self._saver and self._published and not self._may_have_direct_writes():
                self._saver.finish(self._publisher, *self._published)
                is_known = True
        finally:
            self._follow_up.stop()
            self._publisher = self._tables = self._published = None
            self.connection.close(is_known=is_known)

    def _may_have_direct_writes(self) -> bool:
        if not (self.folder and self.connection.is_shared) or self.folder.seal.is_intact():
            return False
        from oxibelief.store.rebuilding import unnoticed_edit

        if read_state(self.store).generation != self.published.generation:
            return True
        return bool(unnoticed_edit(self.store, self.publisher.model))

    def _has_journal(self) -> bool:
        return bool(self.folder and self.folder.journal.exists())

    def _recover(self) -> None:
        """From what was saved, or else from the user's graphs."""
        self._follow_up.stop()
        generation, is_behind, asked, _ = read_state(self.store)
        self._publisher = self._tables = None
        recovered = self._saver and self._saver.recover(generation, interrupted=self._has_journal())
        if not recovered:
            self.rebuild()
            return
        from oxibelief.store.change_log import replay

        publisher, make_lookup, unfinished = recovered
        publisher.asked_threshold, view = asked, to_graph(v.ASKED_VIEW)
        if asked is None and self.store.contains_named_graph(view):  # a write to it was cut short
            with self._writing():
                self.store.remove_graph(view)
        if generation and not is_behind:
            publisher.backlog.clear()
        elif is_behind:
            publisher.backlog.reopen()
        if unfinished:
            self.progress.stage("Finishing an interrupted change")
            with self._writing() as writer:
                lookup = make_lookup()
                edit, results, publication, _ = replay(publisher, [unfinished[1]])
                publisher.backlog.replay(publication.arrears)
                self._write_edit(writer, publisher, edit, results)
                lookup = publisher.lookup(lookup, publication)
                self._commit(writer, unfinished[0], publisher, lookup, publisher.run(publication))
        else:
            assert generation
            self._publisher = publisher
            self._follow(publisher)
            if not (self._published and self._published.generation == generation):
                self._published = Published(generation, publisher.model.configuration, make_lookup())
        if self._has_journal():
            self._apply_journal(publisher)

    def _apply_journal(self, publisher: "Publisher") -> None:
        from oxibelief.store.disk.journal import discard_journal, read_journal

        assert self.folder
        try:
            model, (remove, add) = publisher.model, read_journal(self.folder.journal)
            if edit := model.quads.resolve([add], [remove], model.terms):
                model.edit(edit)
                self.write(edit)
        except BaseException as error:
            self._publisher = self._tables = self._published = None
            if not isinstance(error, LimitError):
                raise
            self.rebuild()
        self.connection.sync()
        discard_journal(self.folder.journal)

    @contextmanager
    def _writing(
        self, journal: Callable[[], None] | None = None, meanwhile: State = STALE
    ) -> Iterator["Writer"]:
        from oxibelief.store.publishing.writer import Writer

        def before_bulk() -> None:
            if meanwhile.generation:
                return
            if journal:
                journal()
            if self._saver:
                self._saver.before_bulk()
            self._published = None

        self._has_written = True
        writer = Writer(
            self.store, self.progress, before_bulk, on_disk=bool(self.folder), meanwhile=meanwhile
        )
        try:
            yield writer
        except BaseException as error:
            writer.abandon()
            self._publisher = self._tables = None
            if self._published and read_state(self.store).generation != self._published.generation:
                self._published = None
            if isinstance(error, OSError):
                outlook = ". What was begun is journalled, and is seen to when the store is next opened"
                raise StoreError(
                    f"The store cannot be written: {error}{outlook if self._has_journal() else ''}"
                ) from error
            raise
        finally:
            self.progress.finish()

    def _write_edit(
        self, writer: "Writer", publisher: "Publisher", edit: "Edit", results: "Difference"
    ) -> None:
        from oxibelief.store.publishing.pieces import Difference, quad_pieces

        removed, added = (quad_pieces(publisher.model.as_quads(ids)) for ids in (edit.removed, edit.added))
        # Without a folder there is no journal, so the user's own quads are written in one piece.
        writer.write(Difference(removed, added), whole=not self.folder)
        writer.write(results)

    def _commit(
        self,
        writer: "Writer",
        generation: str,
        publisher: "Publisher",
        lookup: Lookup,
        last: "Difference | None",
    ) -> None:
        from oxibelief.store.publishing.learned import may_have_rates, rate_changes

        if last is not None:  # or else it is a rebuild, which has written the rates
            if self.connection.is_shared:
                last.extend(rate_changes(self.store, publisher.tables()))
            elif may_have_rates(self.store, publisher.tables()):
                publisher.backlog.reopen()
        writer.commit(State(generation, not publisher.backlog.is_empty, publisher.asked_threshold), last)
        self._publisher = publisher
        self._published = Published(generation, publisher.model.configuration, lookup)
        if self._saver:
            self._saver.committed(generation)
        self._follow(publisher)

    def _follow(self, publisher: "Publisher") -> None:
        is_full = bool(self._saver and self._saver.is_full(publisher))
        self._follow_up.after_write(is_behind=not publisher.backlog.is_empty, needs_checkpoint=is_full)
