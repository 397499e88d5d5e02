"""Learns the strength of each axiom and user's rule that often fails.

Such a generalisation is no longer true or false as a whole. It holds, and applies to each case with the
probability that is learned here, from its judged conclusions and from those that clash.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.closure.closure import Closure
from oxibelief.grounding.cases import Counts, own_rule_keys
from oxibelief.grounding.clash_rates import Failures
from oxibelief.grounding.culprits import LEAST_RATE
from oxibelief.grounding.outside import Outside
from oxibelief.inference.priors import FALLIBILITY
from oxibelief.inference.ramp import ramp

# These define the model, and are not tuned.
_FAILURES = (8, 12)  # from which a strength starts to fall, and at which it is all learned
_NEARLY_ALL = 0.9  # the rate of clashes at which an axiom takes all the blame
_SLACK = 0.2  # of the failures that mistaken votes might explain, which it takes to be sure beyond them
_RARE = 20  # cases for each flag, so that the flags are exceptions even if someone doubts the axiom
_VOTE = 1.2  # the log-odds of a typical vote
_WEAKEST = 0.01  # strengths are multiples of this, so that they seldom change


class Rates(NamedTuple):
    """Ordered by key, as in `Cases`."""

    key: Ids
    held: Floats
    cases: Floats
    strength: Floats  # NaN unless it is a generalisation

    def of(self, keys: Ids) -> Floats:
        found = np.full(len(keys), np.nan)
        at = ids_where(np.isin(keys, self.key))
        found[at] = self.strength[self.key.searchsorted(keys[at])]
        return found

    @property
    def general(self) -> Ids:
        return self.key.compress(~np.isnan(self.strength))


NO_RATES = Rates(NO_IDS, *np.zeros((3, 0)))


class Tally(NamedTuple):
    """`Counts`, summed over the wordings of each axiom."""

    key: Ids
    tested: Floats
    held: Floats
    expected: Floats
    flagged: Floats
    doubted: Floats
    cases: Floats  # all its conclusions, where enough are flagged for that to matter


def tally(closure: Closure, totals: Counts, is_doubted: Flags, outside: Outside) -> Tally:
    """`is_doubted` tells, for each of `totals`, whether people have voted against the axiom itself."""
    applied = totals.rows[:, 0]
    key, at = np.unique(sources(closure, applied), return_inverse=True)
    sums = [np.bincount(at, getattr(totals, name), len(key)).astype(np.float64) for name in Counts.columns]
    matters = (sums[3] > _FAILURES[0]) | (np.bincount(at, is_doubted & (totals.doubted > 0), len(key)) > 0)
    cases = np.zeros(len(key))
    cases[matters] = outside.conclusions(key[matters])
    for place in ids_where(matters):
        cases[place] += len(distinct(closure.derivations.conclusion[applying(closure, key[[place]])]))
    return Tally._make((key, *sums, cases))


def learned(judged: Tally, clashing: Failures, key: Ids, against: Floats) -> Rates:
    """For these keys. `against` is the log-odds, at most 0, of the votes and beliefs on each axiom itself."""
    _, tested, held, expected, flagged, doubted, cases = _at(judged, key)
    _, clashes, tried, share = _at(clashing, key)
    unsure = _FAILURES[0], _FAILURES[1] + _SLACK * (tested - expected)
    # Three kinds of evidence, each as the cases that held, all its cases, and how far it counts.
    held, cases, weight = np.array(
        [
            [held, tested, ramp(expected - held, *unsure)],
            [cases - flagged.clip(0), cases, ramp(flagged, *_FAILURES)],
            [tried - clashes, tried, share * ramp(clashes, *_FAILURES)],
        ]
    ).swapaxes(0, 1)
    weight[2] *= ramp(clashes / np.maximum(tried, 1), LEAST_RATE, _NEARLY_ALL)
    failing = weight * (1 - (held + 1) / (cases + 2))
    worst, every = failing.argmax(axis=0), np.arange(len(key))
    is_flagged = (doubted > tested) & (flagged >= 0) & (cases[1] >= _RARE * doubted.clip(10))
    is_general = weight.any(axis=0) | (against < 0) & is_flagged
    strength = (1 - failing.max(axis=0)) * np.where(against < 0, expit(logit(1 - FALLIBILITY) + against), 1)
    strength = np.where(is_general, np.maximum(strength.round(2), _WEAKEST), np.nan)
    return Rates(key, held[worst, every], cases[worst, every], strength)


def votes_against(margin: Ids, belief: Floats) -> Floats:
    """Those for an axiom offset those against it, and cannot make up for its failures."""
    return np.asarray(np.minimum(_VOTE * margin + belief, 0))


def sources(closure: Closure, keys: Ids) -> Ids:
    """The axiom that each key only rewords, as a subclass axiom may an equivalence; or else the key."""
    found, derivations = keys.copy(), closure.derivations
    at = ids_where(keys >= 0)
    at = at[~closure.facts.asserted[keys[at]]]
    owners, ids = derivations.match((0,), keys[at])
    is_wording = derivations.alive[ids] & _rewords(closure)[derivations.rule[ids]]
    is_wording &= np.bincount(owners[is_wording], minlength=len(at))[owners] == 1
    found[at[owners[is_wording]]] = derivations.first_premises(ids[is_wording])
    return found


def wordings(closure: Closure, axioms: Ids) -> Ids:
    ids = closure.derivations.using(axioms)
    return distinct(closure.derivations.conclusion[ids[_rewords(closure)[closure.derivations.rule[ids]]]])


def applying(closure: Closure, keys: Ids) -> Ids:
    """The derivations that apply these axioms, in any wording, and these rules."""
    derivations, axioms, rules = closure.derivations, keys[keys >= 0], keys[keys < 0]
    found = derivations.using(distinct(axioms, wordings(closure, axioms)))
    if len(rules):
        is_chosen = np.isin(own_rule_keys(closure), rules)
        found = np.append(found, ids_where(derivations.alive & is_chosen[derivations.rule]))
    return found.compress(~_rewords(closure)[derivations.rule[found]])


def _rewords(closure: Closure) -> Flags:
    return np.array([rule.rewords for rule in closure.rules])


def _at(table: Tally | Failures, keys: Ids) -> Floats:
    """Its columns, with a row for each key, and zeros for those that it lacks."""
    found, is_wanted = np.zeros((len(table), len(keys))), np.isin(table.key, keys)
    found[:, keys.searchsorted(table.key[is_wanted])] = np.array(table)[:, is_wanted]
    return found
