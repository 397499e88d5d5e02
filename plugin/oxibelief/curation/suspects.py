"""The axioms that exceptions point to.

An axiom that nobody has doubted keeps a confidence of 1 however many of its consequences are voted down,
since each of those becomes an exception. So the case against it has to be made here.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief import vocabulary as v
from oxibelief.arrays.derivations import NO_PREMISE
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Codes, Flags, Floats, Ids, distinct, ids_where
from oxibelief.inference.coins import FALLIBILITY
from oxibelief.store.description import is_among
from oxibelief.store.model import Model

EVIDENCE = np.log(4)  # a wrong axiom's consequence is about four times as likely to be voted down
_MOST_LINKS = 1_000_000


class Suspects(NamedTuple):
    """The most suspect first."""

    axioms: Ids
    exceptions: Ids  # how many of each one's consequences are voted down
    confirmed: Ids  # how many of its direct consequences are voted up
    suspicion: Floats  # roughly, the chance that it is wrong
    blame: Ids  # rows of an axiom and one of its exceptions


def is_axiom(model: Model, ids: Ids) -> Flags:
    predicates = model.closure.statements.rows[:, 1][ids]
    has_rule = is_among(predicates, model.terms, v.SUBCLASS_OF, v.SUBPROPERTY_OF, v.DOMAIN, v.RANGE)
    return (has_rule | model.inputs.is_declaration[ids]) & model.closure.statements.asserted[ids]


def leanings(model: Model) -> Codes:
    """Which way people lean on each statement: +1, -1 or 0. A verdict outranks votes, and votes beliefs."""
    standing = model.evidence.standing
    leaning = np.zeros(len(standing), np.int8)
    for said in (standing.belief, standing.true_votes - standing.false_votes, standing.verdict):
        ids = np.flatnonzero(said != 0)
        leaning[ids] = np.sign(said[ids])
    return leaning


def find_suspects(model: Model) -> Suspects:
    derivations, standing, leaning = model.closure.derivations, model.evidence.standing, leanings(model)
    blame = _blame(model, leaning)
    blame = blame[(standing.verdict[blame[:, 0]] == 0) & (model.engine.confidence[blame[:, 0]] >= 0.5)]
    axioms = distinct(blame[:, 0])
    upheld = derivations.concluding(ids_where(leaning > 0))
    credit = _pairs(derivations.premises[upheld], derivations.conclusion[upheld])
    credit = np.unique(credit[np.isin(credit[:, 0], axioms)], axis=0)
    exceptions, confirmed = (
        np.bincount(np.searchsorted(axioms, rows[:, 0]), minlength=len(axioms)).astype(np.int32)
        for rows in (blame, credit)
    )

    suspicion = expit(logit(FALLIBILITY) + EVIDENCE * (exceptions - confirmed))
    order = np.lexsort((model.inputs.key_high[axioms], confirmed - exceptions))
    return Suspects(axioms[order], exceptions[order], confirmed[order], suspicion[order], blame)


def _blame(model: Model, leaning: Codes) -> Ids:
    """Follow each statement that is voted down back to the axioms that made it hold.

    A derivation is passed over if one of its facts is voted down too: that explains it already.
    """
    derivations, asserted = model.closure.derivations, model.closure.statements.asserted
    refuted = ids_where((leaning < 0) & model.engine.options.uses_rules)
    links = Table(width=2)  # a statement, and a refuted one that rests on it
    frontier = np.column_stack([refuted, refuted])
    while len(frontier) and len(links) < _MOST_LINKS:
        owners, found = derivations.match((0,), frontier[:, 0])
        premises = derivations.premises[found]
        is_doubted = (premises != NO_PREMISE) & (leaning[premises] < 0)
        is_doubted[is_doubted] = ~is_axiom(model, premises[is_doubted])
        followed = derivations.alive[found] & ~is_doubted.any(axis=1)
        first = len(links)
        links.intern(_pairs(premises[followed], frontier[owners[followed], 1]))
        frontier = links.rows[first:]
        frontier = frontier[~asserted[frontier[:, 0]]]
    rows = links.rows
    return rows.compress(is_axiom(model, rows[:, 0]) & (rows[:, 0] != rows[:, 1]), axis=0)


def _pairs(premises: Ids, partners: Ids) -> Ids:
    """Rows of each premise, and the partner of its derivation."""
    pairs = np.column_stack([premises.ravel(), partners.repeat(premises.shape[1])])
    return pairs.compress(pairs[:, 0] != NO_PREMISE, axis=0)
