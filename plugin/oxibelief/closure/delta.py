"""The statements that a round of the rules starts from."""

import numpy as np

from oxibelief.arrays.types import Ids, ids_where, ranges
from oxibelief.closure.facts import Lexicon
from oxibelief.vocabulary import TYPE

PREDICATE, OBJECT = 1, 2


class Delta:
    """They are grouped by property, and types by class. Axioms are about those, so a rule can pass over all
    the groups that no axiom of its own mentions."""

    def __init__(self, ids: Ids, rows: Ids, lexicon: Lexicon) -> None:
        predicates, terms = rows[:, PREDICATE][ids], len(lexicon.kind)
        is_type = predicates == lexicon.ids.get(TYPE, -1)
        topics = np.where(is_type, terms + rows[:, OBJECT][ids], predicates).astype(np.int64)
        packed = np.sort(topics << 32 | ids)
        self._ids, self._starts = packed.astype(np.int32), ids_where(np.diff(packed >> 32, prepend=-1) != 0)
        self._lengths = np.diff(self._starts, append=np.int32(len(ids)))
        self.examples = rows.take(self._ids[self._starts], axis=0)  # a triple of each group

    def members(self, groups: Ids) -> Ids:
        if len(groups) == 1:
            return self._ids[self._starts[groups[0]] :][: self._lengths[groups[0]]]
        return self._ids[ranges(self._starts[groups], self._lengths[groups])]
