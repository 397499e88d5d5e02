"""Read a table of triples whose truth is known."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags
from oxibelief.errors import InputError
from oxibelief.formats.columns import TRIPLE
from oxibelief.formats.grids import read_grids
from oxibelief.formats.inputs import File, each_input
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.syntax import TableFormat
from oxibelief.formats.tables import checked, read_columns
from oxibelief.rdf.terms import TripleText


def read_truth(
    source: Any, prefixes: Mapping[str, str], options: ReadOptions | None = None
) -> tuple[list[TripleText], Flags]:
    """The canonical triples of a table of subject, predicate, object and truth, and whether each holds.

    `source` is anything that `load` takes. Rows with an empty truth are left out.
    """
    options = options or ReadOptions()
    options = replace(options, columns={"truth": "truth", **options.columns})
    remarks = Remarks()
    triples: list[TripleText] = []
    truths: list[str] = []
    for found in each_input([source], options, remarks):
        if isinstance(found, File) and not isinstance(found.format, TableFormat):
            raise InputError(
                f"{found.name} must be a table with the columns subject, predicate, object and truth"
            )
        for grid in read_grids(found, options, remarks):
            known = {**prefixes, **grid.prefixes, **options.prefixes}
            table = checked(grid, read_columns(grid, [*TRIPLE, "truth"], known, options), ["truth"], remarks)
            triples += zip(*(table.columns[role].at(table.rows).to_pylist() for role in TRIPLE), strict=True)
            truths += table.columns["truth"].at(table.rows).to_pylist()
    return triples, np.array([truth == v.TRUE for truth in truths], np.bool_)
