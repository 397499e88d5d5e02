"""Where the server of a folder listens. It leaves this in the folder, for the commands that are run on it."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ADDRESS_FILE = "server.json"


class Address(NamedTuple):
    url: str
    pid: int
    token: str  # whoever can read it acts as the store's owner
    folder: str | None  # its identity, since a copy of the folder has a copy of this file


def folder_identity(folder: Path) -> str | None:
    """The same by any path and after a rename, and different for a copy. None if there is no such folder."""
    with suppress(OSError):
        status = folder.stat()
        return f"{status.st_dev}:{status.st_ino}"
    return None


def read_address(folder: Path) -> Address | None:
    """That of the last server to hold this very folder."""
    with suppress(OSError, ValueError, TypeError):
        address = Address(**json.loads((folder / ADDRESS_FILE).read_bytes()))
        return address if address.folder == folder_identity(folder) else None
    return None
