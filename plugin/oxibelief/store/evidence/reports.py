"""All feedback and every score, prior, strength and draw, as written on a reifier, and which count."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.rdf.terms import author_named
from oxibelief.rdf.texts import as_texts
from oxibelief.store.evidence.description import Description, equal_pairs
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.values import read_values

REIFIER, STATEMENT, KIND, AUTHOR = range(4)

KINDS = (*v.FEEDBACK_PROPERTIES, v.SCORE, v.PRIOR, v.STRENGTH, v.DRAWN_IN, v.JUDGED_BEFORE)
UNDATED = -np.inf


class Opinions(NamedTuple):
    """Each author's one say of one kind on a statement."""

    statement: Ids
    author: Ids
    value: Floats
    tied: Flags  # the latest reports disagree, so `value` does not count


class Reports(Table):
    """Rows of reifier, statement, kind (the property's term) and author."""

    value = Column(np.float64)
    time = Column(np.float64)
    alive = Column(np.bool_, True)

    def __init__(self) -> None:
        super().__init__(width=4)

    def reread(self, about: Description, statements: Table, limited: bool) -> Ids:
        """Replace the reports of the described subjects. Returns the statements concerned."""
        old = self.match((REIFIER,), about.subjects)[1] if self.size else NO_IDS
        self.remember(old)
        self.alive[old] = False
        new = self._read(about, statements, limited) if about.using(*KINDS).any() else NO_IDS
        return distinct(self.rows[old, STATEMENT], self.rows[new, STATEMENT])

    def on(self, statements: Ids) -> Ids:
        found = self.match((STATEMENT,), statements)[1]
        return found[self.alive[found]]

    def opinions(self, reports: Ids) -> Opinions:
        """Among reports of one kind, the latest of each author on each statement."""
        groups = Table(width=2)
        group = groups.intern(self.rows.take(reports, axis=0)[:, (STATEMENT, AUTHOR)])
        time, value = self.time[reports], self.value[reports]
        latest, highest, lowest = (np.full(len(groups), fill) for fill in (UNDATED, -np.inf, np.inf))
        np.maximum.at(latest, group, time)
        is_latest = time == latest[group]
        np.maximum.at(highest, group[is_latest], value[is_latest])
        np.minimum.at(lowest, group[is_latest], value[is_latest])
        return Opinions(groups.rows[:, 0], groups.rows[:, 1], highest, highest != lowest)

    def _read(self, about: Description, statements: Table, limited: bool) -> Ids:
        terms = about.terms
        value = np.full(len(about.ids), np.nan)
        for kind in KINDS:
            using = about.using(kind)
            value[using] = read_values(kind, about.object[using], terms)
        quads = ids_where(~np.isnan(value))

        reporting = about.same_subject(~np.isnan(value))
        reifiers, targets = _targets(about, reporting, statements, limited)
        left, right = equal_pairs(about.subject[quads], reifiers, limited=limited)
        quads, targets = quads[left], targets[right]

        credits = ids_where(reporting & about.using(v.BY))
        credits = credits[~np.isnan(read_values(v.BY, about.object[credits], terms))]
        left, right = equal_pairs(about.subject[quads], about.subject[credits], limited=limited)
        anonymous = np.ones(len(quads), np.bool_)
        anonymous[left] = False
        graphs = about.graph[quads[anonymous]]
        graphs[graphs == terms.named[v.DEFAULT_GRAPH]] = terms.named[v.DEFAULT_AUTHOR]
        authors = np.concatenate([_users(about.object[credits], terms)[right], graphs])
        chosen = np.concatenate([left, ids_where(anonymous)])
        quads, targets = quads[chosen], targets[chosen]

        time = np.full(len(about.subjects), UNDATED)
        stamps = reporting & about.using(v.AT)
        np.fmax.at(time, about.place[stamps], read_values(v.AT, about.object[stamps], terms))

        new = self.append(np.column_stack([about.subject[quads], targets, about.predicate[quads], authors]))
        self.value[new], self.time[new] = value[quads], time[about.place[quads]]
        return new


def _targets(about: Description, chosen: Flags, statements: Table, limited: bool) -> tuple[Ids, Ids]:
    """Pairs of a reifier and a statement that it points at, in any of the three forms."""
    terms = about.terms
    pointers = chosen & about.using(v.REIFIES) & (terms.kind[about.object] == Kind.TRIPLE)
    unique = distinct(about.object[pointers])
    inner = pc.binary_slice(terms.texts.take(unique).cast("large_binary"), len("<<( "), -len(" )>>"))
    parts = pc.dictionary_encode(pc.split_pattern(inner, " ", max_splits=2).flatten())
    triples = terms.add(parts.dictionary.cast("large_string"))[parts.indices.to_numpy()].reshape(-1, 3)
    reifiers = [about.subject[pointers]]
    targets = [statements.intern(triples)[np.searchsorted(unique, about.object[pointers])]]

    for subject, *others in v.REIFICATION_FORMS:
        rows = about.rows[chosen & about.using(subject)][:, (0, 2)]
        if not len(rows):
            continue
        for part in others:
            using = chosen & about.using(part)
            left, right = equal_pairs(rows[:, 0], about.subject[using], limited=limited)
            rows = np.column_stack([rows[left], about.object[using][right]])
        reifiers.append(rows[:, 0])
        targets.append(statements.intern(rows[:, 1:]))
    return np.concatenate(reifiers), np.concatenate(targets)


def _users(authors: Ids, terms: Terms) -> Ids:
    """The same authors, with each plain name replaced by its IRI."""
    is_name = terms.kind[authors] == Kind.LITERAL
    if is_name.any():
        names = distinct(authors[is_name])
        iris = list(map(author_named, terms.texts.take(names).to_pylist()))
        authors[is_name] = terms.add(as_texts(iris))[np.searchsorted(names, authors[is_name])]
    return authors
