"""The clashes that nobody has settled, under any setting of the rules."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Flags, ids_where
from oxibelief.closure.closure import Closure
from oxibelief.closure.facts import Lexicon
from oxibelief.closure.owl import built_in
from oxibelief.curation.axioms import using
from oxibelief.grounding.identity import joined_to
from oxibelief.grounding.open_clashes import Matches, OpenClashes, among
from oxibelief.store.tables import Tables


def open_clashes(tables: Tables, stands: Flags) -> list[OpenClashes]:
    """With `rules=rdfs` disjoint classes and functional properties are no evidence, but still clash."""
    sources = [tables.clashes]
    if tables.configuration.settings.rules == "rdfs":
        sources.append(_unweighed_matches(tables, stands))
    found = (among(matches, stands, tables.inputs.key_high) for matches in sources)
    return [clashes for clashes in found if len(clashes.ids)]


def _unweighed_matches(tables: Tables, stands: Flags) -> Matches:
    rows, terms = tables.statements.rows, tables.terms
    axioms = {"disjointClasses": (1, v.DISJOINT_WITH), "functional": (2, v.FUNCTIONAL_PROPERTY)}
    rules = [
        rule
        for rule in built_in("owl", {})
        if rule.name in axioms and rule.premises[0][axioms[rule.name][0]] == axioms[rule.name][1]
    ]
    is_declared = any((rows[:, place] == terms.named[term]).any() for place, term in axioms.values())
    closure, ids = Closure(rules, tables.statements), ids_where(stands) if is_declared else NO_IDS
    everything, lexicon = np.ones(len(ids), np.bool_), Lexicon(terms.named, terms.kind)
    closure.update(ids, everything, ~everything, lexicon, linear=True, most=2**31)

    table, every = closure.matches, np.arange(len(closure.matches), dtype=np.int32)
    same = using(tables, v.SAME_AS)
    links, ones = rows[same[stands[same]], ::2], np.ones(len(every), np.int32)
    matches = Matches(rules, table, every, ones, joined_to(table.value, links), ones.astype(np.float64))
    # A clash is a functional property and its subject, or two types in either order.
    starts, premises = table.first, table.premises.rows[:, 0]
    is_counted = matches.is_counted(every)
    types = np.sort(np.column_stack([premises[starts + 1], table.last_premises(every)]))
    keys = np.where(is_counted[:, None], np.column_stack([-1 - premises[starts], table.conclusion]), types)
    return matches._replace(clash=Table(width=2).intern(keys))
