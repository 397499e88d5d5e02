"""The default model of voters, in which mistakes are shared.

Every statement has an appearance (see `appearance`), and every voter responds to it in their own way (see
`traits`). However many agree, they only show how the statement looks, so confidences stay honest. This is a
two-parameter item response model with the truth behind the latent trait.
"""

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Codes, Floats, Ids
from oxibelief.inference.running_sum import RunningSum
from oxibelief.inference.voters import appearance, traits
from oxibelief.inference.voters.appearance import POINTS, Likelihoods
from oxibelief.inference.voters.ballots import Ballots, Block
from oxibelief.inference.voters.panel import Hearing, Panel

_CENTRE_DRIFT = 3e-4
_MOST_RECENTRINGS = 30
_SHARE_STEPS = 64


class Crowd(Panel):
    def __init__(self, community: traits.Community, base_odds: float) -> None:
        super().__init__()
        self.community = community
        self.grid = appearance.grid(community.spread)
        self.layers = 1 + community.proposes
        self.base_odds = base_odds
        self.centre: Floats = np.array([community.ability, 0.0])
        self._centre_terms = RunningSum(4)
        self.traits: Floats = np.empty((0, 2))
        self.counts: Floats = np.empty((0, 3, 2, POINTS))
        # What each statement last added to the counts, kept in its slot.
        self._slot: Ids = NO_IDS
        self._slots_used = 1  # slot 0 adds nothing
        self._posterior = np.zeros((1, self.layers, POINTS), np.float32)
        self._company: Codes = np.zeros(1, np.int8)

    def reserve(self, seats: int, rows: int) -> None:
        super().reserve(seats, rows)
        self.traits, self.counts = grown(self.traits, seats), grown(self.counts, seats)

    def open(self, block: Block, *, afresh: bool) -> Hearing:
        if afresh and block.seats[0] == 0:
            # Collectors are mostly silent. Start from how often they speak, or all would seem false.
            self.centre[1] = logit(_share_of_true_votes(block))
        self.traits[block.seats[~self.has_voted(block.seats)]] = self.centre
        self._slot = grown(self._slot, int(block.statements.max()) + 1)
        counts, slots = self.counts[block.seats], self._slot[block.statements]
        if not afresh:
            rows = block.rows
            old = block._replace(
                company=self._company[slots], says=self.says[rows], amount=-self.amount[rows]
            )
            appearance.count_votes(old, self._posterior[slots].astype(np.float64), counts)
        return _Hearing(self, block, counts, afresh)

    def keep(self, block: Block, counts: Floats, posterior: Floats) -> None:
        """Add a block to `counts`, in a form that can later be taken away without trace."""
        new = block.statements[self._slot[block.statements] == 0]
        self._slot[new] = np.arange(self._slots_used, self._slots_used + len(new))
        self._slots_used += len(new)
        self._posterior = grown(self._posterior, self._slots_used)
        self._company = grown(self._company, self._slots_used)
        slots = self._slot[block.statements]
        posterior[:] = self._posterior[slots] = posterior.astype(np.float32)
        self._company[slots] = block.company
        appearance.count_votes(block, posterior, counts)
        self.counts[block.seats] = counts

    def fit(self, voters: Floats, counts: Floats, silence: Floats, centre: Floats) -> traits.Fit:
        return traits.fit(voters, traits.lessons(counts + silence), self.grid, centre, self.community)

    def weigh(self, block: Block, voters: Floats, out: Likelihoods) -> None:
        appearance.weigh_votes(block, self._log_chances(block, voters), self.priors(), out)

    def priors(self) -> Floats:
        return appearance.priors(self.community.spread, self.base_odds)

    def position(self, seats: Ids) -> Floats:
        return self.traits[seats]

    def note_moves(self, seats: Ids) -> None:
        super().note_moves(seats)
        terms = traits.centre_terms(self.traits[seats], self.centre, self.community)
        self._centre_terms.replace(seats, terms * self.has_voted(seats)[:, None])

    def stale_statements(self, ballots: Ballots) -> Ids | None:
        for _ in range(_MOST_RECENTRINGS):
            centre = traits.centre_from(self._centre_terms.total, self.community)
            if np.abs(centre - self.centre).max() < _CENTRE_DRIFT:
                return super().stale_statements(ballots)
            self.centre, seats = centre, self.voters()
            self.traits[seats] += self._fit_of(seats).step()
            self.note_moves(seats)
        return None

    def reliabilities(self, seats: Ids) -> Floats:
        """Each rate is an average over appearances. Its Beta has the variance that the traits imply."""
        if_false, if_true = self.priors()
        rate = expit(self.base_odds)
        # A rate is offset + signed · P(says true | appearance).
        signed = np.array([rate * if_true - (1 - rate) * if_false, if_true, -if_false])
        chance = expit(traits.log_odds(self.traits[seats], self.grid))
        mean = (np.einsum("vp,rp->vr", chance, signed) + np.array([1 - rate, 0, 1])).clip(1e-6, 1 - 1e-6)
        slope = np.einsum("vp,trp->vrt", chance * (1 - chance), np.array([signed * self.grid, signed]))
        variance = np.einsum("vrs,vst,vrt->vr", slope, self._fit_of(seats).covariance, slope)
        size = np.maximum(mean * (1 - mean) / np.maximum(variance, 1e-15) - 1, 2)
        return np.stack([mean * size, (1 - mean) * size], axis=2)

    def shares(self, block: Block) -> Floats:
        """Bring all the votes in together, a little at a time, and credit each with its effect."""
        voters = self.traits[block.seats]
        logs = block.amount[:, None] * self._log_chances(block, voters)[block.voter, block.says]
        total, edges = logs.sum(axis=0), np.linspace(0, 1, _SHARE_STEPS + 1) ** 4
        likelihood = np.exp(np.outer((edges[1:] + edges[:-1]) / 2, total - total.max()))
        posterior = self.priors()[:, None] * likelihood
        posterior /= posterior.sum(axis=2, keepdims=True)
        shares, likelihoods = (
            logs @ (np.diff(edges) @ (posterior[1] - posterior[0])),
            Likelihoods.empty(1, self.layers),
        )
        self.weigh(block, voters, likelihoods)
        remainder = likelihoods.log_odds()[0] - shares.sum()
        return np.asarray(shares + remainder * np.abs(shares) / max(np.abs(shares).sum(), 1e-300))

    def next_vote(self, block: Block, asked: int) -> Floats:
        says_true = self.priors()[::-1] * expit(traits.log_odds(self.centre[None], self.grid))
        chances = np.tile(says_true.sum(axis=1), (asked, 1))
        so_far = Likelihoods.empty(len(block.at), self.layers)
        self.weigh(block, self.traits[block.seats], so_far)
        chances[block.at] = so_far.by_appearance[:, 0] @ says_true.T / so_far.by_truth[:, ::-1]
        return chances

    def _fit_of(self, seats: Ids) -> traits.Fit:
        return self.fit(self.traits[seats], self.counts[seats], self.counts[0], self.centre)

    def _log_chances(self, block: Block, voters: Floats) -> Floats:
        logs = traits.log_chances(voters, self.grid)
        if len(block.seats) and block.seats[0] == 0:
            logs[0] = logs[1:].sum(axis=0)
        return logs


