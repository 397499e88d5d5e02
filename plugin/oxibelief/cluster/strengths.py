"""The learned strengths of axioms and rules, which rest on rates over the whole graph.

One task learns them, from a halo of its own: the axioms, and the proofs of all clashes. The partitions add up
the cases that people have judged and, where a rate turns out to need them, the cases outside that halo.
"""

import weakref
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table, grown
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, Words, ids_where
from oxibelief.closure.closure import Closure
from oxibelief.cluster.partition import Common, Partition, positions
from oxibelief.cluster.tasks import Result, opened, thawed
from oxibelief.grounding.cases import Cases, Counts, Feedback, own_rule_keys
from oxibelief.grounding.clash_rates import ClashRates
from oxibelief.grounding.generalisations import Rates
from oxibelief.grounding.outside import Outside, Unclashing
from oxibelief.inference.learning.teachers import Teachers
from oxibelief.inference.program import Votes
from oxibelief.store.evidence.reading import Evidence
from oxibelief.store.strength_stage import LearnedStrengths


class Keyed(NamedTuple):
    """Figures on some axioms and rules, named so that every partition can find them."""

    axioms: Words  # the key of each one's statement
    rules: Ids  # or, for a rule, its negative key
    columns: Floats

    @staticmethod
    def of(keys: Ids, statement_keys: Words, columns: Sequence[Floats]) -> "Keyed":
        return Keyed(
            np.append(statement_keys, np.uint64(0))[keys.clip(-1)], keys.clip(max=0), np.array(columns)
        )

    def found_in(self, statement_keys: Words) -> tuple[Ids, Floats]:
        """The keys that a model has for them, in order, and their columns."""
        keys = np.where(self.rules < 0, self.rules, positions(self.axioms, statement_keys))
        at = ids_where((self.rules < 0) | (keys >= 0))
        at = at[keys[at].argsort(kind="stable")]
        return keys[at], self.columns[:, at]


class SettledTeachers(Teachers):
    """Their habits were counted beforehand, over all partitions."""

    def __init__(self, said: NDArray[np.int64]) -> None:
        super().__init__()
        self.said = grown(self.said, len(said))
        self.said[: len(said)] = said

    def follow(self, tables: tuple[Votes, Votes], authors: int, changed: Ids, counts: Flags) -> Ids:
        return super().follow(tables, authors, NO_IDS, counts[:0])


class _OwnCases(Cases):
    def __init__(self, is_own: Flags, said: NDArray[np.int64]) -> None:
        super().__init__()
        self._is_own, self._teachers = is_own, SettledTeachers(said)

    def reached(self, closure: Closure, feedback: Feedback, changed: Ids) -> Ids:
        ids = super().reached(closure, feedback, changed[changed < len(self._is_own)])
        return ids.compress(self._is_own[ids])


class _NoCases(Cases):
    def reached(self, *_: Any) -> Ids:
        return NO_IDS


class _NoClashes(ClashRates):
    def is_stale(self, *_: Any) -> bool:
        return False


class GivenStrengths(LearnedStrengths):
    """In a partition. With what the teachers have `said`, it counts the cases among its own statements."""

    def __init__(
        self, model: Partition, given: Keyed | None = None, said: NDArray[np.int64] | None = None
    ) -> None:
        super().__init__()
        self._keys, self._given, self.clashes = model.keys(), given, _NoClashes()
        self.cases = _NoCases() if said is None else _OwnCases(~model.is_copy(), said)

    def learn(self, closure: Closure, evidence: Evidence, *, learns: bool) -> Ids:
        if self._given is None:
            return NO_IDS
        keys, columns = self._given.found_in(self._keys)
        return self.adopt(closure, Rates(keys, *columns))

    def counted(self) -> Keyed:
        totals = self.cases.totals
        return Keyed.of(totals.rows[:, 0], self._keys, [getattr(totals, name) for name in Counts.columns])


class Inquiry(NamedTuple):
    """What the partitions must know to count the cases outside the halo. Ids are the halo's."""

    keys: Words
    stands: Flags
    wordings: Ids  # rows of a statement and an axiom that it rewords


class Answer(NamedTuple):
    conclusions: Counter[int]  # by the key of an axiom or a rule
    unclashing: Counter[int]  # the same from premises that stand, by the wording that is applied
    topics: Counter[tuple[bool, str]]


class Strengths(NamedTuple):
    rates: Keyed
    names: list[str]


class _UnansweredError(Exception):
    def __init__(self, stands: Flags | None) -> None:
        self.stands = stands


