"""What each partition must see of the others, so that the core gives it one store's confidences.

A confidence depends on the statement's proofs, and on all evidence that bears on a variable in them. Such
evidence sits on *factors*: judged statements that have derivations, and clashes with a constraint. So a halo
is closed under two moves: down from a statement to its premises, and up from a variable to the factors above
it. Certain statements have no variable, which is why axioms do not join everything into one. Nor does a
search go up from a hub, about which partitions exchange messages instead.

The search runs on keys, in rounds. First the factors mark what lies beneath them. Then each statement is
given a home, and each halo grows. A partition has a halo for the statements whose home it is, one for those
of them with votes, and one for its own that sources speak to. The one for learning strengths has the axioms
and the clashes, with their proofs and nothing else.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table, TooManyMatchesError
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct, ids_where
from oxibelief.cluster.homes import Homes, Nodes
from oxibelief.cluster.hubs import Cut, Loads
from oxibelief.cluster.parcels import pack
from oxibelief.cluster.partition import Partition
from oxibelief.cluster.strengths import GivenStrengths
from oxibelief.cluster.tasks import EVERYONE, Result, by_receiver, frozen, opened, thawed
from oxibelief.grounding.constraints import NO_CLASH
from oxibelief.grounding.hidden import mixed
from oxibelief.inference.priors import has_exact_prior
from oxibelief.inference.program import Origin

# A message is a statement's key, a move, and a halo; or the partition that sends a MARK; or so many USES.
MARK, USES, DOWN, UP = range(4)
# Of n partitions, p has the halo n × kind + p of each kind.
KINDS = WHOLE, FOR_LEARNING, FOR_SOURCES, FOR_STRENGTHS = range(4)
_MOVES_EACH = 8  # for each statement that a halo may have, in one partition and round


class Seeds(NamedTuple):
    claimed: Sequence[str]  # the properties that sources use
    is_central: bool  # sources are compared in the first partition
    has_rivals: bool  # so that it matters which values owl:sameAs joins
    learns: bool
    learns_strengths: bool
    blames: bool  # a derived statement may be in a clash
    most: int  # statements in a halo
    has_hubs: bool = False


class Searched(NamedTuple):
    sizes: Ids  # what it has added to the halos of other partitions, and last to those of all
    is_overrun: bool = False


class Links:
    """Its nodes are the partition's statements, their premises elsewhere, and then its clashes."""

    def __init__(self, model: Partition, has_strengths: bool, busy: int) -> None:
        closure, summary, size = model.closure, model.evidence.summary, len(model.statements)
        self.number, self.partitions, self.statements = model.number, model.partitions, size
        self._keys = Table(width=2)
        self._keys.append(model.keys().view(np.int32).reshape(-1, 2))
        owners, is_judged, derived = model.owners(), model.has_feedback(), closure.derivations
        origin, given = summary.origins(model.everything, closure.facts.holds)
        is_trusted = (origin == Origin.SCHEMA) & (model.configuration.settings.model == "calibrated")
        is_certain = (is_trusted | has_exact_prior(origin) & (given == 1)) & ~is_judged
        self.is_confirmed = is_trusted & (summary.verdict > 0)  # certain too, though its feedback counts
        is_certain |= self.is_confirmed
        has_variable = (summary.asserted | is_judged) & ~is_certain
        is_derived = np.bincount(derived.conclusion, minlength=size) > 0
        self.has_votes = summary.voted_on(model.everything)
        self.is_schema = model.forms().is_schema(model.everything)
        self.predicate = model.statements.rows[:, 1].copy()
        self.is_asserted, self.holds = summary.asserted.copy(), closure.facts.holds.copy()
        self.properties = {model.terms.text(term): term for term in distinct(self.predicate).tolist()}

        self._ties, rules = Table(width=2), closure.rules
        if has_strengths or any(rule.strength is not None for rule in rules):
            may_fail = ~np.array([rule.rewords for rule in rules])[derived.rule]
            has_variable[derived.conclusion[may_fail]] = True
            # The conclusions of one binding share a variable, and are reached through a premise.
            names = [rule.name for rule in rules]
            is_tied = np.array([rule.strength is not None and names.count(rule.name) > 1 for rule in rules])
            tied = ids_where(is_tied[derived.rule])
            self._ties.intern(np.column_stack([derived.conclusion[tied], derived.last_premises(tied)]))

        self.clash = np.full(len(closure.matches), NO_CLASH, np.int32)  # each match's node
        if len(closure.matches):
            model.ground(GivenStrengths(model))
            atom = model.grounding.grounder.clashes.atom
            self.clash[atom != NO_CLASH] = size + np.unique(atom[atom != NO_CLASH], return_inverse=True)[1]
        clashes = int(self.clash.max(initial=size - 1)) + 1 - size

        self._edges = Table(width=2)  # from a node to a premise
        for table, node in (derived, derived.conclusion), (closure.matches, self.clash):
            premises, row = table.premises.rows.T
            self._edges.append(np.column_stack([node[row], premises])[node[row] != NO_CLASH])
        self.owner = np.append(owners, np.full(clashes, self.number, np.int32))
        self._is_certain = np.append(is_certain, np.zeros(clashes, np.bool_))
        self._has_variable = np.append(has_variable & ~is_certain, np.zeros(clashes, np.bool_))
        self._is_factor = np.append(is_judged & is_derived & ~is_certain, np.ones(clashes, np.bool_))
        self._is_marked = np.zeros(len(self.owner), np.bool_)
        self._watchers = Table(width=2)  # rows of a node and a partition that has a marked one above it
        self._moves = Table(width=3)  # rows of a node, a move and a halo
        self._nodes = Nodes(
            self._keys, self._edges, self.owner, self._is_certain, self._is_marked, self._has_variable
        )
        self.loads = Loads(self._nodes, self.number, self.partitions, busy)

    def mark(self, messages: Ids | None) -> Ids:
        """Returns rows of a receiver and a message."""
        nodes, used, uses = ids_where(self._is_factor), [NO_IDS], NO_IDS
        if messages is not None:
            nodes, is_mark = self._keys.find(messages[:, :2]), messages[:, 2] == MARK
            nodes, used, uses = nodes[is_mark], [nodes[~is_mark]], messages[~is_mark, 3]
            self._watchers.append(np.column_stack([nodes, messages[is_mark, 3]]))
        foreign = [NO_IDS]
        while len(nodes := distinct(nodes[~self._is_marked[nodes]])):
            self._is_marked[nodes] = True
            foreign.append(nodes[self.owner[nodes] != self.number])
            nodes = self._edges.rows[self._edges.match((0,), nodes[~self._is_certain[nodes]])[1], 1]
            used.append(nodes)
        nodes, premises = np.concatenate(foreign), np.concatenate(used)
        told, uses = self.loads.add(premises, np.pad(uses, (0, len(premises) - len(uses)), constant_values=1))
        return np.concatenate(
            [
                self._messages(self.owner[nodes], nodes, MARK, np.full(len(nodes), self.number)),
                self._messages(self.owner[told], told, USES, uses),
            ]
        )

    def nodes(self) -> Nodes:
        """To a halo, a hub is as good as certain."""
        is_hub = self.loads.is_hub
        return self._nodes._replace(
            is_certain=self._is_certain | is_hub, has_variable=self._has_variable & ~is_hub
        )

    def seed(self, seeds: Seeds, homes: Ids) -> Ids:
        """The first moves."""
        self.home = homes
        is_clash = np.arange(len(self.owner)) >= self.statements
        is_own = self.owner[: self.statements] == self.number
        claimed = [self.properties[text] for text in seeds.claimed if text in self.properties]
        is_link = (self.predicate == self.properties.get(v.SAME_AS, -1)) & self.holds
        count, compared = self.partitions, is_own & self.is_asserted & np.isin(self.predicate, claimed)
        teaches = self._is_factor & seeds.has_hubs
        teaches[: self.statements] |= is_own & self.has_votes & (seeds.learns or seeds.has_hubs)
        starts: tuple[tuple[Flags, int, Ids | int], ...] = (
            (is_own, DOWN, homes[ids_where(is_own)]),
            (teaches, DOWN, count * FOR_LEARNING + homes[ids_where(teaches)]),
            (compared, UP, count * FOR_SOURCES + (0 if seeds.is_central else self.number)),
            (is_own & self.is_schema & seeds.learns_strengths, DOWN, count * FOR_STRENGTHS),
            (is_clash & seeds.blames, DOWN, count * FOR_STRENGTHS),
            (is_own & self.is_confirmed, DOWN, EVERYONE),
            (self.loads.is_hub & self._has_variable, DOWN, EVERYONE),
            (is_own & is_link & (seeds.has_rivals or len(seeds.claimed) > 0), DOWN, EVERYONE),
        )
        return np.concatenate([_rows(ids_where(chosen), move, halo) for chosen, move, halo in starts])

    def moves(self, messages: Ids) -> Ids:
        return np.column_stack([self._keys.find(messages[:, :2]), messages[:, 2:]])

    def grow(self, moves: Ids, most: int) -> Ids:
        """Make these moves, and all that follow here. Returns rows of a receiver and a message."""
        sent, done = [np.empty((0, 5), np.int32)], len(self._moves)
        self._moves.intern(moves)
        while done < len(self._moves):
            (node, move, halo), done = self._moves.rows[done:].T, len(self._moves)
            is_own, goes_up, goes_down = self.owner[node] == self.number, move == UP, move == DOWN
            asked = goes_down & ~is_own
            sent.append(self._messages(self.owner[node[asked]], node[asked], DOWN, halo[asked]))
            watched, watcher, of = self._follow(self._watchers, 0, node[goes_up], halo[goes_up], most)
            sent.append(self._messages(watcher, watched, UP, of))
            may_tie = goes_down & (halo != self.partitions * FOR_STRENGTHS)
            _, tied, of = self._follow(self._ties, 0, node[may_tie], halo[may_tie], most)
            sent.append(self._messages(self.owner[tied], tied, UP, of))

            _, premise, below = self._follow(self._edges, 0, node[goes_down], halo[goes_down], most)
            _, user, above = self._follow(self._edges, 1, node[goes_up], halo[goes_up], most)
            is_open = self._is_marked[user] & ~self._is_certain[user]
            turns = goes_down & self._has_variable[node] & self._is_marked[node] & is_own
            turns &= (halo != self.partitions * FOR_STRENGTHS) & ~self.loads.is_hub[node]
            found = [
                _rows(premise, DOWN, below),
                _rows(user[is_open], UP, above[is_open]),
                _rows(node[turns], UP, halo[turns]),
                _rows(node[goes_up & is_own], DOWN, halo[goes_up & is_own]),
            ]
            self._moves.intern(np.concatenate(found))
        return np.concatenate(sent)

    def members(self) -> tuple[Ids, Ids]:
        """Its own nodes that are in some halo, and that halo. What all get is listed only for all."""
        node, move, halo = self._moves.rows.T
        is_member = (move == DOWN) & (self.owner[node] == self.number)
        is_common = np.zeros(len(self.owner), np.bool_)
        is_common[node[is_member & (halo == EVERYONE)]] = True
        is_member &= (halo == EVERYONE) | ~is_common[node]
        return node[is_member], halo[is_member]

    def copies(self) -> Ids:
        """How many it adds to each halo, and last to those of all, besides what belongs there."""
        (nodes, halo), halos = self.members(), len(KINDS) * self.partitions
        kind, receiver = np.divmod(halo, self.partitions)
        belongs = receiver == np.where(kind <= FOR_LEARNING, self.home[nodes], self.number)
        return np.bincount(halo[~belongs | (halo == EVERYONE)] % (halos + 1), minlength=halos + 1).astype(
            np.int32
        )

    def receivers(self, kind: int, among: range) -> tuple[Ids, Ids]:
        """The members of one kind of halo, each with one of these receivers, or with all."""
        nodes, halo = self.members()
        to_all, chosen = nodes[halo == EVERYONE], halo // self.partitions == kind
        nodes, halo = nodes[chosen], halo[chosen] % self.partitions
        if kind == FOR_LEARNING:
            # What evidence ties together is all in the same halos. One of those is enough to learn from it.
            is_tied = self._has_variable[nodes] | self._is_factor[nodes]
            together, lowest = np.zeros(len(self.owner), np.uint64), np.full(len(self.owner), ~np.uint64(0))
            np.add.at(together, nodes, mixed(halo.astype(np.uint64)))
            np.minimum.at(lowest, nodes, lot := mixed(together[nodes], halo.astype(np.uint64)))
            pairs = Table(width=2)
            pairs.intern(
                np.column_stack([nodes, among.start + halo % len(among)])[~is_tied | (lot == lowest[nodes])]
            )
            nodes, halo = pairs.rows.T
        counts_once = (to_all >= self.statements) & (kind == FOR_LEARNING)  # a clash cannot be a copy
        return np.append(nodes, to_all), np.append(halo, np.where(counts_once, 0, EVERYONE))

    def busiest(self) -> tuple[int, int]:
        """The statement here that draws most others into halos: how many, and its id."""
        nodes, premises = self._edges.rows.T
        rises = np.zeros(len(self.owner), np.bool_)
        rises[self._moves.rows[self._moves.rows[:, 1] == UP, 0]] = True
        ends = np.append(nodes, premises[rises[premises] & self._is_marked[nodes]])
        counts = np.bincount(ends[ends < self.statements], minlength=1)
        return int(counts.max()), int(counts.argmax())

    def _follow(self, table: Table, column: int, nodes: Ids, halos: Ids, most: int) -> tuple[Ids, Ids, Ids]:
        at, rows = table.match((column,), nodes, 2 * len(table) + _MOVES_EACH * most)
        return nodes[at], table.rows[:, 1 - column][rows], halos[at]

    def _messages(self, receivers: Ids, nodes: Ids, move: int, halos: Ids) -> Ids:
        columns = receivers, self._keys.rows[nodes], np.full(len(nodes), move), halos
        return np.column_stack(columns).astype(np.int32)


