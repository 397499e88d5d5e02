"""The axioms and rules that are to blame for clashes.

One is if most of its conclusions lead to a clash, and would not without it. That is a rate, so a common axiom
is not blamed for a few wrong facts.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Codes, Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.closure.rules import Rule
from oxibelief.grounding.axiom_forms import AxiomForms
from oxibelief.grounding.open_clashes import OpenClashes
from oxibelief.grounding.outside import Outside
from oxibelief.inference.program import Origin

# These two define the finding, and are not tuned. The rate is short of 1 because a wrong conclusion clashes
# only where enough else is known.
LEAST_RATE = 2 / 3
_LEAST_FAILURES = 5


class Culprit(NamedTuple):
    """An axiom or a user's rule."""

    axiom: int | None
    rule: str | None
    failures: int
    cases: int
    clashes: Ids
    others: tuple["Culprit", ...] = ()  # axioms that could explain the same clashes, at no higher a rate
    is_constraint: bool = False


class _Candidate(NamedTuple):
    axiom: int | None
    rule: str | None
    failures: int  # at most
    cases: int
    derivations: Ids  # that would go with it


def is_root_cause(failures: ArrayLike, cases: ArrayLike, least: int = _LEAST_FAILURES) -> Flags:
    return np.asarray(np.greater_equal(failures, np.maximum(least, np.multiply(LEAST_RATE, cases))))


def is_hedged(origin: Codes, given: Floats) -> Flags:
    return np.asarray(np.isin(origin, (Origin.SCORE, Origin.PRIOR, Origin.GRAPH_PRIOR)) & (given < 1))


class Beliefs(NamedTuple):
    """What would be believed if there were no constraints, by statement."""

    stands: Flags
    on_its_own: Flags  # and needs no derivation for that
    is_firm: Flags  # and is no scored candidate or claim, which are meant to compete
    is_confirmed: Flags
    confidence: Floats  # which only breaks ties


