"""How long work tells its caller where it is."""

from typing import Protocol


class Progress(Protocol):
    def stage(self, name: str) -> None:
        """The work has moved on to this stage."""

    def written(self, done: int, total: int) -> None:
        """So many quads are in the store, of those known so far. Called from any thread."""

    def finish(self) -> None:
        """The work has ended, well or not. More may follow."""


class Silent:
    def stage(self, name: str) -> None:
        pass

    def written(self, done: int, total: int) -> None:
        pass

    def finish(self) -> None:
        pass