def begin_marking(options: tuple[bool, int], _number: int, settled: bytes) -> Result:
    links = Links(thawed(settled), *options)
    return _posted(links, links.mark(None), links.loads.cut())


def continue_marking(state: bytes, inbox: list[bytes]) -> Result:
    links: Links = thawed(state)
    return _posted(links, links.mark(np.concatenate(list(opened(inbox)))), links.loads.cut())


def begin_homing(_shared: None, _number: int, state: bytes) -> Result:
    links: Links = thawed(state)
    homes = Homes(links.nodes(), links.number, links.partitions)
    return _posted(homes, homes.begin(), None)


def continue_homing(state: bytes, inbox: list[bytes]) -> Result:
    homes: Homes = thawed(state)
    return _posted(homes, homes.take_in(np.concatenate(list(opened(inbox)))), None)


def begin_growing(seeds: Seeds, _number: int, state: bytes, homes: bytes) -> Result:
    links: Links = thawed(state)
    return _grown(links, links.seed(seeds, thawed(homes).chosen()), seeds.most)


def continue_growing(seeds: Seeds, state: bytes, inbox: list[bytes]) -> Result:
    links: Links = thawed(state)
    return _grown(links, links.moves(np.concatenate(list(opened(inbox)))), seeds.most)


def _grown(links: Links, moves: Ids, most: int) -> Result:
    try:
        messages = links.grow(moves, most)
    except TooManyMatchesError:
        sizes = np.zeros(len(KINDS) * links.partitions + 1, np.int32)
        return Result(frozen(links), {}, Searched(sizes, is_overrun=True))
    return _posted(links, messages, Searched(links.copies()))


