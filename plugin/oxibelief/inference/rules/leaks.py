"""What a thinned tangle has left out: one more coin, which makes its statement hold.

Let all coins be independent, at their current posteriors. If the statement then holds in a share F of
sampled worlds, and with probability K by the proofs that were kept, its leak has the chance (F - K)/(1 - K).
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from oxibelief.arrays.kernel import kernel
from oxibelief.arrays.types import NO_IDS, Floats, Ids, Words
from oxibelief.inference.rules.cone import ALL, whole_cone
from oxibelief.inference.rules.graph import EXCEPTION, KINDS, LEAK, OWN, TRUTH, Graph
from oxibelief.inference.rules.lists import Lists
from oxibelief.inference.rules.odds import chance_odds
from oxibelief.inference.rules.tangle import Nodes
from oxibelief.inference.rules.workspace import workspace
from oxibelief.inference.rules.worlds import sample_coins

_WORLDS = 1 << 14
_NOISE = 1e-3  # a smaller change in F - K is ignored, or messages would never be still
_MOST = 0.999


class Leaks:
    """A leak's prior log-odds are added to the messages that its variable has received."""

    def __init__(self) -> None:
        self.thinned = NO_IDS  # sorted; each is alone in its tangle
        self._chance: Floats = np.zeros(0)

    def replace(self, gone: Ids, made: Ids, received: Floats) -> None:
        stays = ~np.isin(self.thinned, gone)
        received[KINDS * gone + LEAK] = 0
        received[KINDS * made + LEAK] = chance_odds(np.zeros(1))
        thinned, chance = (
            np.append(self.thinned[stays], made),
            np.append(self._chance[stays], np.zeros(len(made))),
        )
        order = thinned.argsort()
        self.thinned, self._chance = thinned[order], chance[order]

    def calibrate(
        self,
        graph: Graph,
        nodes: Lists,
        seed: Words,
        tangles: Ids,
        beliefs: Callable[[Ids], Floats],
        received: Floats,
    ) -> None:
        """Bring up to date the leaks of those among these tangles that are thinned."""
        chosen = np.isin(self.thinned, tangles)
        if not chosen.any():
            return
        thinned, before, cone = self.thinned[chosen], self._chance[chosen], workspace(graph).cone
        statements = whole_cone(graph, cone, thinned, True, ALL)
        own, exception = (
            expit(beliefs(KINDS * statements + kind)) * graph.tosses[statements, kind]
            for kind in (OWN, EXCEPTION)
        )
        full = sample_coins(cone, own, exception, seed[statements], thinned, _WORLDS)

        rows = nodes.rows[nodes.positions(thinned)]
        variables = np.ascontiguousarray(rows["variable"])
        kind = variables % KINDS
        rows["chance"] = np.select([kind == TRUTH, kind == LEAK], [1, 0], expit(beliefs(variables)))
        kept = np.empty(len(thinned))
        _reach_end(rows, nodes.lengths(thinned), workspace(graph).numbers[0], kept)

        missing = np.maximum(full - kept, 0)
        after = np.minimum(missing / np.maximum(1 - kept, _NOISE), _MOST)
        after = np.where(np.abs(after - before) * (1 - kept) > _NOISE, after, before)
        received[KINDS * thinned + LEAK] += chance_odds(after) - chance_odds(before)
        self._chance[chosen] = after


@kernel
def _reach_end(rows: Nodes, lengths: Ids, below: Floats, chances: Floats) -> None:
    """For tangles laid end to end, the probability that a walk by the nodes' chances avoids the dead end."""
    first = 0
    for tangle in range(len(lengths)):
        below[lengths[tangle]], below[lengths[tangle] + 1] = 1.0, 0.0
        for at in range(lengths[tangle] - 1, -1, -1):
            node = rows[first + at]
            below[at] = node["chance"] * below[node["high"]] + (1 - node["chance"]) * below[node["low"]]
        chances[tangle] = below[0]
        first += lengths[tangle]
