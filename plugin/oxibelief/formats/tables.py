"""What a table's rows mean: feedback on triples, or triples with scores."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, ids_where
from oxibelief.errors import InputError
from oxibelief.formats.cells import Column, read_terms
from oxibelief.formats.columns import TRIPLE, advice, check_roles
from oxibelief.formats.delimited import read_delimited
from oxibelief.formats.grid import Grid
from oxibelief.formats.inputs import File, Frame
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.reifiers import triple_terms
from oxibelief.formats.selections import with_unique_terms
from oxibelief.formats.syntax import TableFormat
from oxibelief.formats.typed_tables import read_frame, read_parquet, read_workbook
from oxibelief.formats.values import read_booleans, read_probabilities, read_times
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.feedback import Feedback, drawn_in
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import read_user
from oxibelief.rdf.texts import TEXT, Texts, as_texts, content_keys, joined, key_iris

_CHUNK = 50_000


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]  # by role
    rows: Ids  # the good ones that say something

    @property
    def is_feedback(self) -> bool:
        return "user" in self.columns

    def rows_with(self, role: str) -> Ids:
        return self.rows[self.columns[role].filled()[self.rows]] if role in self.columns else self.rows[:0]

    def triple_terms(self, rows: Ids) -> Texts:
        return triple_terms(*(self.columns[role].at(rows) for role in TRIPLE))


def read_grids(source: File | Frame, options: ReadOptions, remarks: Remarks) -> list[Grid]:
    check_roles(options.columns)
    if isinstance(source, Frame):
        return [read_frame(source, options)]
    if source.format == TableFormat.XLSX:
        return read_workbook(source, options, remarks)
    if source.format == TableFormat.PARQUET:
        return [read_parquet(source, options)]
    return [read_delimited(source, options, remarks)]


def read_table(grid: Grid, prefixes: Mapping[str, str], options: ReadOptions, remarks: Remarks) -> Table:
    if kinds := [kind for kind in v.FEEDBACK_KINDS if kind in grid.columns]:
        if "user" not in grid.columns and options.by is None:
            raise InputError(
                f"{grid.name} has no column 'user'. {advice(grid.header, 'user')}, or give --by NAME"
            )
        columns = read_columns(grid, [*TRIPLE, *kinds, "user", "time"], prefixes, options)
        if options.by is not None:
            columns["user"] = _with_default(columns["user"], read_user(options.by, prefixes))
        return checked(grid, columns, kinds, remarks)
    # Taking a vote table with an odd header for a list of facts would assert what people voted against.
    bare = sum(map(bool, grid.header)) == len(TRIPLE) + ("source" in grid.columns)
    if not bare and (
        "score" not in grid.columns or ("user" in grid.columns and "score" not in options.columns)
    ):
        raise InputError(
            f"{grid.name} has no column 'vote', 'belief', 'verdict' or 'score'. {advice(grid.header, 'vote')}"
        )
    if {"confidence", "asserted"} <= set(grid.header):
        remarks.notes.append(f"{grid.name} is a one-way export: all its rows count as asserted, with scores")
    roles = [*TRIPLE, "score"]
    return checked(grid, read_columns(grid, [*roles, "source"], prefixes, options), roles, remarks)


def read_columns(
    grid: Grid, roles: Sequence[str], prefixes: Mapping[str, str], options: ReadOptions
) -> dict[str, Column]:
    """A column that the table lacks reads as empty."""

    def read(role: str) -> Column:
        if role not in grid.columns:
            return Column(as_texts([""]), np.zeros(len(grid.columns["subject"]), np.int32), {})
        if role in ("vote", "verdict", "truth"):
            return read_booleans(grid.columns[role])
        if role in ("belief", "score"):
            return read_probabilities(grid.columns[role])
        if role == "time":
            return read_times(grid.columns[role], options.day_first)
        return read_terms(role, grid.columns[role], prefixes)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return dict(zip(roles, pool.map(read, roles), strict=True))


def checked(grid: Grid, columns: Mapping[str, Column], telling: Sequence[str], remarks: Remarks) -> Table:
    """Reject the bad rows. A row whose `telling` cells are all empty says nothing, whatever else it holds."""
    faulty = {role: column.faulty() for role, column in columns.items()}
    wanted = np.logical_or.reduce([columns[role].filled() | faulty[role] for role in telling])
    unusable = faulty | {
        role: faulty[role] | ~columns[role].filled() for role in (*TRIPLE, "user") if role in columns
    }
    bad = wanted & np.logical_or.reduce(list(unusable.values()))
    for row in ids_where(bad).tolist():
        role = next(role for role in columns if unusable[role][row])
        empty = "it is empty; fill it in, or give --by NAME" if role == "user" else "it is empty"
        cause = columns[role].faults.get(int(columns[role].codes[row]), empty)
        remarks.reject(grid.place(row), f"bad {role}: {cause}")
    return Table(columns, ids_where(wanted & ~bad))


def feedback_changes(table: Table) -> Iterator[Change]:
    for role, kind in v.FEEDBACK_KINDS.items():
        chosen = table.rows_with(role)
        # With the votes on a triple in one chunk, its text is held once.
        for rows in _in_chunks(chosen[np.argsort(table.columns["subject"].codes[chosen], kind="stable")]):
            users, values, times = (table.columns[name].at(rows) for name in ("user", role, "time"))
            kinds, graphs = (pa.repeat(pa.scalar(term, TEXT), len(rows)) for term in (kind, v.FEEDBACK))
            feedback = Feedback(table.triple_terms(rows), kinds, values, users, times, graphs)
            reifiers = feedback.reifiers_by_row()
            yield Change(
                add=with_unique_terms(feedback.quads(reifiers)),
                remove=Quads.from_columns(reifiers, kind, ANY, v.FEEDBACK),
            )


def draws(table: Table) -> Change:
    """Record that the judged statements were drawn at random.

    The sample is named after all the table's triples, so a sheet stays one sample while it is filled in.
    """
    listed = np.logical_and.reduce([table.columns[role].filled() for role in TRIPLE])
    key = content_keys(pc.unique(table.triple_terms(ids_where(listed)))).sum(axis=0, dtype=np.int32)
    sample = key_iris(v.SAMPLE_NAMESPACE, key[None])[0].as_py()
    return Change(add=drawn_in(sample, pc.unique(table.triple_terms(table.rows))))


def scored_triples(table: Table) -> Quads:
    """Each row's triple, and its score as an annotation, in the graph of its source or the default graph."""
    parts = [
        Quads.from_columns(*(table.columns[role].at(rows) for role in (*TRIPLE, "source")))
        for rows in _in_chunks(table.rows)
    ]
    for rows in _in_chunks(table.rows_with("score")):
        triples = table.triple_terms(rows)
        scores, graphs = (table.columns[role].at(rows) for role in ("score", "source"))
        reifiers = key_iris(v.SCORE_NAMESPACE, content_keys(joined(triples, scores, graphs)))
        parts.append(Quads.from_columns(reifiers, v.REIFIES, triples, graphs))
        parts.append(Quads.from_columns(reifiers, v.SCORE, scores, graphs))
    return Quads.concat(parts)


def _in_chunks(rows: Ids) -> Iterator[Ids]:
    return (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))


def _with_default(column: Column, value: str) -> Column:
    return Column(pc.if_else(pc.equal(column.values, ""), value, column.values), column.codes, column.faults)
