"""The constraints that weigh on one statement, and its rivals under each."""

from dataclasses import dataclass

import numpy as np

from oxibelief.arrays.types import Flags, Ids, distinct, ids_where
from oxibelief.curation.axioms import Axioms
from oxibelief.curation.naming import Namer, Statement
from oxibelief.curation.ranking import ranked
from oxibelief.store.tables import Tables

_CONFLICTS = 3
_RIVALS = 4
_MARGIN = 0.02  # nearer than this, neither side has lost


@dataclass(frozen=True)
class Conflict:
    constraint: str  # such as "functional"; or the name of a user's constraint
    strength: float
    axioms: tuple[Statement, ...]  # that declare it
    through: Statement | None  # its consequence that clashes, where it does not itself
    rivals: tuple[Statement, ...]  # the most probable few
    rival_count: int
    outcome: str  # "lost", "won", "open", or "declared" where the statement is the constraint's axiom


def conflicts(tables: Tables, namer: Namer, statement: int, below: Flags) -> tuple[tuple[Conflict, ...], int]:
    """Those with the most probable rivals, and how many there are. `below` is it and its consequences."""
    matches, confidence = tables.clashes, tables.confidence
    ids = matches.table.using(ids_where(below))
    clashes = distinct(matches.clash[ids[(matches.clash[ids] >= 0) & (matches.strength[ids] > 0)]])
    if not len(clashes) or not tables.posteriors.options.uses_rules:
        return (), 0
    ids = ids_where(np.isin(matches.clash, clashes) & matches.table.alive)
    owners, rivals = matches.rivals(ids)
    at, merit = clashes.searchsorted(matches.clash[ids[owners]]), np.zeros(len(clashes))
    np.maximum.at(merit, at, np.where(below[rivals], 0, confidence[rivals]))
    merit[distinct(at[rivals == statement])] += 1  # its own before those of its consequences
    chosen = ranked(clashes, merit, _CONFLICTS).tolist()
    found = (_conflict(tables, namer, statement, below, ids[matches.clash[ids] == each]) for each in chosen)
    return tuple(found), len(clashes)


def _conflict(tables: Tables, namer: Namer, statement: int, below: Flags, ids: Ids) -> Conflict:
    matches, confidence = tables.clashes, tables.confidence
    owners, premises = matches.table.premises_of(ids)
    place = np.argmax(below[premises].astype(np.int8) + (premises == statement))
    match, mine = int(ids[owners[place]]), int(premises[place])
    rule, axiom = tables.rules[matches.table.rule[match]], matches.axiom(match)
    owners, rivals = matches.rivals(ids)
    is_rival = rivals != mine
    if rule.counted and not is_rival.all():
        is_rival = matches.value[ids[owners]] != matches.value[match]
    rivals = distinct(rivals[is_rival])

    # To win, a value must beat the rival that would take its place; a member of a set, the weakest member.
    ordered = np.sort(confidence[rivals])[::-1]
    to_beat = (
        ordered[min(matches.allowed[match], len(ordered)) - 1 if rule.counted else -1] if len(ordered) else 1
    )
    own, outcome = confidence[mine], "open"
    if mine in axiom:
        outcome = "declared"
    elif own < min(0.5, to_beat - _MARGIN):
        outcome = "lost"
    elif own > 0.5 > to_beat:
        outcome = "won"
    conditions = [each for each in matches.table.premise_list(match)[:-1] if each != mine]
    return Conflict(
        namer.rule(rule.name),
        float(matches.strength[ids].max()),
        tuple(
            map(namer.statement, Axioms(tables).without_parts(conditions if rule.counted else axiom, mine))
        ),
        None if mine == statement else namer.statement(mine),
        namer.statements(ranked(rivals, confidence[rivals], _RIVALS)),
        len(rivals),
        outcome,
    )
