"""Keeps a store, its model and its lookup at one generation: opening, writing, recovering and closing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

from pyoxigraph import Store

from oxibelief.errors import LimitError, StoreError
from oxibelief.progress import Progress
from oxibelief.settings import Configuration
from oxibelief.store.connection import Connection
from oxibelief.store.publishing.lookup import Lookup
from oxibelief.store.saving import Saver
from oxibelief.store.state import migrate, read_state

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
    """Not thread-safe."""

    def __init__(self, location: Path | Store | None, progress: Progress, *, create: bool) -> None:
        self.progress = progress
        self.connection = Connection(location, create=create)
        self.folder = self.connection.folder
        self.repaired = 0  # computed quads that the last rebuild found missing or wrong
        self._has_written = False
        self._saver = Saver(self.folder.checkpoints) if self.folder else None
        self._published: Published | None = None
        self._publisher: Publisher | None = None
        self._tables: Tables | None = None
        try:
            version, generation = read_state(self.store)
            if version == 1:
                if self._saver:
                    self._saver.abandon()
                with self._writing():
                    migrate(self.store)
            elif self._saver and generation and not self._has_journal():
                saved = self._saver.read_lookup(generation)
                self._published = saved and Published(generation, *saved)
            if not self._published:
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
            results = publisher.structure(reasoned)
            publication = publisher.choose(inferred, reasoned.statements)
            results.extend(publisher.show(publication))
            last, lookup = publisher.run(publication), publisher.lookup(before.lookup, publication)
            if self._saver:
                entry = LogEntry.of(model, sizes, edit, publication)
                if self._saver.prepare(generation, publisher, lookup, entry, inferred.statements):
                    self.store.flush()  # RocksDB has a log to replay too
                del entry
            self._write_edit(writer, publisher, edit, results)
            self._commit(writer, generation, publisher, lookup, last)
        return publication

    def _restore(self, entry: "Entry") -> None:
        """Write straight to the user's graphs, and leave the store stale."""
        from oxibelief.store.disk.journal import discard_journal
        from oxibelief.store.publishing.pieces import Difference, quad_pieces

        self._published = self._publisher = self._tables = None
        if self._saver:
            self._saver.abandon()
        with self._writing() as writer:
            writer.write(Difference(*map(quad_pieces, entry)))
            writer.commit(None)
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

        publisher, (generation, _, lookup) = self.publisher, self.published
        with backing_up(self.store, target) as copy:
            if not self._may_have_direct_writes():
                Saver(copy.checkpoints).checkpoint(generation, publisher, lookup)
                copy.seal.against_openings()

    def close(self) -> None:
        if not self.connection.is_open:
            return
        is_known = False
        try:
            if self.folder and self._has_written:
                self.connection.sync()
            if self._saver and self._published and not self._may_have_direct_writes():
                self._saver.finish(self._publisher, *self._published)
                is_known = True
        finally:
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
        generation = read_state(self.store).generation
        recovered = self._saver and self._saver.recover(generation, interrupted=self._has_journal())
        if not recovered:
            self.rebuild()
            return
        from oxibelief.store.change_log import replay

        publisher, make_lookup, unfinished = recovered
        if unfinished:
            self.progress.stage("Finishing an interrupted change")
            with self._writing() as writer:
                lookup = make_lookup()
                edit, results, publication, _ = replay(publisher, [unfinished[1]])
                self._write_edit(writer, publisher, edit, results)
                lookup = publisher.lookup(lookup, publication)
                self._commit(writer, unfinished[0], publisher, lookup, publisher.run(publication))
        else:
            assert generation
            self._publisher = publisher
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
    def _writing(self, journal: Callable[[], None] | None = None) -> Iterator["Writer"]:
        from oxibelief.store.publishing.writer import Writer

        def before_bulk() -> None:
            if journal:
                journal()
            if self._saver:
                self._saver.before_bulk()
            self._published = None

        self._has_written = True
        writer = Writer(self.store, self.progress, before_bulk, on_disk=bool(self.folder))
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
        writer.commit(generation, last)
        self._publisher = publisher
        self._published = Published(generation, publisher.model.configuration, lookup)
        if self._saver:
            self._saver.committed(generation)
