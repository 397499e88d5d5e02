"""Draws worlds from a circuit's posterior, by annealed importance sampling (Neal 2001) and then plain sweeps.

Conflicting evidence can have several explanations that no chain moves between. So the chains start from the
prior and the evidence is let in slowly. What each chain gains on the way says how many copies of it go on.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from oxibelief.arrays.types import Floats, Ids, Words, ids_where
from oxibelief.inference.rules.bits import DIGITS, FULL
from oxibelief.inference.rules.circuit import Circuit, close, draw_coins
from oxibelief.inference.rules.metropolis import WORDS, Target, blocks_of, sweep
from oxibelief.inference.rules.odds import VERDICT, chance_odds

_SHORTEST_ANNEALING, _LONGEST_ANNEALING, _ANNEALING_WORK = 16, 256, 600_000
_SETTLING = 16  # sweeps for copies to part ways
_DECISIVE = 16.0  # more weight than this is let in all at once, at the end
_FEWEST_ANCESTORS = 64
_BOLDNESS = 0.4  # how far a proposal for one coin goes from its prior towards a half


def draw(
    circuit: Circuit, prior: Floats, seeds: Words, evidence: Floats, kept: Ids, words: int
) -> Words | None:
    """So many words of worlds for each of the `kept` rows; None if some chain never meets hard evidence.

    `prior` has the log-odds of each coin, and `evidence` those that weigh each row.
    """
    blocks, chance = blocks_of(circuit), expit(prior)
    proposal = chance + (0.5 - chance) * (chance % 1 > 0) * _BOLDNESS / blocks.size
    correction = np.zeros(len(evidence))
    correction[1 : 1 + circuit.coins] = (prior - chance_odds(proposal)) * (chance % 1 > 0)

    def advance(number: int, weight: Floats) -> None:
        first = (_LONGEST_ANNEALING + 1 + number) * WORDS
        sweep(circuit, Target(proposal, seeds, correction + weight), blocks, first, holds)

    holds = np.empty((len(circuit.end), WORDS), np.uint64)
    draw_coins(chance, seeds, 0, np.empty((DIGITS, WORDS), np.uint64), holds)
    close(circuit, circuit.gates, holds)

    steps = min(max(_ANNEALING_WORK // blocks.work, _SHORTEST_ANNEALING), _LONGEST_ANNEALING)
    weighed, mild, gained = (
        ids_where(evidence != 0),
        evidence.clip(-_DECISIVE, _DECISIVE),
        np.zeros(64 * WORDS),
    )
    for step in range(1, steps + 1):
        gained += mild[weighed] / steps @ _unpacked(holds[weighed])
        advance(step - steps - 1, mild * step / steps)
    holds[:] = np.packbits(_unpacked(holds).take(_ancestors(gained), axis=1), axis=1).view(np.uint64)

    worlds = np.empty((len(kept), words // WORDS, WORDS), np.uint64)
    for number in range(_SETTLING + words // WORDS):
        advance(number, evidence)
        worlds[:, max(number - _SETTLING, 0)] = holds[kept]
    is_hard = np.abs(evidence) > VERDICT / 2
    unmet = holds[is_hard] ^ (FULL * (evidence[is_hard, None] > 0))
    return None if unmet.any() else worlds.reshape(len(kept), words)


def _unpacked(holds: Words) -> NDArray[np.uint8]:
    return np.unpackbits(holds.view(np.uint8), axis=1)


def _ancestors(gained: Floats) -> Ids:
    """Systematic resampling. A large circuit's gains differ so much that they must be flattened first."""
    share = softmax(gained)
    while share @ share > 1 / _FEWEST_ANCESTORS:
        share = softmax(gained := gained * 0.95)
    return np.searchsorted(share.cumsum(), (np.arange(len(share)) + 0.5) / len(share)).astype(np.int32)
