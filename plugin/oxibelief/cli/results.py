"""Prints the results of a query."""

import csv
import io
import re
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

import click
from pyoxigraph import (
    Literal,
    QueryBoolean,
    QueryResultsFormat,
    QuerySolutions,
    QueryTriples,
    RdfFormat,
    serialize,
)

from oxibelief import vocabulary as v
from oxibelief.cli.common import print_table
from oxibelief.errors import InputError
from oxibelief.formats.csv_results import write_csv
from oxibelief.formats.xml_output import WellFormedXml
from oxibelief.rdf.terms import short
from oxibelief_functions.identity import Term, term_text

_NUMBERS = {f"{v.XSD}{name}" for name in ("double", "float", "decimal")}
_SELECT = re.compile(r"\bSELECT\s*(DISTINCT|REDUCED)?\s*(?P<star>\*)?", re.IGNORECASE)
_MAY_HOLD_FORMULA = re.compile(rb'[\n,]"?[\' \t\r\n]*[=+\-@]')


def print_results(
    results: QuerySolutions | QueryBoolean | QueryTriples,
    format: str,
    prefixes: Mapping[str, str],
    query: str,
) -> None:
    if isinstance(results, QueryTriples):
        if format not in ("table", "turtle"):
            raise InputError(
                f"This query gives triples, which cannot be written as {format}. Use --format turtle"
            )
        serialize(results, sys.stdout.buffer, RdfFormat.TURTLE, prefixes=dict(prefixes))
    elif format == "turtle":
        raise InputError("Only CONSTRUCT and DESCRIBE give triples. Choose another --format than turtle")
    elif isinstance(results, QueryBoolean) and format in ("table", "csv", "tsv"):
        click.echo("true" if results else "false")
    elif isinstance(results, QuerySolutions) and format == "table":
        _print_solutions(results, prefixes, query)
    elif format == "csv":
        write_csv(results, table := io.BytesIO())
        sys.stdout.buffer.write(_without_formulas(table.getvalue()))
    elif format == "xml":
        xml: Any = WellFormedXml(sys.stdout.buffer)
        results.serialize(xml, QueryResultsFormat.XML)
        xml.write(b"\n")
        xml.finish()
    else:
        results.serialize(sys.stdout.buffer, QueryResultsFormat.from_extension(format))
        sys.stdout.buffer.write(b"" if format == "tsv" else b"\n")
    sys.stdout.buffer.flush()


def _print_solutions(solutions: QuerySolutions, prefixes: Mapping[str, str], query: str) -> None:
    @cache
    def cell(term: Term | None) -> str:
        if isinstance(term, Literal) and term.datatype.value in _NUMBERS:
            return term.value
        return "" if term is None else short(term_text(term), prefixes)

    names = [variable.value for variable in solutions.variables]
    if (select := _SELECT.search(query)) and select["star"]:
        # Oxigraph sorts these by name, which spells a triple backwards.
        written = re.findall(r"[?$](\w+)", query)
        names.sort(key=[*written, *names].index)
    print_table(names, ([cell(row[name]) for name in names] for row in solutions))


def _without_formulas(table: bytes) -> bytes:
    if not _MAY_HOLD_FORMULA.search(table):
        return table
    from oxibelief.formats.spreadsheet import csv_text

    csv.field_size_limit(2**31 - 1)
    return csv_text(csv.reader(io.StringIO(table.decode(), newline=""))).encode()
