"""The closure, in rounds. Each partition applies the rules to what it has, and posts what others need."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import Column, Table, grown
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct, ids_where
from oxibelief.closure.closure import ClosureTooLargeError
from oxibelief.closure.rules import Rule
from oxibelief.cluster.parcels import Parcel, pack, unpack
from oxibelief.cluster.partition import Common, Partition
from oxibelief.cluster.routes import is_joined_at_home, is_route, routes
from oxibelief.cluster.tasks import EVERYONE, Result, by_receiver, frozen, opened, thawed
from oxibelief.settings import DERIVATIONS_PER_STATEMENT
from oxibelief.store.limits import closure_limit


class Closed(NamedTuple):
    derivations: int  # of its own statements, as far as it has found them
    broadcast: Counter[str]  # the statements that have just gone to every partition, by property


class _Sent(Table):
    """Rows of a statement and a partition, with what that knows of it: 1 if it holds, and 2 if as a step."""

    level = Column(np.int8)

    def __init__(self) -> None:
        super().__init__(width=2)


class _Closing(Partition):
    def __init__(self, common: Common, number: int) -> None:
        super().__init__(common, number)
        self.has_equality = self.configuration.settings.rules == "owl-sameas"
        self._sent, self._at_owner = _Sent(), np.zeros(0, np.int8)
        self._received = 0

    def begin(self, evidence: Parcel) -> None:
        rules, items = self.read_rules()
        ids = unpack(self, evidence, with_evidence=False).statements
        rules += routes(rules, has_equality=self.has_equality)
        self._apply(ids, evidence.holds, evidence.is_step, NO_IDS, rules, items)

    def take_in(self, parcels: list[Parcel]) -> None:
        arrived = [unpack(self, parcel).statements for parcel in parcels]
        ids, facts = distinct(*arrived), self.closure.facts
        steps = distinct(*(each[parcel.is_step] for each, parcel in zip(arrived, parcels, strict=True)))
        self._at_owner = grown(self._at_owner, len(self.statements))
        self._at_owner[ids] = np.maximum(self._at_owner[ids], 1)
        self._at_owner[steps] = 2
        # To the closure, a step from elsewhere is like a statement with votes: it may hold in its own right.
        self._apply(ids, facts.asserted[ids], facts.voted_on[ids] | (self._at_owner[ids] == 2), ids)

    def post(self) -> Result:
        facts, matches, owners = self.closure.facts, self.closure.matches, self.owners()
        level = facts.holds.astype(np.int8) + facts.is_step
        self._at_owner = grown(self._at_owner, len(level))
        concluded = ids_where((level > self._at_owner[: len(level)]) & (owners != self.number))
        self._at_owner[concluded] = level[concluded]

        rules = self.closure.rules
        routed = ids_where(np.array(list(map(is_route, rules)))[matches.rule])
        routed = routed[owners[matches.last_premises(routed)] == self.number]
        has_pivot = np.array([rule.counted is not None for rule in rules])[matches.rule[routed]]
        receivers = np.where(has_pivot, self.term_owners(matches.conclusion[routed]), EVERYONE)
        self._sent.intern(
            np.column_stack([matches.last_premises(routed), receivers])[receivers != self.number]
        )
        news = ids_where(level[self._sent.rows[:, 0]] > self._sent.level)
        ids, receivers = self._sent.rows[news].T
        broadcast = ids[(receivers == EVERYONE) & (self._sent.level[news] == 0)]
        self._sent.level[news] = level[ids]

        ids, receivers = np.append(ids, concluded), np.append(receivers, owners[concluded])
        outbox = {receiver: frozen(pack(self, ids[at])) for receiver, at in by_receiver(receivers)}
        derivations = int((owners[self.closure.derivations.conclusion] == self.number).sum())
        properties = Counter(self.terms.texts.take(self.statements.rows[broadcast, 1]).to_pylist())
        return Result(frozen(self), outbox if self.partitions > 1 else {}, Closed(derivations, properties))

    def findings(self) -> tuple[Ids, Ids]:
        """The derivations and the matches of constraints, less most of those that others have found too."""
        rules, is_own, found = self.closure.rules, self.owners() == self.number, []
        at_home = np.array([is_joined_at_home(rule, has_equality=self.has_equality) for rule in rules])
        for table in self.closure.derivations, self.closure.matches:
            premises, row = table.premises.rows.T
            is_mine = (np.bincount(row[is_own[premises]], minlength=len(table)) > 0) | ~at_home[table.rule]
            found.append(ids_where(is_mine & ~np.array(list(map(is_route, rules)))[table.rule]))
        return found[0], found[1]

    def _apply(
        self,
        ids: Ids,
        asserted: Flags,
        voted_on: Flags,
        elsewhere: Ids,
        rules: list[Rule] | None = None,
        items: Ids | None = None,
    ) -> None:
        settings, self._received = self.configuration.settings, self._received + len(ids)
        most = settings.max_derivations + DERIVATIONS_PER_STATEMENT * self._received
        try:
            self.closure.update(
                ids,
                asserted,
                voted_on,
                self.rulebook.lexicon(self.terms),
                linear=settings.model not in ("D1", "D2"),
                most=most,
                rules=rules,
                items=items,
                elsewhere=elsewhere,
            )
        except ClosureTooLargeError as error:
            raise closure_limit(error, most, self.statements, self.terms, self.configuration) from None


def begin_closure(common: Common, number: int, evidence: bytes) -> Result:
    model = _Closing(common, number)
    model.begin(thawed(evidence))
    return model.post()


def continue_closure(state: bytes, inbox: list[bytes]) -> Result:
    model: _Closing = thawed(state)
    model.take_in(list(opened(inbox)))
    return model.post()


def post_proofs(_shared: None, _number: int, state: bytes) -> Result:
    """A derivation goes to its conclusion's partition, and the matches for one owner of values go to one."""
    model: _Closing = thawed(state)
    (derived, matched), closure, owners = model.findings(), model.closure, model.owners()
    is_counted = np.array([rule.counted is not None for rule in closure.rules])[closure.matches.rule[matched]]
    homes = np.where(
        is_counted,
        model.term_owners(closure.matches.conclusion[matched]),
        owners[closure.matches.last_premises(matched)],
    )
    derivations, matches = (
        dict(by_receiver(owners[closure.derivations.conclusion[derived]])),
        dict(by_receiver(homes)),
    )
    parcels = (
        (
            receiver,
            pack(
                model,
                derivations=derived[derivations.get(receiver, NO_IDS)],
                matches=matched[matches.get(receiver, NO_IDS)],
            ),
        )
        for receiver in sorted({*derivations, *matches})
    )
    return Result(outbox={receiver: frozen(parcel) for receiver, parcel in parcels})
