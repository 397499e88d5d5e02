"""Which rules apply: those of the setting `rules`, for the lists that the store has, and the user's own."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, ids_where
from oxibelief.closure import owl
from oxibelief.closure.facts import Kind, Lexicon
from oxibelief.closure.lists import Shape, item_rows
from oxibelief.closure.rules import Rule, constants
from oxibelief.rdf.texts import as_texts
from oxibelief.settings import Configuration
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.schema import may_change_lists
from oxibelief.store.evidence.user_quads import PREDICATE, UserQuads
from oxibelief.store.evidence.user_rules import may_change_rules, user_rules


class Revision(NamedTuple):
    """Each is None if it is as before."""

    rules: list[Rule] | None = None
    items: Ids | None = None


class Rulebook:
    def __init__(self) -> None:
        self._setting: str | None = None
        self._shapes: dict[str, set[Shape]] = {}
        self._users: list[Rule] = []
        self._ids: dict[str, int] = {}

    def lexicon(self, terms: Terms) -> Lexicon:
        return Lexicon(self._ids, terms.kind)

    def reread(
        self, edited: Ids, quads: UserQuads, terms: Terms, configuration: Configuration, cells: Ids
    ) -> Revision:
        """`cells` are those of the lists that belong to OWL constructs."""
        setting, items, before = (
            configuration.settings.rules,
            None,
            (self._setting, self._shapes, self._users),
        )
        is_new = setting != self._setting
        if is_new or may_change_lists(edited, quads, terms):
            items, self._shapes = _read_lists(quads, terms, cells if setting != "rdfs" else cells[:0])
        if is_new or may_change_rules(edited, quads, terms):
            self._users = user_rules(quads, terms, configuration)
        self._setting = setting
        if before == (setting, self._shapes, self._users):
            return Revision(items=items)
        rules = [*owl.built_in(setting, self._shapes), *self._users]
        texts = [v.SAME_AS, *constants(rules)]
        self._ids = dict(zip(texts, terms.add(as_texts(texts)).tolist(), strict=True))
        return Revision(rules, items)


def _read_lists(quads: UserQuads, terms: Terms, cells: Ids) -> tuple[Ids, dict[str, set[Shape]]]:
    """The rows of `closure.lists`, and the shapes of each ordered property's lists.

    A list that forks, loops or does not end is no list.
    """
    if not len(cells):
        return item_rows({}, set()), {}
    first, rest, nil = terms.ids(v.FIRST, v.REST, v.NIL).tolist()
    about = quads.rows[quads.living((0,), cells)]
    said = defaultdict(set)
    for cell, predicate, value, _ in about.tolist():
        said[cell, predicate].add(value)
    axioms = quads.rows[ids_where(quads.alive & terms.in_owl[quads.rows[:, PREDICATE]])]
    lists: dict[int, list[int]] = {}
    shapes: dict[str, set[Shape]] = {}
    ordered: set[tuple[int, Shape]] = set()
    for _, predicate, head, _ in axioms[np.isin(axioms[:, 2], cells)].tolist():
        members, cell = list[int](), head
        while len(said[cell, first]) == len(said[cell, rest]) == 1 and len(members) < len(cells):
            members.append(*said[cell, first])
            (cell,) = said[cell, rest]
        if cell == nil and members:
            lists[head] = members
            if (name := terms.text(predicate)) in owl.ORDERED:
                shape = tuple(((terms.kind[members] == Kind.BLANK) & (name != owl.LISTS_CLASSES)).tolist())
                ordered.add((head, shape))
                shapes.setdefault(name, set()).add(shape)
    return item_rows(lists, ordered), shapes
