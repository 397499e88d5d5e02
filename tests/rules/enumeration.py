"""The model by its definition: list the possible worlds, close each under the rules, and weigh them."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from tests.core.brute_force import closure
from tests.rules.shapes import DECLARATION

_MOST_LISTED = 19  # variables; with more, that many worlds are drawn from the prior


def chances(case, statements):
    """Each statement's own chance, and its chance of being an exception."""
    own, exception = dict.fromkeys(statements, 0.0), dict.fromkeys(statements, 0.0)
    for triple, prior in case.priors.items():
        own[triple] = 1.0 if prior is None else prior
    for triple, is_true in case.verdicts.items():
        if not is_true:
            exception[triple] = 0.05
        if triple not in case.priors:
            own[triple] = 0.5 * is_true
        elif case.priors[triple] is None and not is_true:
            own[triple] = 0.95
    return own, exception


class Worlds:
    """`holds[triple]` says in which worlds it holds, and `weight` is each world's unnormalised posterior."""

    def __init__(self, case, priors=None, linear=True, voted=()):
        statements, derivations = closure(case.priors, {*case.verdicts, *voted}, linear)
        own, exception = priors or chances(case, statements)
        uncertain = sum(0 < chance < 1 for chance in (*own.values(), *exception.values()))
        self._random = np.random.default_rng(0) if uncertain > _MOST_LISTED else None
        self._tossed = 0
        self.weight = np.ones(1 << min(uncertain, _MOST_LISTED))
        self.holds = {triple: self._toss(own[triple]) for triple in sorted(statements)}
        self.is_exception = {triple: self._toss(exception[triple]) for triple in sorted(statements)}
        self._close(derivations)
        for triple, belief in (*case.beliefs.items(), *case.verdicts.items()):
            self.weight *= np.where(self.holds[triple], float(belief), 1 - belief)

    def probability(self, worlds):
        return self.weight @ worlds / self.weight.sum()

    def confidences(self):
        return {triple: self.probability(worlds) for triple, worlds in self.holds.items()}

    def _toss(self, chance):
        if not 0 < chance < 1:
            return np.full(len(self.weight), chance == 1)
        if self._random:
            return self._random.random(len(self.weight)) < chance
        heads = (np.arange(len(self.weight)) >> self._tossed) % 2 == 1
        self._tossed += 1
        self.weight *= np.where(heads, chance, 1 - chance)
        return heads

    def _close(self, derivations):
        grew = True
        while grew:
            grew = False
            for _, conclusion, premises in derivations:
                news = ~(self.holds[conclusion] | self.is_exception[conclusion])
                for premise in premises:
                    news &= self.holds[premise]
                self.holds[conclusion] |= news
                grew |= news.any()


def under_one_declaration(pieces, posterior):
    """The pieces, with the prior that gives their declaration this posterior; and all their confidences.

    Given the declaration the pieces are independent, so each needs only what the others say about it.
    """

    def with_odds(piece, log_odds):
        return replace(piece, priors=piece.priors | {DECLARATION: expit(log_odds)})

    said = [logit(Worlds(with_odds(piece, 0)).confidences()[DECLARATION]) for piece in pieces]
    confidences = {}
    for piece, its_say in zip(pieces, said, strict=True):
        confidences |= Worlds(with_odds(piece, logit(posterior) - its_say)).confidences()
    return [with_odds(piece, logit(posterior) - sum(said)) for piece in pieces], confidences
