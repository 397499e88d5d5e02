"""What a prefix means in a table, when the store, the files and the user may each declare it."""

import re
from collections.abc import Mapping, Sequence

import pyarrow.compute as pc

from oxibelief.errors import InputError
from oxibelief.formats.columns import TRIPLE, find_columns
from oxibelief.formats.grid import Grid
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.rdf.terms import is_iri

_PREFIX_NAME = re.compile(r"([A-Za-z]([A-Za-z0-9_.-]*[A-Za-z0-9_-])?)?")


def usable(prefixes: Mapping[str, str]) -> dict[str, str]:
    """XML, JSON-LD and SSSOM allow prefixes that SPARQL does not."""
    return {name: iri for name, iri in prefixes.items() if _PREFIX_NAME.fullmatch(name) and is_iri(iri)}


def check_given(prefixes: Mapping[str, str]) -> None:
    for name in prefixes.keys() - usable(prefixes).keys():
        raise InputError(f"--prefix {name}={prefixes[name]} is not a prefix's name and an absolute IRI")


def rivals(known: Mapping[str, str], declared: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """The prefixes that a file declares otherwise, each with that other meaning."""
    return {name: iri for own in declared for name, iri in own.items() if known.get(name, iri) != iri}


def name_rivals(known: Mapping[str, str], others: Mapping[str, str], remarks: Remarks) -> None:
    if others:
        name = min(others)
        remarks.notes.append(
            f"Prefixes that keep their earlier meaning in queries and later tables: {len(others):,}, such as "
            f"'{name}:', which is <{known[name]}> and not <{others[name]}>"
        )


def refuse_ambiguous(
    grid: Grid, known: Mapping[str, str], others: Mapping[str, str], options: ReadOptions
) -> None:
    names = sorted(others.keys() - grid.prefixes.keys() - options.prefixes.keys())
    found = find_columns(grid.name, grid.header, options.columns) if names else {}
    for role in found.keys() & {*TRIPLE, "user", "source"}:
        pattern = rf"(?:^\s*|\^\^)(?P<name>{'|'.join(map(re.escape, names))}):(?:[^/]|$)"
        uses = pc.extract_regex(grid.column(found[role]), pattern)
        if (row := pc.index(uses.is_valid(), True).as_py()) >= 0:
            name = uses[row]["name"].as_py()
            raise InputError(
                f"{grid.place(row)}: the prefix '{name}:' is ambiguous, since it is declared as both "
                f"<{known[name]}> and <{others[name]}>. Say which with --prefix {name}=IRI"
            )
