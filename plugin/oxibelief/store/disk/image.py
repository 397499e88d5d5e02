"""A copy of an open store's files as a crash would leave them, which RocksDB can always open.

`Store.backup` insists on a flush first, and so waits for as long as RocksDB is behind in merging.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def write_image(source: Path, target: Path, *, with_logs: bool) -> None:
    """The write-ahead logs can be left out if all that matters has been flushed.

    The manifest lists the files that count. RocksDB finishes a table before it lists it, and strikes a file
    off before it deletes or reuses it. So the copy is whole if the manifest has not changed meanwhile.
    """
    target.mkdir()
    before = None
    while before != (manifest := _manifest(source)):
        before = manifest
        for log in target.glob("*.log"):
            log.unlink()
        for name in os.listdir(source):
            number, _, kind = name.partition(".")
            with suppress(FileNotFoundError):
                if kind == "sst" and number.isdigit():
                    _share_table(source / name, target / name)
                elif kind == "log" and with_logs:
                    shutil.copyfile(source / name, target / name)
    name, content = manifest
    (target / name).write_bytes(content)
    (target / "CURRENT").write_bytes(f"{name}\n".encode())


def _manifest(folder: Path) -> tuple[str, bytes]:
    name = (folder / "CURRENT").read_text().strip()
    return name, (folder / name).read_bytes()


def _share_table(table: Path, copy: Path) -> None:
    try:
        os.link(table, copy)
    except OSError:  # the file system has no hard links, or this is a further try. A table only ever grows
        if not copy.exists() or (copy.stat().st_size < table.stat().st_size and not copy.samefile(table)):
            shutil.copyfile(table, copy)
