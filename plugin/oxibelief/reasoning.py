"""Answers the SPARQL functions that need the derivations, and not only the published confidences."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from oxibelief.arrays.types import Ids
from oxibelief.store.publishing.lookup import Lookup

if TYPE_CHECKING:
    from oxibelief.inference.problem import Problem
    from oxibelief.store.model import Model


class ModelReasoning:
    """`current` gives a model and its lookup. It is called only once a function needs them."""

    def __init__(
        self, current: Callable[[], tuple["Model", Lookup]], lock: AbstractContextManager[Any] | None = None
    ) -> None:
        self._current = current
        self._lock = lock or nullcontext()
        self._known: tuple[Lookup, Problem] | None = None

    def all_hold(self, keys: Sequence[int]) -> float:
        with self._lock:
            model, problem, ids = self._resolve(keys)
            return round(model.engine.all_hold(problem, ids), 6)

    def any_holds(self, keys: Sequence[int]) -> float:
        with self._lock:
            model, problem, ids = self._resolve(keys)
            return round(model.engine.any_holds(problem, ids), 6)

    def review_value(self, key: int) -> float:
        from oxibelief.curation.review import review_value

        with self._lock:
            model, _, ids = self._resolve([key])
            return review_value(model, int(ids[0]))

    def _resolve(self, keys: Sequence[int]) -> tuple["Model", "Problem", Ids]:
        model, lookup = self._current()
        if self._known is None or self._known[0] is not lookup:
            self._known = lookup, model.problem()
        return model, self._known[1], np.array([lookup.statement(key) for key in keys], np.int32)
