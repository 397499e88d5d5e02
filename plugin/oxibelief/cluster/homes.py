"""Which partition solves each statement: if evidence ties it to others, the one that solves them too.

Solved in their subjects' partitions, the n statements of a tied group would each need a copy of the rest.
So each variable beneath a factor draws a random label, and the least spreads: both ways among what is tied,
and upwards to its consequences. The least of many is small, so a statement follows the largest of its groups.
This only saves copies. Any choice would give the same confidences.
"""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct, ids_where
from oxibelief.grounding.hidden import mixed

_NO_LABEL = np.iinfo(np.int32).max
_NOBODY = -1
# So that a hub does not draw the graph into one partition, a label takes at most this share of an even load.
_MOST_SHARE, ALWAYS_FOLLOW = 1 / 8, 32


class Nodes(NamedTuple):
    """As in `Links`."""

    keys: Table
    edges: Table
    owner: Ids
    is_certain: Flags
    is_marked: Flags
    has_variable: Flags


class Homes:
    def __init__(self, nodes: Nodes, number: int, partitions: int) -> None:
        self._nodes, self._number, self._partitions = nodes, number, partitions
        self._label = np.full(len(nodes.owner), _NO_LABEL, np.int32)
        # What is known of a premise elsewhere comes from its owner, since it may be certain.
        self._offered = self._label.copy()
        self._subscribers = Table(width=2)  # rows of a node and a partition that has it as a premise

    def begin(self) -> Ids:
        """Returns rows of a receiver and a message: a key, a label, and who subscribes to it."""
        nodes, is_own = self._nodes, self._nodes.owner == self._number
        variables = ids_where(is_own & nodes.has_variable & nodes.is_marked)
        self._label[variables] = nodes.keys.rows[variables, 0] & _NO_LABEL - 1
        self._spread(variables)
        foreign = ids_where(~is_own)
        return self._messages(nodes.owner[foreign], foreign, self._offered[foreign], self._number)

    def take_in(self, messages: Ids) -> Ids:
        nodes, (label, sender) = self._nodes.keys.find(messages[:, :2]), messages[:, 2:].T
        known = len(self._subscribers)
        new = self._subscribers.append(np.column_stack([nodes, sender])[sender != _NOBODY])
        relabelled, offered = self._spread(self._lower(self._label, nodes, label))
        told = self._subscribers.match((0,), relabelled)[1]
        told, receivers = self._subscribers.rows[np.append(told[told < known], new)].T
        has_label = self._label[told] != _NO_LABEL
        return np.concatenate(
            [
                self._messages(receivers, told, self._label[told], _NOBODY)[has_label],
                self._messages(self._nodes.owner[offered], offered, self._offered[offered], _NOBODY),
            ]
        )

    def chosen(self) -> Ids:
        """For each of its own nodes."""
        label, is_own = self._label, self._nodes.owner == self._number
        ids, homes = ids_where(is_own & (label != _NO_LABEL)), np.full(len(label), self._number, np.int32)
        group = Table(width=1).intern(label[ids])
        most = max(_MOST_SHARE * is_own.sum() / self._partitions, ALWAYS_FOLLOW)
        ids = ids[np.bincount(group)[group] <= most]
        homes[ids] = mixed(label[ids].astype(np.uint64)) % self._partitions
        return homes

    def _spread(self, changed: Ids) -> tuple[Ids, Ids]:
        """Returns the nodes whose labels fell, and the premises elsewhere that are offered lower ones."""
        nodes, label, relabelled, offered = self._nodes, self._label, [changed], [NO_IDS]
        while len(changed):
            users, premises = nodes.edges.rows[nodes.edges.match((1,), changed)[1]].T
            risen = self._lower(label, users, label[premises])
            users, premises = nodes.edges.rows[
                nodes.edges.match((0,), changed[nodes.is_marked[changed]])[1]
            ].T
            is_own = nodes.owner[premises] == self._number
            offered.append(self._lower(self._offered, premises[~is_own], label[users[~is_own]]))
            changed = distinct(risen, self._lower(label, premises[is_own], label[users[is_own]]))
            relabelled.append(changed)
        ids = distinct(*offered)
        return distinct(*relabelled), ids[self._offered[ids] < label[ids]]

    def _lower(self, labels: Ids, nodes: Ids, to: Ids) -> Ids:
        falls = (to < labels[nodes]) & ~self._nodes.is_certain[nodes]
        np.minimum.at(labels, nodes[falls], to[falls])
        return distinct(nodes[falls])

    def _messages(self, receivers: Ids, nodes: Ids, labels: Ids, sender: int) -> Ids:
        return np.column_stack([receivers, self._nodes.keys.rows[nodes], labels, np.full_like(nodes, sender)])
