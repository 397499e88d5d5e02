"""How much a verdict on a statement would teach about others like it.

The coefficients have the covariance Σ of Laplace's approximation. A verdict on a statement with the row x and
the variance h takes (x'ᵀΣx)² h / (1 + h xᵀΣx) from the variance of the log-odds of another with the row x'.
That one's expected log loss falls by half of it, times its own variance.

Cohn, Ghahramani and Jordan (1996), Active Learning with Statistical Models.
"""

import numpy as np
from scipy.sparse import csr_array

from oxibelief.arrays.types import Floats, Ids, distinct, ids_where
from oxibelief.inference.learning.learner import VOTED_WEIGHT, Learner, Totals
from oxibelief.inference.learning.regression import Design
from oxibelief.inference.priors import is_learnable
from oxibelief.inference.program import GroundProgram

# These bound the work, whatever the size of the store.
_SAMPLE = 1500  # statements that stand for all; and as many again that are worth most in themselves
_MOST_TERMS = 150
_BATCH = 60  # statements, each of which is valued as if those before it had been judged


def nats_taught(
    learner: Learner, program: GroundProgram, confidence: Floats, worth: Floats, rate: Floats
) -> tuple[Ids, Floats]:
    """Some statements, and what each would teach. They are taken in order of `worth` + `rate` × that."""
    ids = ids_where(is_learnable(program.origin) & (worth > 0) & learner.learns)
    if not len(ids):
        return ids, np.zeros(0)
    seed = program.seed[ids] / 2.0**64
    sample, weight = _least(ids, seed), max(len(ids) / _SAMPLE, 1)
    ids = distinct(sample, _least(ids, -worth[ids] * (1 + 1e-7 * seed)))
    ids = ids[program.seed[ids].argsort()]
    design = learner.design(program, ids, learner.consensus.log_odds(program, ids))
    deviation = learner.terms.deviations(Totals(*learner.totals.total).sampled)
    variance = confidence[ids] * (1 - confidence[ids])
    pooled = variance * np.isin(ids, sample) * weight

    terms = np.argsort(-design.transposed(pooled, len(deviation), 2) * deviation**2, kind="stable")[
        :_MOST_TERMS
    ]
    terms = terms[deviation[terms] > 0]
    rows = _matrix(design, len(deviation))[:, terms].toarray()
    judged, parabolas = learner.priors.summed(learner.terms.all_shared())
    known = _matrix(judged, len(deviation))[:, terms]
    precision = (known.T @ (known * parabolas.information[:, None])).toarray() + np.diag(
        deviation[terms] ** -2
    )
    # Feedback to come is taken to be of the same kind as that so far.
    information = variance * (1 - learner.shared.voted_share * (1 - VOTED_WEIGHT))
    return ids, _greedily(rows, np.linalg.inv(precision), pooled, information, worth[ids], rate[ids])


def _greedily(
    rows: Floats, covariance: Floats, pooled: Floats, information: Floats, worth: Floats, rate: Floats
) -> Floats:
    spread, others = rows @ covariance, rows.T @ (rows * pooled[:, None])
    variance, reach = np.einsum("st,st->s", spread, rows), np.einsum("st,st->s", spread @ others, spread)
    found, is_open = np.zeros(len(rows)), np.ones(len(rows), np.bool_)
    for _ in range(min(_BATCH, len(rows))):
        gain = information / (1 + information * variance)
        found[is_open] = (gain * (reach - pooled * variance**2).clip(0) / 2)[is_open]
        best = np.argmax(((worth + rate * found) * is_open).round(9))
        is_open[best], taken = False, spread[best].copy()
        shared = gain[best] * (rows @ taken)
        reach += shared * (shared * reach[best] - 2 * spread @ (others @ taken))
        variance -= shared**2 / gain[best]
        spread -= np.outer(shared, taken)
    return found


def _least(ids: Ids, values: Floats) -> Ids:
    return ids.take(np.argpartition(values, _SAMPLE)[:_SAMPLE]) if len(ids) > _SAMPLE else ids


def _matrix(design: Design, terms: int) -> csr_array:
    shared = design.shared[design.cell]
    at = np.append(np.arange(len(shared)).repeat(shared.shape[1]), design.at)
    values = np.append(np.ones(shared.size), design.value)
    return csr_array((values, (at, np.append(shared, design.term))), shape=(len(shared), terms))
