"""What a table's rows mean: feedback on triples, or claims with scores."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, ids_where
from oxibelief.errors import InputError
from oxibelief.formats import surplus
from oxibelief.formats.cells import Column, distinct_cells, has_names, read_labels, read_terms
from oxibelief.formats.columns import TRIPLE, advice, find_columns
from oxibelief.formats.grid import Grid
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.reifiers import triple_terms
from oxibelief.formats.times import read_times
from oxibelief.formats.values import read_booleans, read_comments, read_probabilities
from oxibelief.rdf.terms import read_user
from oxibelief.rdf.texts import Texts, as_texts, flags

_CLAIM_ROLES = (*TRIPLE, "score", "source", "negated", "truth", "subject_label", "object_label")

# The states of an assignment on Mechanical Turk, Toloka and Prolific.
_DISCARDED = ("rejected", "expired", "skipped", "returned", "timed-out")
_STANDING = ("", "approved", "accepted", "submitted", "awaiting review")

_RULE = re.compile(r"\s*:?-{2,}:?\s*")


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

    def listed_triples(self) -> Texts:
        """As triple terms. Those of the rows that are left blank too."""
        return self.triple_terms(
            ids_where(np.logical_and.reduce([self.columns[role].filled() for role in TRIPLE]))
        )

    def with_default(self, role: str, value: str) -> "Table":
        return replace(self, columns={**self.columns, role: self.columns[role].with_default(value)})


def read_table(grid: Grid, prefixes: Mapping[str, str], options: ReadOptions, remarks: Remarks) -> Table:
    found = find_columns(grid.name, grid.header, {**grid.roles, **options.columns})
    grid, used = _without_headers(grid, found), set()
    if "status" in found:
        grid, is_understood = _without_discarded(grid, found["status"], remarks)
        used = {found["status"]} if is_understood else set()
    kinds = [kind for kind in v.FEEDBACK_KINDS if kind in found]
    # Beside any other column, a comment may be a note on a claim, or on a vote that has an odd header.
    others = (
        set(range(len(grid.header)))
        - used
        - {found.get(role) for role in (*TRIPLE, "user", "time", "comment")}
    )
    if kinds == ["comment"] and "comment" not in options.columns and (others or "user" not in found):
        kinds = []
    roles = [*TRIPLE, *kinds, "user", "time", "negated"] if kinds else _CLAIM_ROLES
    used |= {found[role] for role in roles if role in found}
    unused = [
        at
        for at, header in enumerate(grid.header)
        if at not in used and (header.strip() or pc.any(pc.not_equal(grid.column(at), "")).as_py())
    ]
    if kinds and "user" not in found and options.by is None:
        raise InputError(
            f"{grid.name} has no column 'user'. {advice(grid.header, 'user')}, or give --by NAME"
        )
    if not kinds:
        _check_claims(grid, found, unused, options, remarks)
    surplus.name_unused(grid, unused, remarks)
    columns = read_columns(grid, roles, prefixes, options)
    if not kinds:
        return _claims(grid, columns, "truth" in found, remarks)
    if options.by is not None:
        columns["user"] = columns["user"].with_default(read_user(options.by, prefixes))
    table = checked(grid, columns, kinds, remarks)
    is_negated = columns["negated"].equals(v.TRUE)[table.rows]
    for row in table.rows[is_negated].tolist():
        cause = (
            f"its column {grid.header[found['negated']]!r} negates it, so the {kinds[0]} could mean either"
        )
        remarks.reject(grid.place(row), f"{cause}. If it is on the triple itself, give --column negated=")
    return replace(table, rows=table.rows[~is_negated])


def _claims(grid: Grid, columns: Mapping[str, Column], has_truth: bool, remarks: Remarks) -> Table:
    table = checked(grid, columns, [*TRIPLE, "score"], remarks)
    is_open = (columns["negated"].equals(v.UNSURE) | (has_truth & ~columns["truth"].filled()))[table.rows]
    if is_open.any():
        remarks.notes.append(
            f"Rows of {grid.name} that say neither true nor false: {is_open.sum():,} left out"
        )
    return replace(table, rows=table.rows[~is_open])


def _without_headers(grid: Grid, found: Mapping[str, int]) -> Grid:
    """Joining files repeats the header, and Markdown rules a line under it."""
    subjects, predicates = (grid.column(found[role]) for role in TRIPLE[:2])
    is_header = flags(pc.equal(predicates, grid.header[found["predicate"]]))
    if is_header.any():
        is_header = is_header & flags(pc.ends_with(subjects, grid.header[found["subject"]]))  # after a BOM
    if len(predicates) and _RULE.fullmatch(predicates[0].as_py()):
        is_header = np.r_[True, is_header[1:]]
    return grid.take(ids_where(~is_header)) if is_header.any() else grid


def _without_discarded(grid: Grid, at: int, remarks: Remarks) -> tuple[Grid, bool]:
    """Also whether the column holds only states that are known."""
    cells, codes = distinct_cells(grid.column(at))
    cells = pc.utf8_lower(cells)
    is_discarded = flags(pc.is_in(cells, as_texts(_DISCARDED)))[codes]
    if is_discarded.any():
        remarks.notes.append(
            f"Rows of {grid.name} whose {grid.header[at]!r} is rejected, or the like: "
            f"{is_discarded.sum():,} left out. To count them, give --column status="
        )
        grid = grid.take(ids_where(~is_discarded))
    return grid, bool(flags(pc.is_in(cells, as_texts([*_DISCARDED, *_STANDING]))).all())


def _check_claims(
    grid: Grid, found: Mapping[str, int], unused: Sequence[int], options: ReadOptions, remarks: Remarks
) -> None:
    """Taking a vote table with an odd header for a list of facts would assert what people voted against."""
    is_chosen = "score" in options.columns or "truth" in options.columns
    if "user" in found and "score" in found and not is_chosen:
        user, score = grid.header[found["user"]], grid.header[found["score"]]
        raise InputError(
            f"{grid.name} has no column 'vote', and its {score!r} beside {user!r} could mean several things. "
            f"Give --column belief={score} or vote={score} for people's feedback, or source={user} for claims"
        )
    has_others = any(
        surplus.may_hold_votes(header) or ("user" in found and header.strip())
        for header in (grid.header[at] for at in unused)
    )
    if (
        not is_chosen
        and has_others
        and ("user" in found or not found.keys() & {"score", "source", "negated"})
    ):
        raise InputError(
            f"{grid.name} has no column 'vote', 'belief', 'verdict' or 'score'. "
            f"{advice(grid.header, 'vote')}, or assert every row with --column score="
        )
    if {"confidence", "asserted"} <= set(grid.header):
        remarks.notes.append(f"{grid.name} is a one-way export: all its rows count as asserted, with scores")
    elif "truth" not in options.columns:
        surplus.refuse_denying(grid, unused)


def read_columns(
    grid: Grid, roles: Sequence[str], prefixes: Mapping[str, str], options: ReadOptions
) -> dict[str, Column]:
    """A column that the table lacks reads as empty."""
    found = find_columns(grid.name, grid.header, {**grid.roles, **options.columns})
    cells: dict[str, Any] = {role: grid.column(found[role]) for role in roles if role in found}
    # Beside subjects and predicates that are all IRIs, a plain object is text.
    is_named = options.base and any(has_names(role, cells[role], prefixes) for role in TRIPLE[:2])

    def read(role: str) -> Column:
        if role not in cells:
            return Column(as_texts([""]), np.zeros(len(cells["subject"]), np.int32), {})
        if role in ("vote", "verdict"):
            return read_booleans(cells[role], unsure=v.UNSURE)
        if role == "comment":
            return read_comments(cells[role])
        if role == "truth":
            return read_booleans(cells[role], surplus.TRUTHS)
        if role == "negated":
            return read_booleans(cells[role], surplus.NEGATIONS, unsure=v.UNSURE)
        if role in ("belief", "score"):
            return read_probabilities(cells[role])
        if role == "time":
            return read_times(cells[role], options.day_first)
        if role.endswith("_label"):
            return read_labels(cells[role])
        return read_terms(role, cells[role], prefixes, options.base if is_named and role in TRIPLE else None)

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
