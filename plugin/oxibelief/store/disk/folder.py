"""A store's folder: Oxigraph's own files, and beside them the plugin's journal and caches."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyoxigraph import Store

from oxibelief.code_version import code_version
from oxibelief.errors import StoreError, StoreInUseError
from oxibelief.store.disk.cache import DamagedCacheError, load, save


def _label(generation: str) -> str:
    """Caches hold objects of this package's classes, so they are good for this very code and no other."""
    return generation + code_version("arrays", "closure", "inference", "settings", "store")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._own = path / "oxibelief"
        self.journal = self._own / "journal.npz"
        self._seal = self._own / "seal"

    def open(self, *, create: bool) -> tuple[Store, bool]:
        """The store, and whether its files are as the plugin last closed them."""
        if not (self.path / "CURRENT").exists():
            if not create:
                raise StoreError(
                    f"There is no store at {self.path}. `oxibelief load {self.path} FILE` makes one"
                )
            if self.path.is_file() or any(not self._is_expected(file) for file in self.path.glob("*")):
                raise StoreError(f"{self.path} holds other files and no store. Choose a new or empty folder")
        try:
            self._own.mkdir(parents=True, exist_ok=True)
            untouched = self._seal.exists() and self._seal.read_bytes() == self._listing()
            return Store(self.path), untouched
        except (OSError, RuntimeError) as error:
            if "LOCK" in str(error) and "lock" in str(error):
                raise StoreInUseError(self._holder()) from None
            raise StoreError(f"The store at {self.path} cannot be opened: {error}") from None

    def seal(self) -> None:
        """Note the state of Oxigraph's files. Any tool that opens them to write changes it."""
        with suppress(OSError):
            self._seal.write_bytes(self._listing())

    def load(self, name: str, generation: str) -> Any:
        """What was saved for this generation, or None."""
        with suppress(DamagedCacheError):
            return load(self._own / f"{name}.cache", _label(generation))
        return None

    def save(self, name: str, generation: str, content: object, *, in_place: bool = False) -> None:
        with suppress(OSError):  # a cache that cannot be written is rebuilt
            self._own.mkdir(exist_ok=True)
            save(content, self._own / f"{name}.cache", _label(generation), in_place=in_place)

    def _listing(self) -> bytes:
        # Compaction may still be moving table files about, but each opening starts a new log and manifest.
        logs = [f"{file.name} {file.stat().st_size}" for file in sorted(self.path.glob("*.log"))]
        return "\n".join([*logs, *sorted(file.name for file in self.path.glob("MANIFEST-*"))]).encode()

    def _is_expected(self, file: Path) -> bool:
        """Whether an interrupted first opening or a file manager could have left this."""
        return file == self._own or file.name.startswith(
            (".", "LOCK", "LOG", "IDENTITY", "MANIFEST-", "00000")
        )

    def _holder(self) -> str:
        with suppress(OSError, ValueError, KeyError):
            server = json.loads((self.path / "server.json").read_text())
            return (
                f"The store at {self.path} is held by the server at {server['url']}. "
                f"Use that, or stop it first with `kill {server['pid']}`"
            )
        return (
            f"The store at {self.path} is open elsewhere. Close it there first; in Python, that includes "
            "letting go of its query results"
        )
