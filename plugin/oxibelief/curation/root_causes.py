"""Findings on what OWL and users' constraints rule out, each led by the statement most likely wrong."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct, ids_where
from oxibelief.curation import wording
from oxibelief.curation.axioms import Axioms
from oxibelief.curation.blame import Blame
from oxibelief.curation.clashes import open_clashes
from oxibelief.curation.hierarchy import Cycles, Unsatisfiable, UnsatisfiableClasses
from oxibelief.curation.literals import ill_typed
from oxibelief.curation.naming import Namer
from oxibelief.curation.proofs import ProofSearch
from oxibelief.curation.ranking import ranked
from oxibelief.curation.standing import standing
from oxibelief.grounding.culprits import Culprit, is_root_cause
from oxibelief.grounding.open_clashes import OpenClashes
from oxibelief.store.tables import Tables

CLASH_KINDS = ("disjoint", "functional", "constraint")
_PLACES, _OTHER = {"disjointClasses": 0, "functional": 1}, 2  # of each constraint's kind among those
MOST_RELATED = 5
_MOST_OTHERS = 3
_LONGEST_CYCLE = 20
_MOST_TRACED = 100  # unsatisfiable classes


class Cause(NamedTuple):
    message: str
    statement: int | None
    related: Sequence[int]
    clashes: int = 0


class Causes(NamedTuple):
    total: int
    listed: Iterator[Cause]  # worked out on demand, the worst first


def _kinds(clashes: OpenClashes, blame: Blame) -> Ids:
    """Of each clash. An axiom reported under a specific kind is not repeated under the general one."""
    places = np.array([_PLACES.get(rule.name, _OTHER) for rule in clashes.matches.rules], np.int32)
    kinds: Ids = places[clashes.matches.table.rule[clashes.first]]
    for own in (culprit.clashes for culprit in blame.culprits):
        kinds[own[kinds[own] == _OTHER]] = kinds[own].min()
    return kinds


def _involving(clashes: OpenClashes, statements: Flags) -> Flags:
    owners, premises = clashes.matches.table.premises_of(clashes.ids)
    return np.bincount(clashes.clash[owners[statements[premises]]], minlength=len(clashes.first)) > 0


class RootCauses:
    def __init__(self, tables: Tables, namer: Namer) -> None:
        self._tables, self._namer, self._axioms = tables, namer, Axioms(tables)
        self._standing, self._confidence = standing(tables), tables.confidence

    @cached_property
    def _open(self) -> list[OpenClashes]:
        return open_clashes(self._tables, self._standing.stands)

    @cached_property
    def blames(self) -> list[tuple[OpenClashes, Blame]]:
        found = self._open
        suspected = distinct(*(axioms for _, axioms in self._traced)) if found else NO_IDS
        return [(each, Blame(self._tables, self._standing, each, suspected)) for each in found]

    def clashes(self, kind: str, most: int, about: Flags | None = None) -> Causes:
        """With `about`, only the causes of clashes that these statements take part in."""
        total, listed = 0, []
        if about is not None and not any(_involving(each, about).any() for each in self._open):
            return Causes(0, iter(()))
        for clashes, blame in self.blames:
            chosen = _kinds(clashes, blame) == CLASH_KINDS.index(kind)
            wanted = chosen if about is None else chosen & _involving(clashes, about)
            culprits = [each for each in blame.culprits if wanted[each.clashes].any()]
            culprits.sort(key=lambda each: -len(each.clashes))
            left = blame.unexplained[chosen[blame.unexplained]]
            roots, counts = np.unique(blame.root[left], return_counts=True)
            is_wanted = np.isin(roots, blame.root[left[wanted[left]]])
            roots, counts = roots[is_wanted], counts[is_wanted]
            # The most clashes first, and then the least probable.
            merit = (
                counts - self._confidence[roots] / 2 + 1e-9 * self._tables.inputs.key_high[roots] / 2.0**64
            )
            total += len(culprits) + len(roots)
            listed += [
                map(partial(self._of_culprit, clashes, blame, chosen), culprits),
                map(partial(self._of_fact, clashes, blame, left), ranked(roots, merit, most).tolist()),
            ]
        return Causes(total, chain(*listed))

    def unsatisfiable(self) -> Causes:
        """One whose cause is blamed for its members' clashes has been reported with those."""
        if not self._traced:
            return Causes(0, iter(()))
        blamed = [each.axiom for _, blame in self.blames for each in blame.culprits if each.axiom is not None]
        left = [(found, axioms) for found, axioms in self._traced if not np.isin(axioms, blamed).any()]
        total = len(self._unsatisfiable) - len(self._traced) + len(left)
        return Causes(total, (self._of_unsatisfiable(*each) for each in left))

    def cycles(self) -> Causes:
        cycles = Cycles(self._tables, self._standing.stands)

        def describe(suspect: int) -> Cause:
            first, *rest = cycles.through(suspect).tolist()
            return Cause(
                f"It closes a cycle of {wording.counted(1 + len(rest), 'link')}", first, rest[:_LONGEST_CYCLE]
            )

        return Causes(len(cycles.suspects), map(describe, cycles.suspects))

    def ill_typed(self) -> Causes:
        malformed, misfits, cases = ill_typed(self._tables, self._standing.stands)
        failures = np.bincount(misfits[:, 1])[misfits[:, 1]]
        is_blamed = is_root_cause(failures, cases)
        axioms, first = np.unique(misfits[is_blamed, 1], return_index=True)

        def of_axiom(axiom: int, place: int) -> Cause:
            message = (
                f"{failures[place]:,} of its {wording.counted(cases[place], 'value')} are of another kind"
            )
            return Cause(message, axiom, misfits[misfits[:, 1] == axiom, 0][:MOST_RELATED].tolist())

        def of_malformed(statement: int) -> Cause:
            datatype = self._tables.triple(statement)[2].rpartition("^^")[2]
            return Cause(f"Its value is no valid {self._namer.term(datatype).name}", statement, ())

        listed = chain(
            map(of_axiom, axioms.tolist(), ids_where(is_blamed)[first].tolist()),
            map(of_malformed, malformed),
            (
                Cause("Its value is not in its property's range", row[0], row[1:])
                for row in misfits[~is_blamed]
            ),
        )
        return Causes(len(axioms) + len(malformed) + int(np.count_nonzero(~is_blamed)), listed)

    def _of_culprit(self, clashes: OpenClashes, blame: Blame, chosen: Flags, culprit: Culprit) -> Cause:
        own = culprit.clashes[chosen[culprit.clashes]]
        example = own[self._tables.inputs.key_high[blame.weakest[own]].argmin()]
        rate = f"{culprit.failures:,} of its {wording.counted(culprit.cases, 'case')}"
        message = f"It leads to a clash in {rate}"
        if culprit.rule:
            message = f"The rule {self._namer.rule(culprit.rule)} leads to a clash in {rate}"
        if culprit.others:
            axioms = [each.axiom for each in culprit.others[:_MOST_OTHERS] if each.axiom is not None]
            others = ", then ".join(str(self._namer.statement(axiom)) for axiom in axioms)
            message += f". If it is right, suspect {others}"
        related = self._parties(clashes, example, culprit.axiom)
        return Cause(f"{message}. One such clash", culprit.axiom, related, len(own))

    def _of_fact(self, clashes: OpenClashes, blame: Blame, left: Ids, root: int) -> Cause:
        own = left[blame.root[left] == root]
        example = own[np.argmax(blame.weakest[own] == root)]
        matches, match = clashes.matches, clashes.first[example]
        rule = matches.rules[matches.table.rule[match]]
        rivals = distinct(matches.rivals(clashes.ids[clashes.clash == example])[1])
        subject = "It" if blame.weakest[example] == root else "What follows from it"
        message = f"{subject} breaks {wording.constraint(self._namer.rule(rule.name))}"
        if rule.counted:
            message += f", as one of {len(rivals):,} values"
        if (
            len(rivals) > 1
            and (self._standing.leaning[rivals] > 0).all()
            and self._confidence[rivals].min() > 0.5
        ):
            message += ". People confirm every side, so the constraint may be what is wrong"
        if len(own) > 1:
            message += f". It is behind {wording.counted(len(own) - 1, 'other clash', 'other clashes')} too"
        return Cause(message, root, self._parties(clashes, example, root), len(own))

    def _parties(self, clashes: OpenClashes, clash: int, beside: int | None) -> list[int]:
        """The most probable sides of a clash, and then its constraint."""
        matches, match = clashes.matches, int(clashes.first[clash])
        rivals = distinct(matches.rivals(clashes.ids[clashes.clash == clash])[1])
        rivals = rivals[rivals != beside]
        rivals = rivals[self._tables.inputs.key_high[rivals].argsort()]
        is_counted = matches.is_counted(clashes.first[[clash]])[0]
        declared = matches.table.premise_list(match)[:-1] if is_counted else matches.axiom(match)
        parties = [*ranked(rivals, self._confidence[rivals], MOST_RELATED).tolist(), *declared]
        return self._axioms.without_parts([each for each in parties if each != beside])

    @cached_property
    def _unsatisfiable(self) -> UnsatisfiableClasses:
        return UnsatisfiableClasses(self._tables, self._standing.stands)

    @cached_property
    def _traced(self) -> list[tuple[Unsatisfiable, Ids]]:
        """The first unsatisfiable classes, each with the axioms that put it there, the nearest first."""
        tables, traced = self._tables, []
        for found in map(self._unsatisfiable.at, range(min(len(self._unsatisfiable), _MOST_TRACED))):
            paths = [
                np.array([link], np.int32)
                if tables.asserted[link]
                else ProofSearch(tables, self._namer, np.array([link], np.int32), tables.asserted).rests_on(
                    link
                )
                for link in found.superclasses.tolist()
            ]
            axioms = np.concatenate([NO_IDS, *sorted(paths, key=len)])
            traced.append((found, axioms[self._axioms.is_axiom(axioms)]))
        return traced

    def _of_unsatisfiable(self, found: Unsatisfiable, axioms: Ids) -> Cause:
        rows, name = self._tables.statements.rows, self._namer.term_with_id(found.term).name
        causes = list(dict.fromkeys([*axioms.tolist(), found.axiom]))
        first = min(causes, key=lambda each: (self._confidence[each], found.term not in rows[each]))
        message = f"{name} can have no members, since it is under two disjoint classes"
        if found.subclasses:
            message += f". Nor can its {wording.counted(found.subclasses, 'subclass', 'subclasses')}"
        return Cause(message, first, [each for each in causes if each != first])
