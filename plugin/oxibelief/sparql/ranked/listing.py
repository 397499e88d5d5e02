"""Statements as results, by way of TSV, which Oxigraph reads back in about a microsecond a row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from pyoxigraph import Literal, QueryResultsFormat, QuerySolutions, parse_query_results

from oxibelief.arrays.types import Ids
from oxibelief.sparql.ranked.order import MILLION, Order

_CHUNK_ROWS = 20_000


def listed(order: Order, columns: Sequence[str], terms: Mapping[str, Ids], millionths: Ids) -> QuerySolutions:
    """A column without `terms` is the confidence. The text is made as the results are read."""

    def chunks() -> Iterator[bytes]:
        yield "\t".join(columns).encode() + b"\n"
        for start in range(0, len(millionths), _CHUNK_ROWS):
            part = slice(start, start + _CHUNK_ROWS)
            cells = [
                spelled_terms(order, terms[name][part])
                if name in terms
                else _spelled(millionths[part], _doubles)
                for name in columns
            ]
            yield b"\n".join(map(b"\t".join, zip(*cells, strict=True))) + b"\n"

    return from_tsv(_File(chunks()))


def from_tsv(table: Any) -> QuerySolutions:
    solutions = parse_query_results(table, QueryResultsFormat.TSV)
    assert isinstance(solutions, QuerySolutions)
    return solutions


def spelled_terms(order: Order, terms: Ids) -> list[bytes]:
    return _spelled(terms, order.texts)


def _spelled(values: Ids, spell: Callable[[Ids], list[bytes]]) -> list[bytes]:
    unique, places = np.unique(values, return_inverse=True)
    return list(map(spell(unique).__getitem__, places.tolist()))


def _doubles(millionths: Ids) -> list[bytes]:
    return [str(Literal(each / MILLION)).encode() for each in millionths.tolist()]


class _File:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._current = chunks, BytesIO()

    def read(self, size: int) -> bytes:
        if not (data := self._current.read(size)):
            self._current = BytesIO(next(self._chunks, b""))
            data = self._current.read(size)
        return data
