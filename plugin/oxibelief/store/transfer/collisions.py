"""Notice where two files that know nothing of each other would share a name."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, distinct
from oxibelief.errors import InputError
from oxibelief.formats.options import DEFAULT_BASE
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import as_texts, flags
from oxibelief.store.evidence.user_quads import GRAPH, OBJECT, PREDICATE, SUBJECT
from oxibelief.store.tables import Tables

_CHOOSE_BASE = f"Load each file with its own --base, or give --base {DEFAULT_BASE} if they mean the same"


def added_to_sources(tables: Tables, sources: Sequence[str], quads: Quads) -> list[str]:
    """A table adds to what its sources said, which is wrong for a new version of that table."""
    if not len(old := _living(tables, GRAPH, sources)):
        return []
    rows = _rows(tables, quads)
    growing = np.intersect1d(_others(tables, old, rows)[:, GRAPH], rows[~tables.quads.present(rows), GRAPH])
    if not len(growing):
        return []
    return [
        f"Sources that keep their earlier claims and scores beside these: {len(growing):,}, such as "
        f"{tables.terms.text(growing[0])}. For a new version of a source, give --replace"
    ]


def refuse_namesakes(tables: Tables, graphs: Sequence[str], quads: Quads) -> None:
    """A graph that is named after a file may hold another file of that name, whose prior would change."""
    old = _living(tables, GRAPH, [graph for graph in graphs if graph.startswith(f"<{v.FILE_NAMESPACE}")])
    if not len(old):
        return
    rows = _rows(tables, quads)
    is_new_prior = (
        quads.having(1, [v.PRIOR]) & (rows[:, SUBJECT] == rows[:, GRAPH]) & ~tables.quads.present(rows)
    )
    for graph in np.intersect1d(_others(tables, old, rows)[:, GRAPH], rows[is_new_prior, GRAPH]):
        raise InputError(
            f"The graph {tables.terms.text(graph)} is ambiguous: it holds other triples, from a file of the "
            "same name with another prior. Give this file a --graph of its own, or --replace that one"
        )


def refuse_shared_fragments(tables: Tables | None, files: Sequence[tuple[str, Quads]]) -> None:
    """`<#me>` and `<>` belong to their own file, yet all files have the one default base."""
    owners: dict[str, int] = {}
    for at, (name, quads) in enumerate(files):
        is_own = flags(pc.starts_with(quads.terms, f"<{DEFAULT_BASE}#"))
        is_own |= flags(pc.equal(quads.terms, f"<{DEFAULT_BASE}>"))
        if not is_own.any() or not len(about := quads.take(is_own[quads.rows[:, SUBJECT]])):
            continue
        subjects = quads.terms.take(distinct(about.rows[:, SUBJECT])).to_pylist()
        for owner, subject in {owners.setdefault(subject, at): subject for subject in subjects}.items():
            if owner != at and set(files[owner][1]) != set(quads):
                both = f"{files[owner][0]} and {name}"
                raise InputError(f"{_relative(subject)} is ambiguous: {both} describe it. {_CHOOSE_BASE}")
        if tables is not None and len(old := _living(tables, SUBJECT, subjects)):
            _refuse_other_description(tables, name, tables.quads.rows[old], _rows(tables, about))


def _refuse_other_description(tables: Tables, name: str, old: Ids, new: Ids) -> None:
    """The same file again, or one that has only grown or shrunk, describes the same things."""
    texts = tables.terms.texts.take(old[:, OBJECT])
    old = old[~flags(pc.starts_with(texts, "_:"))]  # their labels change with the file
    before, after = (
        {tuple(row) for row in rows[:, [SUBJECT, PREDICATE, OBJECT]].tolist()} for rows in (old, new)
    )
    for subject in sorted({row[0] for row in before - after} & {row[0] for row in after - before}):
        raise InputError(
            f"{_relative(tables.terms.text(subject))} is ambiguous: {name} and an earlier file describe it "
            f"differently. {_CHOOSE_BASE}"
        )


def _relative(term: str) -> str:
    return term.replace(DEFAULT_BASE, "", 1)


def _living(tables: Tables, position: int, terms: Sequence[str]) -> Ids:
    return (
        tables.quads.living((position,), tables.terms.lookup(as_texts(terms)))
        if terms
        else np.empty(0, np.int32)
    )


def _rows(tables: Tables, quads: Quads) -> Ids:
    rows: Ids = tables.terms.lookup(quads.terms)[quads.rows]
    return rows


def _others(tables: Tables, old: Ids, rows: Ids) -> Ids:
    """Those of the old quads that are not among the rows, apart from the graphs' marks."""
    others: Ids = tables.quads.rows[np.setdiff1d(old, tables.quads.find(rows))]
    return others.compress(others[:, SUBJECT] != others[:, GRAPH], axis=0)
