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
from oxibelief.inference.voters.appearance import CELLS, POINTS, Likelihoods
from oxibelief.inference.voters.ballots import Ballots, Block
from oxibelief.inference.voters.panel import Hearing, Panel

_CENTRE_DRIFT = 3e-4
_MOST_RECENTRINGS = 30
_SHARE_STEPS = 64
_IMAGINARY_VOTES = 4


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
        self.counts: Floats = np.empty((0, 3, 2, CELLS))
        # What each statement last added to the counts, kept in its slot.
        self._slot: Ids = NO_IDS
        self._slots_used = 1  # slot 0 adds nothing
        self._posterior = np.zeros((1, self.layers, CELLS), np.float32)
        self._company: Codes = np.zeros(1, np.int8)
        self._next_vote: Floats = np.zeros((1, 2))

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

    def keep(self, block: Block, counts: Floats, result: Likelihoods) -> None:
        """Add a block to `counts`, in a form that can later be taken away without trace."""
        new = block.statements[self._slot[block.statements] == 0]
        self._slot[new] = np.arange(self._slots_used, self._slots_used + len(new))
        self._slots_used += len(new)
        self._posterior = grown(self._posterior, self._slots_used)
        self._company = grown(self._company, self._slots_used)
        self._next_vote = grown(self._next_vote, self._slots_used)
        slots, posterior = self._slot[block.statements], result.by_appearance
        posterior[:] = self._posterior[slots] = posterior.astype(np.float32)
        self._company[slots] = block.company
        appearance.count_votes(block, posterior, counts)
        self.counts[block.seats] = counts

        self.weigh(block, self.traits[block.seats], result)
        with_true_vote = np.einsum(
            "sp,tp->st", result.by_appearance[:, 0, :POINTS], self._typical_true_votes()
        )
        self._next_vote[slots] = with_true_vote / result.by_truth[:, ::-1]

    def step(self, voters: Floats, counts: Floats, centre: Floats) -> Floats:
        return traits.step(voters, traits.lessons(counts)[..., :POINTS], self.grid, centre, self.community)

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
            self.traits[seats] += self.step(self.traits[seats], self._counts_of(seats), centre)
            self.note_moves(seats)
        return None

    def reliabilities(self, seats: Ids) -> Floats:
        """The expected right and wrong votes, and a few imaginary ones at the community's rates."""
        counts = np.maximum(traits.lessons(self._counts_of(seats))[..., POINTS:], 0)
        counted = np.stack([counts[:, ::-1, 1], counts[:, :, 0]], axis=1)
        if_true, if_false = self._typical_true_votes().sum(axis=1)
        prior = _IMAGINARY_VOTES * np.array([[if_true, 1 - if_true], [1 - if_false, if_false]])
        rate = expit(self.base_odds)
        overall = counted.sum(axis=1, keepdims=True) + rate * prior[0] + (1 - rate) * prior[1]
        return np.concatenate([overall, counted + prior], axis=1)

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

    def next_vote(self, ids: Ids) -> Floats:
        self._slot = grown(self._slot, int(ids.max(initial=0)) + 1)
        self._next_vote[0] = self._typical_true_votes().sum(axis=1)
        return self._next_vote.take(self._slot[ids], axis=0)

    def _typical_true_votes(self) -> Floats:
        """The chance of each appearance and a true vote on it, for a true statement and for a false one."""
        return np.asarray(self.priors()[::-1] * expit(traits.log_odds(self.centre[None], self.grid)))

    def _counts_of(self, seats: Ids) -> Floats:
        return np.asarray(self.counts[seats] + self.counts[0])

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
        votes = np.bincount(block.voter, minlength=len(block.seats)) + np.abs(elsewhere[..., POINTS:]).sum(
            axis=(1, 2, 3)
        )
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
        voters += damping * crowd.step(voters, counts[first:] + first * counts[0], centre)
        if self._afresh:
            terms = traits.centre_terms(voters, centre, crowd.community)
            centre[:] = traits.centre_from(terms.sum(axis=0), crowd.community)

    def close(self) -> None:
        crowd = self._crowd
        crowd.centre, crowd.traits[self.block.seats] = self.guess[:2].copy(), self.guess[2:].reshape(-1, 2)
        crowd.keep(self.block, self._elsewhere, self._likelihoods)


def _share_of_true_votes(block: Block) -> float:
    votes = np.bincount(block.says, block.whole_amounts(), 2)
    return float((votes[1] + 1) / (votes.sum() + 2))