class Culprits:
    def __init__(
        self,
        derivations: Derivations,
        rules: Sequence[Rule],
        axioms: AxiomForms,
        beliefs: Beliefs,
        clashes: OpenClashes,
        key: Words,
        suspected: Ids = NO_IDS,
        outside: Outside | None = None,
    ) -> None:
        """Axioms that are `suspected` on other grounds need only one case."""
        self._derivations, self._axioms, self._beliefs = derivations, axioms, beliefs
        self._clashes, self._key, self._suspected = clashes, key, suspected
        self._rules, self._outside = rules, (outside or Outside()).unclashing(beliefs.stands)
        self._stands, self._open = beliefs.stands.copy(), np.ones(len(clashes.first), np.bool_)
        self._by_clash, self._place = Table(width=1), np.full(len(clashes.matches.table), -1, np.int32)
        self._by_clash.append(clashes.clash[:, None])
        self._place[clashes.ids] = np.arange(len(clashes.ids))
        self.fires = np.zeros(len(derivations), np.bool_)  # and leads to a clash
        self.behind = self._trace(distinct(clashes.matches.table.premises_of(clashes.ids)[1]))
        self._is_firm = self._firm_clashes()
        # How many cases may come or go elsewhere and change nothing: for each axiom, and for all the rest.
        self.room, self.common_room = np.full(len(self._stands), np.inf, np.float32), np.inf
        self.blamed = list(self._culprits())
        self.unexplained = ids_where(self._open)

    def _trace(self, frontier: Ids) -> Flags:
        """These statements, and all that they stand on."""
        behind, derivations = np.zeros(len(self._stands), np.bool_), self._derivations
        while len(frontier):
            behind[frontier] = True
            found = derivations.concluding(frontier[~self._beliefs.on_its_own[frontier]])
            found = found[derivations.fire(found, self._stands)]
            self.fires[found] = True
            frontier = distinct(derivations.premises_of(found)[1])
            frontier = frontier[~behind[frontier]]
        return behind

    def _firm_clashes(self) -> Flags:
        clashes, is_firm = self._clashes, self._beliefs.is_firm.copy()
        self._derivations.extend(is_firm, ids_where(self.fires), self.behind)
        firm = ids_where(clashes.persist(np.arange(len(clashes.ids), dtype=np.int32), is_firm))
        return np.bincount(clashes.clash[firm], minlength=len(self._open)) > 0

    def _culprits(self) -> Iterator[Culprit]:
        """The highest rate first, then the one that explains most. Each takes its clashes from the rest."""
        confidence, keys = self._beliefs.confidence, self._key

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
                alike[each.clashes.tobytes()].append(each)
        for each in tried:
            left = each.clashes[self._open[each.clashes]]
            if self._is_blamed(each.axiom, min(each.failures, len(left)), each.cases):
                self._open[left] = False
                others = (other for other in alike[each.clashes.tobytes()] if other is not each)
                yield each._replace(clashes=left, others=tuple(others))

    def _is_blamed(self, axiom: int | None, failures: int, cases: int) -> bool:
        if axiom is not None and self._beliefs.is_confirmed[axiom]:
            return False
        least = 1 if axiom is not None and axiom in self._suspected else _LEAST_FAILURES
        return bool(is_root_cause(failures, cases, least))

    def _candidates(self) -> Iterator[_Candidate]:
        """Those whose conclusions mostly lead to clashes. They may yet have other proofs."""
        derivations, rules, failing = self._derivations, self._rules, ids_where(self.fires)
        for name in sorted({rules[number].name for number in distinct(derivations.rule[failing])}):
            if name.startswith(("<", "_:")):
                numbers = [number for number, rule in enumerate(rules) if rule.name == name]
                own = ids_where(derivations.alive & np.isin(derivations.rule, numbers))
                own = own[derivations.fire(own, self._stands)]
                failed, tried = (
                    len(distinct(derivations.conclusion[ids])) for ids in (own[self.fires[own]], own)
                )
                self.common_room = min(self.common_room, tried - failed / LEAST_RATE)
                yield _Candidate(None, name, failed, tried + self._outside.of_rule.get(name, 0), own)

        # An axiom may be applied in other words, as an equivalence is by the subclass axioms that it entails.
        applied = ids_where(self.behind)
        applied = applied[self._axioms.is_schema(applied)]
        owners, uses = derivations.uses(applied)
        is_case = derivations.fire(uses, self._stands) & ~self._axioms.is_schema(derivations.conclusion[uses])
        # A conclusion that is asserted, and so clashes anyway, says nothing about the axiom.
        is_case &= ~(self.behind & self._beliefs.on_its_own)[derivations.conclusion[uses]]
        conclusions = Table(width=2)
        case = conclusions.intern(np.column_stack([owners, derivations.conclusion[uses]])[is_case])
        cases = np.bincount(conclusions.rows[:, 0], minlength=len(applied)) + self._outside.of_axiom[applied]
        failures = np.bincount(
            conclusions.rows[distinct(case[self.fires[uses[is_case]]]), 0], minlength=len(applied)
        )
        self.room[applied] = np.where(failures > 0, cases - failures / LEAST_RATE, np.inf)
        worst: dict[int, tuple[int, int]] = {}
        for at in sorted(ids_where(is_root_cause(failures, cases, least=1)), key=failures.__getitem__):
            worst |= dict.fromkeys(self._axioms_behind(applied[at]), (int(failures[at]), int(cases[at])))
        for axiom, (failed, tried) in worst.items():
            yield _Candidate(axiom, None, failed, tried, derivations.using(np.array([axiom], np.int32)))

    def _axioms_behind(self, statement: int) -> list[int]:
        seen = frontier = np.array([statement], np.int32)
        while len(frontier):
            found = self._derivations.concluding(frontier)
            frontier = np.setdiff1d(self._derivations.premises_of(found[self.fires[found]])[1], seen)
            seen = np.append(seen, frontier)
        return list(seen[self._axioms.is_axiom(seen)].tolist())

    def _try(self, candidate: _Candidate) -> Culprit | None:
        """Which clashes would go with it: doubt all that rests on it, and restore what has another proof."""
        if not self._is_blamed(candidate.axiom, candidate.failures, candidate.cases):
            return None
        derivations, clashes, stands = self._derivations, self._clashes, self._stands
        removed = candidate.derivations[self.fires[candidate.derivations]]
        doubted, found = [], removed
        self.fires[removed] = False
        while len(reached := distinct(derivations.conclusion[found])):
            stands[reached] = False
            doubted.append(reached)
            found = derivations.using(reached)
            found = found[self.fires[found] & stands[derivations.conclusion[found]]]
        region = distinct(*doubted)
        found = derivations.concluding(region)
        while len(found := found[self.fires[found] & ~stands[derivations.conclusion[found]]]):
            reached = distinct(derivations.conclusion[found[derivations.fire(found, stands)]])
            stands[reached] = True
            found = derivations.using(reached)

        places = self._place[clashes.matches.table.using(region[~stands[region]])]
        touched = distinct(clashes.clash[places[places >= 0]])
        places = self._by_clash.match((0,), touched)[1]
        gone = np.setdiff1d(touched, clashes.clash[places[clashes.persist(places, stands)]])
        gone = gone[self._is_firm[gone] | ~clashes.matches.is_counted(clashes.first[gone])]
        stands[region] = self.fires[removed] = True
        return Culprit(
            candidate.axiom, candidate.rule, min(candidate.failures, len(gone)), candidate.cases, gone
        )

    def _constraints(self) -> Iterator[Culprit]:
        """A constraint's cases are the members of its smaller class, or the subjects of its property."""
        matches, clashes = self._clashes.matches, self._clashes
        has_axiom = np.array([rule.axioms > 0 for rule in matches.rules])[matches.table.rule[clashes.first]]
        axiom = np.where(has_axiom & self._is_firm, matches.table.first_premises(clashes.first), -1)
        common = ids_where(np.bincount(axiom + 1)[1:] >= _LEAST_FAILURES)
        if not len(common := common[self._axioms.is_axiom(common)]):
            return
        kind = self._axioms.topics()
        population = np.bincount(kind[self._stands])
        by_axiom = Table(width=1)
        by_axiom.append(axiom[:, None])
        for each in common.tolist():
            own = distinct(by_axiom.match((0,), [each])[1])
            facts = distinct(matches.rivals(clashes.ids[self._by_clash.match((0,), own)[1]])[1])
            kinds, first, clashing = np.unique(kind[facts], return_index=True, return_counts=True)
            if len(kinds) <= 2:
                cases = len(own) + int(
                    (population[kinds] + self._outside.of_topic[facts[first]] - clashing).min()
                )
                self.common_room = min(self.common_room, cases - len(own) / LEAST_RATE)
                yield Culprit(each, None, len(own), cases, own, is_constraint=True)