def name_busiest(_shared: None, _number: int, settled: bytes, state: bytes) -> Result:
    count, statement = thawed(state).busiest()
    return Result(report=(count, thawed(settled).show(statement) if count else ""))


def post_halos(wanted: tuple[int, range], _number: int, settled: bytes, state: bytes) -> Result:
    model: Partition = thawed(settled)
    links: Links = thawed(state)
    nodes, receivers = links.receivers(*wanted)
    clashes, outbox = Table(width=1), {}
    clashes.append(links.clash[:, None])
    for receiver, at in by_receiver(receivers):
        ids = nodes[at][nodes[at] < links.statements]
        matches = clashes.match((0,), nodes[at][nodes[at] >= links.statements])[1]
        derivations = model.closure.derivations.concluding(ids)
        parcel = pack(model, described=ids, derivations=derivations, matches=matches)
        outbox[receiver] = frozen(
            parcel._replace(
                consensus=model.consensus.of(ids), homes=links.home[ids], is_for_all=receiver == EVERYONE
            )
        )
    return Result(outbox=outbox)


def _rows(nodes: Ids, move: int, halos: Ids | int) -> Ids:
    rows = np.empty((len(nodes), 3), np.int32)
    rows[:, 0], rows[:, 1], rows[:, 2] = nodes, move, halos
    return rows


def _posted(state: Links | Homes, messages: Ids, report: Searched | Cut | None) -> Result:
    outbox = {receiver: frozen(messages[at, 1:]) for receiver, at in by_receiver(messages[:, 0])}
    return Result(frozen(state), outbox, report)