class _Answered(Outside):
    def __init__(self, model: Partition, answer: Answer | None) -> None:
        self._model, self._answer = weakref.proxy(model), answer  # which holds this

    def conclusions(self, keys: Ids) -> Floats:
        if self._answer is None and len(keys):
            raise _UnansweredError(None)
        return np.array([self._answer.conclusions[key] for key in keys.tolist() if self._answer], np.float64)

    def unclashing(self, stands: Flags) -> Unclashing:
        if (answer := self._answer) is None:
            raise _UnansweredError(stands)
        model, of_axiom = self._model, np.zeros(len(stands), np.int32)
        axioms = [key for key in answer.unclashing if key >= 0]
        of_axiom[axioms] = [answer.unclashing[key] for key in axioms]
        of_rule = {
            model.closure.rules[~key].name: count for key, count in answer.unclashing.items() if key < 0
        }
        topic, names = topics(model, model.everything)
        return Unclashing(
            of_axiom, of_rule, np.array([answer.topics[name] for name in names], np.int32)[topic]
        )


def learn_strengths(
    common: Common, halo: list[bytes] | None, cases: list[Keyed], answer: Answer | None
) -> Result:
    """Reports the `Strengths`, or else the `Inquiry` whose `answer` they need."""
    model, strengths = Partition(common, 0), LearnedStrengths()
    model.receive(opened(halo))
    keys, derivations, strengths.cases = model.keys(), model.closure.derivations, _NoCases()
    strengths.outside, totals = _Answered(model, answer), strengths.cases.totals
    for part in cases:
        found, columns = part.found_in(keys)
        rows = totals.intern(found)
        for name, values in zip(Counts.columns, columns, strict=True):
            getattr(totals, name)[rows] += values
    try:
        model.ground(strengths)
    except _UnansweredError as error:
        stands = model.closure.facts.holds if error.stands is None else error.stands
        reworded = ids_where(np.array([rule.rewords for rule in model.closure.rules])[derivations.rule])
        wordings = np.column_stack([derivations.conclusion[reworded], derivations.first_premises(reworded)])
        return Result(report=Inquiry(keys, stands[: len(keys)], wordings))
    rates = strengths.rates
    general, figures = rates.general, [column[~np.isnan(rates.strength)] for column in rates[1:]]
    names = [
        " ".join(model.triple(key)) if key >= 0 else model.closure.rules[~key].name
        for key in general.tolist()
    ]
    return Result(report=Strengths(Keyed.of(general, keys, figures), names))


def count_outside(inquiry: Inquiry, _number: int, settled: bytes) -> Result:
    model: Partition = thawed(settled)
    derived, inside = model.closure.derivations, positions(model.keys(), inquiry.keys)
    ids = ids_where(inside[derived.conclusion] < 0)
    fires = derived.fire(ids, (inside < 0) | np.append(inquiry.stands, True)[inside])
    at, premises = derived.premises_of(ids)
    is_axiom, rule = model.forms().is_schema(premises), own_rule_keys(model.closure)[derived.rule[ids]]
    at, key = (
        np.append(at[is_axiom], ids_where(rule < 0)),
        np.append(inside[premises[is_axiom]], rule[rule < 0]),
    )
    conclusion, wordings = derived.conclusion[ids[at]], Table(width=2)
    wordings.append(inquiry.wordings)
    reworded, rows = wordings.match((0,), key)

    topic, names = topics(
        model, ids_where((inside < 0) & model.closure.facts.holds & (model.owners() == model.number))
    )
    return Result(
        report=Answer(
            _distinct_pairs(
                np.append(key, wordings.rows[rows, 1]), np.append(conclusion, conclusion[reworded])
            ),
            _distinct_pairs(key[fires[at]], conclusion[fires[at]]),
            Counter(dict(zip(names, np.bincount(topic).tolist(), strict=True))),
        )
    )


def added(answers: Sequence[Answer]) -> Answer:
    return Answer(*(sum(counters, Counter[Any]()) for counters in zip(*answers, strict=True)))


def topics(model: Partition, ids: Ids) -> tuple[Ids, list[tuple[bool, str]]]:
    """Each statement's property or, for rdf:type, its class; as a position in the list, which says which."""
    _, predicate, value = model.statements.rows.take(ids, axis=0).T
    is_class, found = predicate == model.terms.named[v.TYPE], Table(width=2)
    topic = found.intern(np.column_stack([is_class, np.where(is_class, value, predicate)]))
    texts = model.terms.texts.take(found.rows[:, 1]).to_pylist()
    return topic, list(zip(map(bool, found.rows[:, 0]), texts, strict=True))


def _distinct_pairs(keys: Ids, conclusions: Ids) -> Counter[int]:
    pairs = Table(width=2)
    pairs.intern(np.column_stack([keys, conclusions]))
    return Counter(
        dict(zip(*(each.tolist() for each in np.unique(pairs.rows[:, 0], return_counts=True)), strict=True))
    )
