"""The network of tangles: which there are, and expectation propagation among them through shared coins."""

from functools import partial

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.chances import Chances
from oxibelief.inference.rules.diagram import MOST_STEPS
from oxibelief.inference.rules.graph import KINDS, LEAK, OWN, TRUTH, Graph, Structure
from oxibelief.inference.rules.leaks import Leaks
from oxibelief.inference.rules.lineage import MOST_MEMBERS, Lineages
from oxibelief.inference.rules.lists import Lists
from oxibelief.inference.rules.messages import Tangles, pass_messages, read_beliefs
from oxibelief.inference.rules.posterior import NO_HOME
from oxibelief.inference.rules.tangle import NODE, Groups, compile_tangles
from oxibelief.inference.rules.workspace import workspace

# A group that is too large is cut at coins with more sharers than this, then at those with more than that.
_HUBS = (MOST_MEMBERS, 8, 3, 1)
WORTH_TELLING = 0.008  # a change in a coin's log-odds
_DECIDED = 12.0  # log-odds beyond which no change matters


class Network:
    """A tangle goes by the id of its first member."""

    def __init__(self) -> None:
        self.lineages = Lineages()
        self.leaks = Leaks()
        self.nodes = Lists(np.zeros(0, NODE))
        self.received: Floats = np.zeros(0)
        self.home: Ids = np.zeros(0, np.int32)  # see `Posterior`
        self._told = np.zeros(0, np.float32)  # each variable's log-odds when its tangles last heard of it

    def grow(self, size: int) -> None:
        self.lineages.grow(size)
        self.nodes.grow(size)
        self.received, self._told = grown(self.received, KINDS * size), grown(self._told, KINDS * size)
        self.home = grown(self.home, size, NO_HOME)

    def rebuild(self, structure: Structure, seed: Words, stale: Ids, steps: int) -> tuple[Ids, Ids]:
        """Remake the tangles around statements whose cones changed. Returns them and the variables met."""
        graph = structure.graph
        observed = stale[structure.is_observed(stale)]
        stale = stale[self.lineages.sharers[stale] > 0]
        if not len(stale) and not len(observed):
            return NO_IDS, NO_IDS
        neighbours = self.lineages.retrace(graph, workspace(graph).cone, stale, observed)
        freed = [self._dissolve(distinct(stale, neighbours))]
        pending = distinct(observed, freed[0][freed[0] % KINDS == TRUTH] // KINDS)
        pending = pending[structure.is_observed(pending)]
        made = []
        for hub in _HUBS:
            if len(pending):
                members, sizes, too_many = self.lineages.groups(pending, hub, seed)
                freed.append(self._dissolve(members))
                tangles, too_intricate = self._compile(graph, members, sizes, steps)
                made.append(tangles)
                pending = np.concatenate([too_many, too_intricate])
        tangles = np.concatenate([NO_IDS, *made])
        old, new = distinct(*freed), self.variables(tangles)
        gone, thinned = (ids[ids % KINDS == LEAK] // KINDS for ids in (old, new))
        if len(gone) or len(thinned):
            self.leaks.replace(gone, thinned, self.received)
        variables = distinct(old, new)
        self._house(structure, seed, tangles, variables)
        return tangles, variables

    def holding(self, statements: Ids) -> Ids:
        """The tangles that rest on these statements' coins."""
        return distinct(self.home[self.lineages.resting_on(statements)])

    def variables(self, tangles: Ids) -> Ids:
        return distinct(self.layers(tangles)[0])

    def beliefs(self, graph: Graph, chances: Chances, variables: Ids) -> Floats:
        beliefs = np.empty(len(variables))
        read_beliefs(graph, chances, self.received, variables, beliefs)
        return beliefs

    def solve(self, graph: Graph, chances: Chances, seed: Words, tangles: Ids) -> float:
        """Pass once over tangles in the order given. Returns the largest step in a probability."""
        if not len(tangles):
            return 0.0
        if len(self.leaks.thinned):
            self.leaks.calibrate(
                graph, self.nodes, seed, tangles, partial(self.beliefs, graph, chances), self.received
            )
        space, state = workspace(graph), Tangles(self.nodes.span, self.nodes.rows, self.received)
        return pass_messages(graph, chances, state, tangles, space.numbers, space.diagrams.stack.ravel())

    def news(self, graph: Graph, chances: Chances, variables: Ids) -> Ids:
        """The tangles with one of these coins that has moved enough to matter since they last heard."""
        coins = variables[variables % KINDS != TRUTH]
        beliefs = self.beliefs(graph, chances, coins).clip(-_DECIDED, _DECIDED)
        moved = np.abs(beliefs - self._told[coins]) > WORTH_TELLING
        self._told[coins[moved]] = beliefs[moved]
        return self.holding(distinct(coins[moved] // KINDS))

    def unfinished(self, tangles: Ids) -> Ids:
        """Those whose last step was damped."""
        return tangles[ids_where(np.isinf(self.nodes.rows["cavity"][self.nodes.span[tangles, 0]]))]

    def layers(self, tangles: Ids) -> tuple[Ids, Ids, Ids]:
        """For each layer of these tangles: its variable, its tangle, and its first node."""
        rows = self.nodes.positions(tangles)
        variable, owner = self.nodes.rows["variable"][rows], tangles.repeat(self.nodes.lengths(tangles))
        is_first = np.ones(len(rows), np.bool_)
        is_first[1:] = (variable[1:] != variable[:-1]) | (owner[1:] != owner[:-1])
        return variable[is_first], owner[is_first], rows[is_first]

    def _dissolve(self, statements: Ids) -> Ids:
        """Take back the messages of these statements' home tangles. Returns their variables."""
        tangles = distinct(self.home[statements])
        tangles = tangles[tangles != NO_HOME]
        if not len(tangles):
            return NO_IDS
        variables, owner, first = self.layers(tangles)
        np.subtract.at(self.received, variables, self.nodes.rows["message"][first])
        self.home[variables[self.home[variables // KINDS] == owner] // KINDS] = NO_HOME
        self.nodes.clear(tangles)
        return variables

    def _compile(self, graph: Graph, members: Ids, sizes: Ids, steps: int) -> tuple[Ids, Ids]:
        """Returns the tangles made, and the members of the groups that were too intricate."""
        groups = Groups(members, sizes.cumsum(dtype=np.int32), np.zeros(len(sizes), np.int32), steps)
        tangles, start = members[groups.ends - sizes], 0
        space, out = workspace(graph), np.empty(MOST_STEPS + MOST_STEPS // 2, NODE)
        while start < len(sizes):
            stop = compile_tangles(graph, self.lineages.links, space, groups, start, out)
            lengths = groups.lengths[start:stop]
            self.nodes.put(tangles[start:stop], lengths, out[: lengths.sum()])
            start = stop
        fits = (groups.lengths > 0).repeat(sizes)
        self.home[members[fits]] = tangles.repeat(sizes)[fits]
        return tangles[groups.lengths > 0], members[~fits]

    def _house(self, structure: Structure, seed: Words, made: Ids, variables: Ids) -> None:
        """Note where each member is drawn, and each coin but a hub's: in the largest tangle that has it."""
        coins = variables[variables % KINDS == OWN] // KINDS
        coins = coins[~structure.is_observed(coins)]
        self.home[coins] = NO_HOME
        coins = coins[self.lineages.sharers[coins] <= MOST_MEMBERS]
        found, owner, _ = self.layers(distinct(made, self.holding(coins)))
        order = ids_where((found % KINDS == TRUTH) | np.isin(found, KINDS * coins + OWN))
        order = order[np.lexsort((seed[owner[order]], -self.nodes.lengths(owner[order]), found[order]))]
        best = order[np.diff(found[order], prepend=-1) != 0]
        self.home[found[best] // KINDS] = owner[best]
