"""Traces clashes to their root causes.

An axiom is a root cause if most of its conclusions lead to a clash, and would not without it. That is a
rate, so a common axiom is not blamed for a few wrong facts. Every other clash goes to the least probable
asserted statement behind it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.curation.axioms import Axioms
from oxibelief.curation.clashes import Clashes
from oxibelief.curation.standing import Standing
from oxibelief.inference.program import Origin
from oxibelief.store.tables import Tables

# These two define the finding, and are not tuned. The rate is short of 1 because a wrong conclusion clashes
# only where enough else is known.
_LEAST_RATE = 2 / 3
_LEAST_FAILURES = 5


class Culprit(NamedTuple):
    """An axiom or a user's rule."""

    axiom: int | None
    rule: str | None
    failures: int
    cases: int
    clashes: Ids
    others: tuple[int, ...] = ()  # axioms that could explain the same clashes, at no higher a rate


class _Candidate(NamedTuple):
    axiom: int | None
    rule: str | None
    failures: int  # at most
    cases: int
    derivations: Ids  # that would go with it


def is_root_cause(failures: ArrayLike, cases: ArrayLike, least: int = _LEAST_FAILURES) -> Flags:
    return np.asarray(np.greater_equal(failures, np.maximum(least, np.multiply(_LEAST_RATE, cases))))


