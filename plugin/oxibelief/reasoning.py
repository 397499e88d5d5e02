"""Answers the SPARQL functions that need the derivations, and not only the published confidences."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from oxibelief.arrays.types import Ids
from oxibelief.errors import StoreError
from oxibelief.store.publishing.lookup import Lookup

if TYPE_CHECKING:
    from oxibelief.store.tables import Tables


class ModelReasoning:
    """`current` gives the model's tables and their lookup. It is called only once a function needs them.

    There is only one model, so with `lookup` it refuses to answer once that is no longer the current one.
    """

    def __init__(
        self,
        current: Callable[[], tuple["Tables", Lookup]],
        lock: AbstractContextManager[Any] | None = None,
        lookup: Lookup | None = None,
    ) -> None:
        self._current = current
        self._lock = lock or nullcontext()
        self._lookup = lookup

    def all_hold(self, keys: Sequence[int]) -> float:
        with self._lock:
            tables, ids = self._resolve(keys)
            return round(tables.posteriors.all_hold(ids), 6)

    def any_holds(self, keys: Sequence[int]) -> float:
        with self._lock:
            tables, ids = self._resolve(keys)
            return round(tables.posteriors.any_holds(ids), 6)

    def review_value(self, key: int) -> float:
        from oxibelief.curation.review import review_value

        with self._lock:
            tables, ids = self._resolve([key])
            return review_value(tables, int(ids[0]))

    def _resolve(self, keys: Sequence[int]) -> tuple["Tables", Ids]:
        tables, lookup = self._current()
        if self._lookup not in (None, lookup):
            raise StoreError("The knowledge base has changed since the query began. Run it again")
        self._lookup = lookup
        return tables, np.array([lookup.statement(key) for key in keys], np.int32)
