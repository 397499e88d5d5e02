"""Tells whether anyone but the plugin can have written to a store since the plugin last knew its contents."""

from contextlib import suppress
from hashlib import file_digest
from pathlib import Path
from uuid import uuid4

from xxhash import xxh3_64


class Seal:
    def __init__(self, store_folder: Path, file: Path) -> None:
        self._folder, self._file = store_folder, file

    def is_intact(self) -> bool:
        with suppress(OSError):
            seal = self._file.read_bytes()
            return seal == (self._writes() if b"\n" in seal else self._opening())
        return False

    def against_openings(self) -> None:
        """It holds through the plugin's own writes and its death, until the store is next opened to write."""
        with suppress(OSError):
            self._put(self._opening())

    def against_writes(self) -> None:
        """It holds only until anyone writes. RocksDB's merging of files can break it too."""
        try:
            self._put(self._writes())
        except OSError:
            self.remove()

    def remove(self) -> None:
        self._file.unlink(missing_ok=True)

    def _put(self, content: bytes) -> None:
        unfinished = self._file.with_suffix(".part")
        unfinished.write_bytes(content)
        unfinished.replace(self._file)

    def _opening(self) -> bytes:
        """RocksDB writes a new file of options as the last step of each opening, and at no other time."""
        numbers = (file.name.removeprefix("OPTIONS-") for file in self._folder.glob("OPTIONS-*"))
        return str(max((int(number) for number in numbers if number.isdigit()), default=uuid4())).encode()

    def _writes(self) -> bytes:
        """A transaction goes to a write-ahead log, and a bulk load to the manifest.

        RocksDB writes over its old logs, so their sizes would not tell.
        """
        files = sorted([*self._folder.glob("*.log"), *self._folder.glob("MANIFEST-*")])
        return self._opening() + "".join(f"\n{file.name} {_digest(file)}" for file in files).encode()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, xxh3_64).hexdigest()
