"""Which statements each reviewer has been given. They outlast the process, since a sheet takes days."""

import json
from pathlib import Path
from time import time
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Ids
from oxibelief_functions.identity import content_key

MOST_HOLDS = 1_000


class Hold(NamedTuple):
    user: str | None
    holder: str | None  # one of the places where they work, such as a browser's tab
    hours: float
    until: float  # Unix seconds
    term_keys: Ids  # three rows for each statement, since ids change with a rebuild

    @property
    def name(self) -> str:
        """A hold replaces the one of its name. So a sheet stays held while its reviewer works on screen."""
        return content_key(json.dumps([self.holder, self.holder or self.user, self.hours]).encode()).hex()


class Holds:
    """Each is a file. They only order the queue, so one that is damaged is dropped."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._holds: dict[str, Hold] = {}
        for file in folder.glob("*.json") if folder else ():
            try:
                user, holder, hours, until, keys = json.loads(file.read_bytes())
                term_keys = np.frombuffer(bytes.fromhex(keys), np.int32).reshape(-1, 3, 4).reshape(-1, 4)
                self._holds[file.stem] = Hold(user, holder, float(hours), float(until), term_keys)
            except (ValueError, TypeError):
                self._drop(file.stem)

    def current(self) -> list[Hold]:
        latest_first = sorted(self._holds.items(), key=lambda item: -item[1].until)
        for place, (name, hold) in enumerate(latest_first):
            if place >= MOST_HOLDS or hold.until <= time():
                self._drop(name)
        return list(self._holds.values())

    def add(self, hold: Hold) -> None:
        if self._folder:
            self._folder.mkdir(exist_ok=True)
            content = json.dumps([*hold[:-1], hold.term_keys.tobytes().hex()])
            (self._folder / f"{hold.name}.json").write_text(content)
        self._holds[hold.name] = hold

    def release(self, user: str) -> None:
        for name in [name for name, hold in self._holds.items() if hold.user == user]:
            self._drop(name)

    def _drop(self, name: str) -> None:
        self._holds.pop(name, None)
        if self._folder:
            (self._folder / f"{name}.json").unlink(missing_ok=True)
