"""The saved model: a checkpoint of its tables, and a log of the changes since.

Each generation is saved here before it is committed to the store, so whichever the store has can be found.
Files are named after generations and never replaced, since they may be mapped. All of it is a cache, so a
failure to write is no error.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from oxibelief.fsync import sync_file
from oxibelief.store.disk import serialization
from oxibelief.store.disk.schema_version import SCHEMA_VERSION


class Saved(NamedTuple):
    tables: Any
    lookup: Any  # of the checkpoint; None if it is damaged
    committed: list[Any]  # the changes that the store holds
    unfinished: tuple[str, Any] | None  # the generation and the change that it was being given


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._current: str | None = None  # the generation of the checkpoint whose log is being written

    @property
    def is_logging(self) -> bool:
        return self._current is not None

    def read_lookup(self, generation: str) -> Any:
        return self._read(generation, "lookup")

    def read(self, generation: str | None, *, interrupted: bool) -> Saved | None:
        """What leads to the store's generation or, if it has none, to the one that it was being given.

        Logging goes on from there. An uncommitted change is dropped, unless a write was `interrupted`.
        """
        self._current = None
        logs = sorted(self._folder.glob("*.changes"), key=lambda log: log.stem != generation)
        for log in logs:
            with suppress(OSError):
                if saved := self._read_from(log, generation, interrupted):
                    self._current = log.stem
                    return saved
        return None

    def log(self, generation: str, change: object) -> bool:
        """Whether it could be added to the log."""
        current, self._current = self._current, None
        if current:
            with suppress(OSError), self._path(current, "changes").open("ab") as file:
                file.writelines(serialization.frame((generation, change), _label(current)))
                file.flush()
                self._current = current
        return self.is_logging

    def write(self, generation: str, tables: object, lookup: object) -> bool:
        """Start a new log. The old one stays until `tidy`."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            serialization.save(tables, self._path(generation, "tables"), _label(generation))
            self.write_lookup(generation, lookup)
            self._path(generation, "changes").write_bytes(b"")
        except OSError:
            _delete(self._path(generation, "tables"))
            return False
        self._current = generation
        return True

    def write_lookup(self, generation: str, lookup: object) -> None:
        with suppress(OSError):
            serialization.save(lookup, self._path(generation, "lookup"), _label(generation))

    def mapped(self) -> Any:
        """The tables that have just been written, in memory that the system can take back."""
        assert self._current
        return serialization.load(self._path(self._current, "tables"), verify=False)

    def table_bytes(self) -> int:
        with suppress(OSError):
            return self._path(self._current or "", "tables").stat().st_size
        return 0

    def sync(self) -> None:
        for log in self._folder.glob("*.changes"):
            with suppress(FileNotFoundError):
                sync_file(log)

    def tidy(self, generation: str) -> None:
        """Delete all that does not lead to this generation, which the store has now."""
        for file in self._files():
            if file.stem not in (self._current, generation):
                _delete(file)

    def stop_logging(self) -> None:
        self._current = None

    def discard_all_but(self, generation: str | None) -> None:
        """Before a write that no log tells of. Their last change would be taken for it."""
        for log in self._folder.glob("*.changes"):
            if log.stem != generation:
                log.unlink()
        for file in self._files():
            if file.stem != generation:
                _delete(file)
        if self._current != generation:
            self._current = None

    def _read_from(self, log: Path, generation: str | None, interrupted: bool) -> Saved | None:
        content = bytearray(log.read_bytes())
        entries = list(serialization.frames(content, _label(log.stem)))
        generations = [log.stem, *(name for (name, _), _ in entries)]
        changes, ends = [change for (_, change), _ in entries], [0, *(end for _, end in entries)]
        if generation in generations:
            done = generations.index(generation)
        elif generation is None and interrupted and changes and ends[-1] == len(content):
            done = len(changes) - 1
        else:
            return None
        if (tables := self._read(log.stem, "tables")) is None:
            return None
        unfinished = (generations[done + 1], changes[done]) if interrupted and done < len(changes) else None
        with log.open("r+b") as file:
            file.truncate(ends[done + bool(unfinished)])
        return Saved(tables, self.read_lookup(log.stem), changes[:done], unfinished)

    def _read(self, generation: str, kind: str) -> Any:
        if generation.isalnum():  # it comes from the store
            with suppress(serialization.DamagedFileError):
                return serialization.load(self._path(generation, kind), _label(generation))
        return None

    def _files(self) -> list[Path]:
        return list(self._folder.glob("*"))

    def _path(self, generation: str, kind: str) -> Path:
        return self._folder / f"{generation}.{kind}"


def _label(generation: str) -> str:
    return f"{SCHEMA_VERSION} {generation}"


def _delete(file: Path) -> None:
    with suppress(OSError):  # Windows keeps a file while it is mapped, so it goes at a later call
        file.unlink()
