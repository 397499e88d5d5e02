"""Query results as CSV, by way of TSV. Oxigraph's own CSV does not quote an IRI that has a comma in it."""

import re
from typing import IO, Any

from pyoxigraph import QueryBoolean, QueryResultsFormat, QuerySolutions, parse_query_results

_CHUNK_BYTES = 2**18
_ESCAPE = re.compile(rb"\\(.)")
_ESCAPED = {b"t": b"\t", b"n": b"\n", b"r": b"\r"}
_NEEDS_QUOTES = re.compile(rb'[",\r\n]').search


def write_csv(results: QuerySolutions | QueryBoolean, output: IO[bytes]) -> None:
    if isinstance(results, QueryBoolean):
        results.serialize(output, QueryResultsFormat.CSV)
        return
    converter: Any = _Converter(output, len(results.variables) or 1)
    results.serialize(converter, QueryResultsFormat.TSV)
    converter.convert()


class _Converter:
    def __init__(self, output: IO[bytes], width: int) -> None:
        self._output, self._width, self._waiting = output, width, bytearray()

    def write(self, data: bytes) -> int:
        self._waiting += data
        if len(self._waiting) >= _CHUNK_BYTES and b"\n" in data:
            self.convert()
        return len(data)

    def flush(self) -> None:
        pass

    def convert(self) -> None:
        lines, end, self._waiting = self._waiting.rpartition(b"\n")
        if end:
            cells = bytes(lines).replace(b"\n", b"\t").split(b"\t")
            fields = map({cell: _field(cell) for cell in set(cells)}.__getitem__, cells)
            rows = zip(*[fields] * self._width, strict=True)
            self._output.write(b"\r\n".join(map(b",".join, rows)) + b"\r\n")


def _field(cell: bytes) -> bytes:
    if cell.startswith(b"<<("):
        table = parse_query_results(b"?t\n%b\n" % cell, QueryResultsFormat.TSV)
        text = (table.serialize(format=QueryResultsFormat.CSV) or b"")[len(b"t\r\n") : -len(b"\r\n")]
    elif cell.startswith(b"<"):
        text = cell[1:-1]
    elif cell.startswith(b'"'):
        text = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), cell[1 : cell.rindex(b'"')])
    else:  # a variable in the header, a blank node, a number, a boolean or nothing
        text = cell.removeprefix(b"?")
    return b'"%b"' % text.replace(b'"', b'""') if _NEEDS_QUOTES(text) else text
