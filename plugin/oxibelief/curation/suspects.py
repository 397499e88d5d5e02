"""The axioms that exceptions point to.

An axiom that nobody has doubted keeps a confidence of 1 however many of its consequences are voted down,
since each of those becomes an exception. So the case against it has to be made here.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.table import Table, TooManyMatchesError
from oxibelief.arrays.types import Codes, Floats, Ids, distinct, ids_where
from oxibelief.curation.axioms import Axioms
from oxibelief.curation.standing import leanings
from oxibelief.inference.priors import FALLIBILITY
from oxibelief.inference.program import Origin
from oxibelief.store.tables import Tables

EVIDENCE = np.log(4)  # a wrong axiom's consequence is about four times as likely to be voted down
_MOST_LINKS = 1_000_000  # past this many, axioms further up go uncounted


class Suspects(NamedTuple):
    """The most suspect first."""

    axioms: Ids
    exceptions: Ids  # how many of each one's consequences are voted down
    confirmed: Ids  # and how many are voted up
    suspicion: Floats  # roughly, the chance that it is wrong
    blame: Ids  # rows of an axiom and one of its exceptions


def find_suspects(tables: Tables) -> Suspects:
    leaning = leanings(tables) * tables.posteriors.options.uses_rules
    blame = _axioms_behind(tables, ids_where(leaning < 0), leaning)
    is_believed = (tables.summary.verdict[blame[:, 0]] == 0) & (
        tables.posteriors.confidence[blame[:, 0]] >= 0.5
    )
    blame = blame[is_believed | (tables.inputs.origin[blame[:, 0]] == Origin.GENERALISATION)]
    axioms = distinct(blame[:, 0])
    credit = _axioms_behind(tables, ids_where(leaning > 0), leaning) if len(axioms) else blame
    exceptions, confirmed = (
        np.bincount(rows[:, 0], minlength=len(leaning))[axioms].astype(np.int32) for rows in (blame, credit)
    )
    suspicion = expit(logit(FALLIBILITY) + EVIDENCE * (exceptions - confirmed))
    order = np.lexsort((tables.inputs.key_high[axioms], confirmed - exceptions))
    return Suspects(axioms[order], exceptions[order], confirmed[order], suspicion[order], blame)


def _axioms_behind(tables: Tables, judged: Ids, leaning: Codes) -> Ids:
    """Rows of an axiom, and one of these statements that rests on it.

    A derivation is passed over if one of its facts is voted down: then it says nothing of its axiom.
    """
    derivations, asserted, axioms = tables.derivations, tables.asserted, Axioms(tables)
    links = Table(width=2)  # a statement, and a judged one that rests on it
    frontier = np.column_stack([judged, judged])
    with suppress(TooManyMatchesError):
        while len(frontier) and len(links) < _MOST_LINKS:
            owners, found = derivations.match((0,), frontier[:, 0], len(derivations) + _MOST_LINKS)
            owners, found = owners[derivations.alive[found]], found[derivations.alive[found]]
            at, premises = derivations.premises_of(found)
            doubted = ids_where(leaning[premises] < 0)
            followed = ~np.isin(at, at[doubted[~axioms.is_schema(premises[doubted])]])
            first = len(links)
            links.intern(np.column_stack([premises, frontier[owners[at], 1]])[followed])
            frontier = links.rows[first:]
            frontier = frontier[~asserted[frontier[:, 0]]]
    rows = links.rows
    return rows.compress(axioms.is_axiom(rows[:, 0]) & (rows[:, 0] != rows[:, 1]), axis=0)
