"""Noticing that a function failed. Oxigraph drops the exception, and carries on with an unbound value."""

from collections.abc import Callable
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any

from pyoxigraph import NamedNode

from oxibelief.errors import OxibeliefError

_CALLS_BETWEEN_LOOKS = 64


class Calls:
    """The calls of one query. After a failure, the rest return at once.

    Ctrl-C mostly arrives while Oxigraph works, and is then raised as the next call enters Python, before any
    `try`. So calls are also counted as they begin, by a cache of size 0, which counts without running Python.
    """

    def __init__(self) -> None:
        self._counted = lru_cache(maxsize=0)(self._call)
        self._ended = 0
        self._failure: BaseException | None = None

    def watch(self, name: NamedNode, function: Callable[..., Any]) -> Callable[..., Any]:
        return partial(self._counted, name, function)

    def watch_aggregate(self, name: NamedNode, start: Callable[[], Any]) -> Callable[[], Any]:
        def accumulator() -> SimpleNamespace:
            inner = start()
            return SimpleNamespace(
                accumulate=self.watch(name, inner.accumulate), finish=self.watch(name, inner.finish)
            )

        return self.watch(name, accumulator)

    def check(self) -> None:
        """Raise what a call has raised."""
        if self._failure:
            raise self._failure
        if self._counted.cache_info().misses != self._ended:
            raise KeyboardInterrupt

    def _call(self, name: NamedNode, function: Callable[..., Any], *arguments: Any) -> Any:
        result = None
        try:
            if not self._ended % _CALLS_BETWEEN_LOOKS and self._counted.cache_info().misses > self._ended + 1:
                raise KeyboardInterrupt
            if not self._failure:
                result = function(*arguments)
        except BaseException as error:
            self._failure = self._failure or _explained(name, error)
        self._ended += 1
        return result


def _explained(name: NamedNode, error: BaseException) -> BaseException:
    if not isinstance(error, Exception) or isinstance(error, OxibeliefError):
        return error
    failure = OxibeliefError(f"The function {name} failed: {error!r}")
    failure.__cause__ = error
    return failure
