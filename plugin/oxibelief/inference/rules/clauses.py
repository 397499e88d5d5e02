"""The clauses of a ground program: its derivations that always fire, and its hidden clauses."""

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.types import Ids, distinct, ids_where
from oxibelief.inference.program import GroundProgram


def listed(program: GroundProgram, atoms: Ids | None = None) -> tuple[Ids, Ids, Ids]:
    """The clauses that conclude these atoms, or any: their conclusions, numbers of premises, and premises."""
    parts = []
    for table in program.derivations, program.hidden.clauses:
        ids = ids_where(table.alive) if atoms is None else table.concluding(atoms)
        if table is program.derivations and len(program.hidden.variable):
            ids = ids[program.hidden.variable[ids] == 0]
        parts.append((table.conclusion[ids], table.count[ids], table.premises_of(ids)[1]))
    conclusions, counts, premises = map(np.concatenate, zip(*parts, strict=True))
    return conclusions, counts, premises


def as_table(conclusions: Ids, counts: Ids, premises: Ids) -> Derivations:
    table = Derivations()
    table.add_listed(conclusions, counts, premises)
    return table


def conclusions_of(program: GroundProgram, premises: Ids) -> Ids:
    tables = program.derivations, program.hidden.clauses
    return distinct(*(table.conclusion[table.using(premises)] for table in tables if len(table)))