class Blame:
    """Axioms that are `suspected` on other grounds need only one case."""

    def __init__(self, tables: Tables, standing: Standing, clashes: Clashes, suspected: Ids = NO_IDS) -> None:
        self._tables, self._standing, self._clashes = tables, standing, clashes
        self._derivations, self._axioms, self._suspected = tables.derivations, Axioms(tables), suspected
        self._stands, self._open = standing.stands.copy(), np.ones(len(clashes.first), np.bool_)
        self._by_clash, self._place = Table(width=1), np.full(len(clashes.matches.table), -1, np.int32)
        self._by_clash.append(clashes.clash[:, None])
        self._place[clashes.ids] = np.arange(len(clashes.ids))
        self._fires = np.zeros(len(self._derivations), np.bool_)  # and leads to a clash
        self._behind = self._trace(distinct(clashes.matches.table.premises_of(clashes.ids)[1]))
        # For each clash: a statement that takes part in it, and the asserted one that it comes from.
        self.weakest, self.root = self._weakest_facts()

        self._is_firm = self._firm_clashes()
        self.culprits = list(self._culprits())
        self.unexplained = ids_where(self._open)

    def _trace(self, frontier: Ids) -> Flags:
        """These statements, and all that they stand on."""
        behind, derivations = np.zeros(len(self._stands), np.bool_), self._derivations
        while len(frontier):
            behind[frontier] = True
            found = derivations.concluding(frontier[~self._standing.on_its_own[frontier]])
            found = found[derivations.fire(found, self._stands)]
            self._fires[found] = True
            frontier = distinct(derivations.premises_of(found)[1])
            frontier = frontier[~behind[frontier]]
        return behind

    # The facts' fault

    def _weakest_facts(self) -> tuple[Ids, Ids]:
        tables, clashes, ids = self._tables, self._clashes, ids_where(self._behind)
        # Of equally probable statements, blame a fact before an axiom, and both before what people confirm.
        trust = np.zeros(len(self._behind))
        trust[ids] = tables.confidence[ids].round(2) + 1e-7 * tables.inputs.key_high[ids] / 2.0**64
        trust[ids] += 1e-3 * self._axioms.is_schema(ids) + 1e-3 * self._axioms.is_part(ids)
        trust[ids] += 3e-3 * (self._standing.leaning[ids] > 0)
        root = self._roots(trust)
        owners, facts = clashes.matches.rivals(clashes.ids)
        involved = np.bincount(root[facts])[root[facts]]
        # And one that takes part in many clashes before one that takes part in few.
        chosen = _least(clashes.clash[owners], trust[root[facts]] - 1e-5 * np.log2(involved))
        return facts[chosen], root[facts[chosen]]

    def _roots(self, trust: Floats) -> Ids:
        """For each statement behind a clash, the least trusted given statement of its shortest proofs."""
        derivations, candidates = self._derivations, ids_where(self._fires)
        root, has_root = np.arange(len(trust), dtype=np.int32), np.ones(len(trust), np.bool_)
        has_root[derivations.conclusion[candidates]] = False
        while len(candidates := candidates[derivations.fire(candidates, has_root)]):
            owners, premises = derivations.premises_of(candidates)
            roots = root[premises[_least(owners, trust[root[premises]])]]
            reached, at = np.unique(derivations.conclusion[candidates], return_inverse=True)
            root[reached], has_root[reached] = roots[_least(at, -trust[roots])], True
            candidates = distinct(derivations.using(reached))
            candidates = candidates[self._fires[candidates] & ~has_root[derivations.conclusion[candidates]]]
        return root

    # The axioms' fault

    def _firm_clashes(self) -> Flags:
        """Those among plain or confirmed facts. Scored candidates and claims are meant to compete."""
        tables, clashes = self._tables, self._clashes
        origin = tables.inputs.origin
        is_hedged = np.isin(origin, (Origin.SCORE, Origin.PRIOR, Origin.GRAPH_PRIOR)) & (
            tables.inputs.given < 1
        )
        is_hedged[tables.claims[:, 0]] = True
        is_firm = self._standing.on_its_own & (~is_hedged | (tables.summary.verdict > 0))
        self._derivations.extend(is_firm, ids_where(self._fires), self._behind)
        firm = ids_where(self._clashes.persist(np.arange(len(clashes.ids), dtype=np.int32), is_firm))
        return np.bincount(clashes.clash[firm], minlength=len(self._open)) > 0

    def _culprits(self) -> Iterator[Culprit]:
        """The highest rate first, then the one that explains most. Each takes its clashes from the rest."""
        confidence, keys = self._tables.confidence, self._tables.inputs.key_high

        def content(culprit: Culprit) -> tuple[str, int]:
            return culprit.rule or "", 0 if culprit.axiom is None else int(keys[culprit.axiom])

        def merit(culprit: Culprit) -> tuple[float, int, float]:
            doubt = 0.0 if culprit.axiom is None else 1 - round(float(confidence[culprit.axiom]), 2)
            return culprit.failures / culprit.cases, len(culprit.clashes), doubt

        # On a tie, a rule's axiom goes before the constraint.
        tried = sorted(filter(None, map(self._try, self._candidates())), key=content)
        tried += sorted(self._constraints(), key=content)
        tried = [each for each in tried if self._is_blamed(each.axiom, each.failures, each.cases)]
        tried.sort(key=merit, reverse=True)
        alike = defaultdict(list)
        for each in tried:
            if each.axiom is not None:
                alike[each.clashes.tobytes()].append(each.axiom)
        for each in tried:
            left = each.clashes[self._open[each.clashes]]
            if self._is_blamed(each.axiom, min(each.failures, len(left)), each.cases):
                self._open[left] = False
                others = (axiom for axiom in alike[each.clashes.tobytes()] if axiom != each.axiom)
                yield each._replace(clashes=left, others=tuple(others))

    def _is_blamed(self, axiom: int | None, failures: int, cases: int) -> bool:
        if axiom is not None and self._standing.leaning[axiom] > 0:
            return False
        least = 1 if axiom is not None and axiom in self._suspected else _LEAST_FAILURES
        return bool(is_root_cause(failures, cases, least))

    def _candidates(self) -> Iterator[_Candidate]:
        """Those whose conclusions mostly lead to clashes. They may yet have other proofs."""
        derivations, rules, failing = self._derivations, self._tables.rules, ids_where(self._fires)
        for name in sorted({rules[number].name for number in distinct(derivations.rule[failing])}):
            if name.startswith(("<", "_:")):
                numbers = [number for number, rule in enumerate(rules) if rule.name == name]
                own = ids_where(derivations.alive & np.isin(derivations.rule, numbers))
                own = own[derivations.fire(own, self._stands)]
                failed, tried = (
                    len(distinct(derivations.conclusion[ids])) for ids in (own[self._fires[own]], own)
                )
                yield _Candidate(None, name, failed, tried, own)

        # An axiom may be applied in other words, as an equivalence is by the subclass axioms that it entails.
        applied = ids_where(self._behind)
        applied = applied[self._axioms.is_schema(applied)]
        owners, uses = derivations.uses(applied)
        is_case = derivations.fire(uses, self._stands) & ~self._axioms.is_schema(derivations.conclusion[uses])
        # A conclusion that is asserted, and so clashes anyway, says nothing about the axiom.
        is_case &= ~(self._behind & self._standing.on_its_own)[derivations.conclusion[uses]]
        conclusions = Table(width=2)
        case = conclusions.intern(np.column_stack([owners, derivations.conclusion[uses]])[is_case])
        cases = np.bincount(conclusions.rows[:, 0], minlength=len(applied))
        failures = np.bincount(
            conclusions.rows[distinct(case[self._fires[uses[is_case]]]), 0], minlength=len(applied)
        )
        worst: dict[int, tuple[int, int]] = {}
        for at in sorted(ids_where(is_root_cause(failures, cases, least=1)), key=failures.__getitem__):
            worst |= dict.fromkeys(self._axioms_behind(applied[at]), (int(failures[at]), int(cases[at])))
        for axiom, (failed, tried) in worst.items():
            yield _Candidate(axiom, None, failed, tried, derivations.using(np.array([axiom], np.int32)))

    def _axioms_behind(self, statement: int) -> list[int]:
        seen = frontier = np.array([statement], np.int32)
        while len(frontier):
            found = self._derivations.concluding(frontier)
            frontier = np.setdiff1d(self._derivations.premises_of(found[self._fires[found]])[1], seen)
            seen = np.append(seen, frontier)
        return list(seen[self._axioms.is_axiom(seen)].tolist())

    def _try(self, candidate: _Candidate) -> Culprit | None:
        """Which clashes would go with it: doubt all that rests on it, and restore what has another proof."""
        if not self._is_blamed(candidate.axiom, candidate.failures, candidate.cases):
            return None
        derivations, clashes, stands = self._derivations, self._clashes, self._stands
        removed = candidate.derivations[self._fires[candidate.derivations]]
        doubted, found = [], removed
        self._fires[removed] = False
        while len(reached := distinct(derivations.conclusion[found])):
            stands[reached] = False
            doubted.append(reached)
            found = derivations.using(reached)
            found = found[self._fires[found] & stands[derivations.conclusion[found]]]
        region = distinct(*doubted)
        found = derivations.concluding(region)
        while len(found := found[self._fires[found] & ~stands[derivations.conclusion[found]]]):
            reached = distinct(derivations.conclusion[found[derivations.fire(found, stands)]])
            stands[reached] = True
            found = derivations.using(reached)

        places = self._place[clashes.matches.table.using(region[~stands[region]])]
        touched = distinct(clashes.clash[places[places >= 0]])
        places = self._by_clash.match((0,), touched)[1]
        gone = np.setdiff1d(touched, clashes.clash[places[clashes.persist(places, stands)]])
        gone = gone[self._is_firm[gone] | ~clashes.matches.is_counted(clashes.first[gone])]
        stands[region] = self._fires[removed] = True
        return Culprit(
            candidate.axiom, candidate.rule, min(candidate.failures, len(gone)), candidate.cases, gone
        )

    def _constraints(self) -> Iterator[Culprit]:
        """A constraint's cases are the members of its smaller class, or the subjects of its property."""
        matches, rows, clashes = self._clashes.matches, self._tables.statements.rows, self._clashes
        has_axiom = np.array([rule.axioms > 0 for rule in matches.rules])[matches.table.rule[clashes.first]]
        axiom = np.where(has_axiom & self._is_firm, matches.table.first_premises(clashes.first), -1)
        common = ids_where(np.bincount(axiom + 1)[1:] >= _LEAST_FAILURES)
        if not len(common := common[self._axioms.is_axiom(common)]):
            return
        is_type = rows[:, 1] == self._tables.terms.named[v.TYPE]
        kind = np.where(is_type, len(self._tables.terms) + rows[:, 2], rows[:, 1])
        population = np.bincount(kind[self._stands])
        by_axiom = Table(width=1)
        by_axiom.append(axiom[:, None])
        for each in common.tolist():
            own = distinct(by_axiom.match((0,), [each])[1])
            facts = distinct(matches.rivals(clashes.ids[self._by_clash.match((0,), own)[1]])[1])
            kinds, clashing = np.unique(kind[facts], return_counts=True)
            if len(kinds) <= 2:
                yield Culprit(each, None, len(own), len(own) + int((population[kinds] - clashing).min()), own)


def _least(groups: NDArray[np.integer], values: Floats) -> Ids:
    """For each group, numbered from 0, the position of its least value."""
    least = np.full(groups.max(initial=-1) + 1, np.inf)
    np.minimum.at(least, groups, values)
    winners, found = ids_where(values == least[groups]), np.empty(len(least), np.int32)
    found[groups[winners]] = winners
    return found
