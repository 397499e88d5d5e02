"""Keeps a store, its model and its lookup at one generation: opening, rebuilding, publishing and closing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

from pyoxigraph import Store

from oxibelief.errors import StoreError
from oxibelief.progress import Progress
from oxibelief.settings import Configuration
from oxibelief.store.disk.folder import Folder
from oxibelief.store.disk.syncing import sync_store
from oxibelief.store.publishing.lookup import Lookup
from oxibelief.store.state import read_state

# A query needs none of these, and they take most of a second to import.
if TYPE_CHECKING:
    from oxibelief.store.disk.journal import Entry
    from oxibelief.store.publishing.publisher import Publisher
    from oxibelief.store.publishing.writer import Writer


class Published(NamedTuple):
    generation: str
    configuration: Configuration
    lookup: Lookup


class Keeper:
    """Not thread-safe."""

    def __init__(self, location: Path | Store | None, progress: Progress, *, create: bool) -> None:
        self.progress = progress
        self.folder = Folder(location) if isinstance(location, Path) else None
        self.repaired = 0  # computed quads that the last rebuild found missing or wrong
        self._published: Published | None = None
        self._publisher: Publisher | None = None
        self._store: Store | None
        if self.folder:
            self._store, untouched = self.folder.open(create=create)
        else:
            self._store, untouched = location if isinstance(location, Store) else Store(), False
        try:
            generation = read_state(self._store).generation
            if self.folder and untouched and generation and not self.folder.journal.exists():
                saved = self.folder.load("lookup", generation)
                self._published = saved and Published(generation, *saved)
            self._saved_generation = self._published and self._published.generation
            if not self._published:
                self.rebuild()
            elif self.folder:
                self.folder.seal()  # so that the caches outlive a reader that is killed
        except BaseException:
            self._store = None  # the traceback refers to this object, and must not hold the store's lock
            raise

    @property
    def store(self) -> Store:
        if self._store is None:
            raise StoreError("This knowledge base is closed")
        return self._store

    @property
    def published(self) -> Published:
        return self._published or self.rebuild()[1]

    @property
    def publisher(self) -> "Publisher":
        if not self._publisher and self.folder and self._published:
            self._publisher = self.folder.load("model", self._published.generation)
        return self._publisher or self.rebuild()[0]

    def restore(self, entry: "Entry") -> None:
        """Write straight to the user's graphs, and leave the store stale."""
        from oxibelief.store.disk.journal import discard_journal
        from oxibelief.store.publishing.pieces import Difference, quad_pieces

        self._published = self._publisher = None
        with self.writing() as writer:
            writer.write(Difference(*map(quad_pieces, entry)))
            writer.commit(None)
            self.sync()
        if self.folder:
            discard_journal(self.folder.journal)

    def rebuild(self) -> tuple["Publisher", Published]:
        """Compute everything from the user's graphs, and mend the computed ones where they differ."""
        from oxibelief.store.disk.journal import read_journal
        from oxibelief.store.rebuilding import rebuild

        is_known, self._publisher = read_state(self.store).is_known, None
        if self.folder and self.folder.journal.exists():
            self.progress.stage("Finishing an interrupted change")
            self.restore(read_journal(self.folder.journal))
        with self.writing() as writer:
            # What a store has once accepted, a limit must not lock away.
            publisher, lookup, wrong = rebuild(self.store, writer.write, self.progress, limited=not is_known)
            self.repaired = wrong if is_known else 0
            return publisher, self.commit(writer, publisher, lookup)

    @contextmanager
    def writing(self, journal: Callable[[], None] | None = None) -> Iterator["Writer"]:
        """`journal` is called if the write turns out too large to be atomic."""
        from oxibelief.store.publishing.writer import Writer

        def before_bulk() -> None:
            if journal:
                journal()
            self._published = None

        writer = Writer(self.store, self.progress, before_bulk, on_disk=bool(self.folder))
        try:
            yield writer
        except BaseException as error:
            writer.abandon()
            self._publisher = None
            if self._published and read_state(self.store).generation != self._published.generation:
                self._published = None
            if isinstance(error, OSError):
                pending = self.folder and self.folder.journal.exists()
                outlook = ". What was begun is journalled, and is seen to when the store is next opened"
                raise StoreError(
                    f"The store cannot be written: {error}{outlook if pending else ''}"
                ) from error
            raise
        finally:
            self.progress.finish()

    def commit(self, writer: "Writer", publisher: "Publisher", lookup: Lookup) -> Published:
        generation = uuid4().hex
        writer.commit(generation, publisher.run())
        self._publisher = publisher
        self._published = Published(generation, publisher.model.configuration, lookup)
        return self._published

    def sync(self) -> None:
        if self.folder:
            sync_store(self.folder.path)
        else:
            self.store.flush()

    def back_up(self, copy: Folder) -> None:
        """With the caches, so that the copy opens without a rebuild."""
        publisher, published = self.publisher, self.published
        self.store.backup(copy.path)
        _save_caches(copy, publisher, published)
        copy.seal()

    def close(self) -> None:
        if self._store is None:
            return
        try:
            if self._published and self._published.generation != self._saved_generation and self.folder:
                self.sync()
                if self._publisher:
                    _save_caches(self.folder, self._publisher, self._published)
        finally:
            is_current, self._store, self._publisher, self._published = (
                bool(self._published),
                None,
                None,
                None,
            )
        if self.folder and is_current:
            self.folder.seal()


def _save_caches(folder: Folder, publisher: "Publisher", published: Published) -> None:
    generation, *rest = published
    folder.save("model", generation, publisher, in_place=True)
    folder.save("lookup", generation, rest)  # a query that is still running may have the old one mapped
