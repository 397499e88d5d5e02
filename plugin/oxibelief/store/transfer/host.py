"""What loading and exporting need of a knowledge base. The caller holds its lock."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from oxibelief.rdf.change import Change
from oxibelief.settings import Settings
from oxibelief.store.reader import Reader
from oxibelief.store.tables import Tables
from oxibelief.store.transaction import Outcome


class Explained(Protocol):
    """Its parts print as people read them."""

    @property
    def statement(self) -> object: ...

    @property
    def near_matches(self) -> Sequence[object]: ...


class LoadTarget(Protocol):
    @property
    def prefixes(self) -> Mapping[str, str]: ...

    @property
    def tables(self) -> Tables: ...

    @property
    def settings(self) -> Settings: ...

    @property
    def staged_tables(self) -> Tables: ...

    def batch(self) -> AbstractContextManager[Outcome]: ...

    def apply(self, change: Change) -> Outcome: ...

    def explain(self, subject: str, predicate: str, object: str) -> Explained: ...


class ExportSource(Protocol):
    @property
    def prefixes(self) -> Mapping[str, str]: ...

    @property
    def tables(self) -> Tables: ...

    def reader(self) -> Reader: ...
