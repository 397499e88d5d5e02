"""A store's folder: Oxigraph's own files, and beside them the plugin's journal and caches."""

from contextlib import suppress
from pathlib import Path

from pyoxigraph import Store

from oxibelief.errors import StoreError, StoreInUseError
from oxibelief.fsync import sync_file, sync_folder
from oxibelief.store.disk.address import read_address
from oxibelief.store.disk.checkpoints import Checkpoints
from oxibelief.store.disk.seal import Seal

DESCRIPTORS = Path("/proc/self/fd")  # a path in here follows its folder through a rename
_CACHES_OF_0_1 = ("model.cache", "lookup.cache", "model.part", "lookup.part")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._own = path / "oxibelief"
        self.journal = self._own / "journal.npz"
        self.checkpoints = Checkpoints(self._own / "saved")
        self.seal = Seal(path, self._own / "seal")

    def open(self, *, create: bool) -> Store:
        """If another tool has had the store since the plugin did, what was saved of it is discarded."""
        if not (self.path / "CURRENT").exists():
            if not create:
                raise StoreError(
                    f"There is no store at {self.path}. `oxibelief load {self.path} FILE` makes one"
                )
            if self.path.is_file() or any(not self._is_expected(file) for file in self.path.glob("*")):
                raise StoreError(f"{self.path} holds other files and no store. Choose a new or empty folder")
        try:
            self._own.mkdir(parents=True, exist_ok=True)
            is_untouched = self.seal.is_intact()
            # Within a process RocksDB locks by name, so each folder must have only one.
            store = Store(self.path if self.path.is_relative_to(DESCRIPTORS) else self.path.resolve())
        except (OSError, RuntimeError) as error:
            if "LOCK" in str(error) and "lock" in str(error):
                raise StoreInUseError(self._holder()) from None
            raise StoreError(f"The store at {self.path} cannot be opened: {error}") from None
        try:
            if not is_untouched:
                self.checkpoints.discard_all_but(None)
            for name in _CACHES_OF_0_1:
                (self._own / name).unlink(missing_ok=True)
        except OSError as error:
            del store  # the traceback must not hold its lock
            raise StoreError(f"The store at {self.path} cannot be opened: {error}") from None
        self.seal.against_openings()
        return store

    def sync(self) -> None:
        """RocksDB's write-ahead logs hold every write that is not yet in a synced table.

        `Store.flush` would write new tables each time, and waits for as long as compaction is behind.
        """
        self.checkpoints.sync()
        for log in self.path.glob("*.log"):
            with suppress(FileNotFoundError):  # a log is deleted once its writes are in tables
                sync_file(log)
        sync_folder(self.path)

    def _is_expected(self, file: Path) -> bool:
        """Whether an interrupted first opening or a file manager could have left this."""
        return file == self._own or file.name.startswith(
            (".", "LOCK", "LOG", "IDENTITY", "MANIFEST-", "00000")
        )

    def _holder(self) -> str:
        if server := read_address(self.path):
            return (
                f"The store at {self.path} is held by the server at {server.url}. "
                f"Use that, or stop it first with `kill {server.pid}`"
            )
        return (
            f"The store at {self.path} is open elsewhere. Close it there first; in Python, that includes "
            "letting go of its query results"
        )