class _Hearing(Hearing):
    """Its guess is the community's traits, followed by each voter's."""

    def __init__(self, crowd: Crowd, block: Block, elsewhere: Floats, afresh: bool) -> None:
        super().__init__(block)
        self._crowd, self._elsewhere, self._afresh = crowd, elsewhere, afresh
        self._likelihoods = Likelihoods.empty(len(block.at), crowd.layers)
        self.guess = np.concatenate([crowd.centre, crowd.traits[block.seats].ravel()])
        votes = np.bincount(block.voter, minlength=len(block.seats)) + np.einsum("vlsp->v", np.abs(elsewhere))
        self.stake = np.repeat(np.append(len(block.seats), votes + 2), 2)

    def weigh(self, base_odds: float) -> Floats:
        self._crowd.base_odds = base_odds
        self._crowd.weigh(self.block, self.guess[2:].reshape(-1, 2), self._likelihoods)
        return self._likelihoods.log_odds()

    def learn(self, cavity: Floats, damping: float) -> None:
        crowd, block, likelihoods = self._crowd, self.block, self._likelihoods
        confidence = expit(cavity + likelihoods.log_odds())
        appearance.to_posterior(likelihoods, crowd.priors(), confidence, block.teaches)
        counts = self._elsewhere.copy()
        appearance.count_votes(block, likelihoods.by_appearance, counts)

        first = int(block.seats[0] == 0)  # the first that is a voter
        centre, voters = self.guess[:2], self.guess[2:].reshape(-1, 2)[first:]
        voters += damping * crowd.fit(voters, counts[first:], first * counts[0], centre).step()
        if self._afresh:
            terms = traits.centre_terms(voters, centre, crowd.community)
            centre[:] = traits.centre_from(terms.sum(axis=0), crowd.community)

    def close(self) -> None:
        crowd = self._crowd
        crowd.centre, crowd.traits[self.block.seats] = self.guess[:2].copy(), self.guess[2:].reshape(-1, 2)
        crowd.keep(self.block, self._elsewhere, self._likelihoods.by_appearance)


def _share_of_true_votes(block: Block) -> float:
    votes = np.bincount(block.says, block.whole_amounts(), 2)
    return float((votes[1] + 1) / (votes.sum() + 2))
