"""The stages of a batch after reading, in order. The client holds only counts, and what all share."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oxibelief import vocabulary as v
from oxibelief.arrays.types import ids_where
from oxibelief.cluster import closing, halos, hubs, results, sources, strengths
from oxibelief.cluster.assessing import Assessment, assess
from oxibelief.cluster.intake import Intake
from oxibelief.cluster.learning import Coordinator, Whole, prepare
from oxibelief.cluster.lockstep import in_lockstep
from oxibelief.cluster.options import BatchOptions
from oxibelief.cluster.partition import Common
from oxibelief.cluster.settling import Settled, settle
from oxibelief.cluster.tasks import Future, Result, Round, Tasks
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.terms import short
from oxibelief.settings import DERIVATIONS_PER_STATEMENT

_LEARNING_SIZE = 2  # the memory that learning takes for a judged statement, in statements of a partition
_COPIES_EACH = 4  # statements that one use of a hub may bring into a halo
_FITTED_IN_TURN = "I1", "I2", "D1", "D2"


class Stages:
    """Each method runs one, and keeps what the later ones need."""

    def __init__(self, tasks: Tasks, intake: Intake, options: BatchOptions) -> None:
        self._tasks, self._intake, self._options = tasks, intake, options
        self._common = Common(tasks.partitions, intake.common)
        self._settings, self._prefixes = intake.configuration
        self._links: list[Future] = []

    def reason(self) -> None:
        tasks, common = self._tasks, self._tasks.share(self._common)
        evidence = tasks.each("Reading the evidence", assess, common, *self._intake.hand_over())
        self._voters, self._votes = _voters(evidence.reports)
        self.assessed: list[Assessment] = [each._replace(voters=[]) for each in evidence.reports]
        evidence.reports = []
        if self._votes.any() and self._settings.model in _FITTED_IN_TURN:
            raise InputError(
                f"The model {self._settings.model} fits its voters one vote after another, which a batch "
                "cannot do. Use the model calibrated or voting"
            )
        proofs = self._close(common, evidence.states, sum(each.asserted for each in self.assessed))
        features = sorted({text for each in self.assessed for text in (*each.features, *each.claimed)})
        self._common = replace(self._common, voters=self._voters, features=features)
        settled = tasks.each(
            "Collecting the proofs", settle, tasks.share(self._common), evidence.states, proofs
        )
        self._states = settled.states
        self.settled: list[Settled] = settled.reports

    def learn(self) -> None:
        """Where hubs turn out to be entangled, it starts again, and cuts only at those that are busier."""
        busy = min(hubs.BUSY, self._options.max_shared // _COPIES_EACH)
        if self._settings.inference == "plain":
            busy = hubs.HEAVIEST
        while True:
            try:
                return self._learn(busy)
            except hubs.EntangledError as error:
                busy = min(2 * error.load, hubs.HEAVIEST)

    def _learn(self, busy: int) -> None:
        """The judged statements bear on strengths, and are prepared again if those or sources matter."""
        tasks, assessed, settled = self._tasks, self.assessed, self.settled
        is_calibrated = self._settings.model == "calibrated"
        learns = is_calibrated and any(each.judged for each in assessed)
        derived = {topic for each in settled for topic in each.derived}
        blames = is_calibrated and any(each.matched & derived for each in settled)
        self._is_central = any(each.has_links for each in settled) or bool(
            self._common.quads.having(2, [v.BOTH_ITEMS]).any()
        )
        seeds = halos.Seeds(
            claimed=sorted({text for each in assessed for text in each.claimed}),
            is_central=self._is_central,
            has_rivals=any(each.has_rivals for each in settled),
            learns=learns,
            learns_strengths=blames or (learns and any(each.derivations for each in settled)),
            blames=blames,
            most=self._options.max_shared,
        )
        said = np.sum([each.said for each in settled], axis=0)
        premises, asserted = sum(each.premises for each in settled), sum(each.asserted for each in assessed)
        self._whole = Whole(self._common, said, premises, asserted)

        def prepared() -> Round:
            if not learns and not len(self._whole.cut.keys):
                return Round([], [], [])
            gathered = self._gather("Gathering the judged statements", halos.FOR_LEARNING, self._learners())
            whole = tasks.share(self._whole)
            return tasks.run("Preparing to learn", prepare, ((whole, *each) for each in enumerate(gathered)))

        has_strengths = any(each.has_strengths for each in assessed)
        self._search(seeds, has_strengths, busy)
        sweepers = prepared() if seeds.learns_strengths else None
        self._strengths = self._learn_strengths(sweepers) if sweepers else None
        if self._strengths and self._strengths.names:
            self._whole, sweepers = replace(self._whole, strengths=self._strengths.rates), None
            if not has_strengths:
                self._search(seeds, True, busy)
        self._compared: list[tuple[int, Future]] = []
        if seeds.claimed:
            sweepers = None
            self._compare_sources(seeds.claimed)
        self.coordinator = Coordinator(self._whole, ids_where(self._votes.sum(axis=1) > 0))
        if learns or len(self._whole.cut.keys):
            self.coordinator.learn(tasks, sweepers or prepared())

    def write(self, folder: str) -> list[results.Written]:
        gathered = self._gather("Gathering the proofs", halos.WHOLE)
        self._states = self._links = []
        output = results.Output(
            self._whole, self.coordinator.learned, folder, self._options.nquads, self._is_central
        )
        written = self._tasks.each(
            "Weighing the evidence", results.solve, self._tasks.share(output), gathered
        )

        inboxes = self._tasks.deliver(written)
        calls = ((state, inboxes[number]) for number, state in self._compared)
        records = self._tasks.run("Rating the sources", sources.tally, calls).reports
        results.write_sources(folder, sources.added(records) if records else None, self._voters)
        ids, beta = self.coordinator.voters()
        counts = dict(zip(("true_votes", "false_votes"), self._votes[ids].T, strict=True))
        results.write_reliabilities(folder, "user", [self._voters[at] for at in ids.tolist()], beta, counts)
        results.write_priors(folder, *self.coordinator.terms())
        results.write_strengths(folder, self._strengths)
        return written.reports

    def _gather(self, stage: str, kind: int, among: range | None = None) -> list[Future | None]:
        tasks, among = self._tasks, among or range(self._tasks.partitions)
        posted = tasks.each(stage, halos.post_halos, (kind, among), self._states, self._links)
        return tasks.deliver(posted, receivers=among.stop)

    def _learners(self) -> range:
        """The partitions that learn. Each returns sums for all its voters in every sweep, so few are best."""
        tasks, judged = self._tasks, sum(each.judged for each in self.assessed)
        share = _LEARNING_SIZE * judged / max(1, sum(each.statements for each in self.settled))
        count = min(tasks.partitions, tasks.threads * ceil(share * tasks.partitions / tasks.threads))
        # Hubs hear from all factors, with votes or without, and first from those that all partitions have.
        return range(1, 1 + tasks.partitions) if len(self._whole.cut.keys) else range(count)

    def _compare_sources(self, claimed: Sequence[str]) -> None:
        tasks, stage = self._tasks, "Comparing the sources"
        shared = tasks.share(sources.Comparing(self._whole, claimed, self._is_central))
        gathered = self._gather(stage, halos.FOR_SOURCES, range(1) if self._is_central else None)
        found = in_lockstep(tasks, stage, sources.compare, [(shared, *each) for each in enumerate(gathered)])
        taking_part = [number for number, scores in enumerate(found.reports) if scores is not None]
        self._compared = [(number, found.states[number]) for number in taking_part]
        self._whole = replace(self._whole, scores=found.reports[taking_part[0]])
        self._states = tasks.each(
            stage, sources.take_consensus, None, self._states, tasks.deliver(found)
        ).states

    def _learn_strengths(self, prepared: Round) -> strengths.Strengths:
        tasks, stage = self._tasks, "Testing the axioms"
        known = (
            self._common,
            self._gather(stage, halos.FOR_STRENGTHS, range(1))[0],
            [cases for _, cases in prepared.reports],
        )
        (found,) = tasks.run(stage, strengths.learn_strengths, [(*known, None)]).reports
        if isinstance(found, strengths.Inquiry):
            answers = tasks.each(stage, strengths.count_outside, tasks.share(found), self._states).reports
            (found,) = tasks.run(
                stage, strengths.learn_strengths, [(*known, strengths.added(answers))]
            ).reports
        assert isinstance(found, strengths.Strengths)
        return found

    def _close(self, common: Future, evidence: list[Future], asserted: int) -> list[Future | None]:
        """Returns each partition's derivations and matches."""
        tasks, broadcast = self._tasks, Counter[str]()
        most = self._settings.max_derivations + DERIVATIONS_PER_STATEMENT * asserted

        def check(reports: Sequence[closing.Closed], new: Sequence[closing.Closed]) -> None:
            for report in new:
                broadcast.update(report.broadcast)
            if broadcast.total() > self._options.max_shared:
                property_ = short(broadcast.most_common(1)[0][0], self._prefixes)
                raise self._options.too_much(
                    f"The rules need the statements of {property_} in every partition"
                )
            if sum(report.derivations for report in reports) > most:
                raise LimitError(
                    f"The closure would have over {most:,} derivations, and was still growing. Check the "
                    "transitive properties and your own rules, or give a higher max_derivations with --set"
                )

        first = tasks.each("Applying the rules", closing.begin_closure, common, evidence)
        states = self._until_quiet("Applying the rules", first, closing.continue_closure, check).states
        return tasks.deliver(tasks.each("Sending the proofs", closing.post_proofs, None, states))

    def _search(self, seeds: halos.Seeds, has_strengths: bool, busy: int) -> None:
        tasks, stage = self._tasks, "Finding what depends on what"
        first = tasks.each(stage, halos.begin_marking, (has_strengths, busy), self._states)
        marked = self._until_quiet(stage, first, halos.continue_marking)
        self._whole = replace(self._whole, cut=hubs.Cut.of(*marked.reports))
        links, marked.states = marked.states, []
        seeds = seeds._replace(has_hubs=len(self._whole.cut.keys) > 0)

        def check(reports: Sequence[halos.Searched], _new: Any) -> None:
            sizes = np.sum([report.sizes for report in reports], axis=0)
            everywhere, largest = sizes[-1], sizes[:-1].reshape(len(halos.KINDS), -1).max(axis=1)
            if everywhere > seeds.most:
                raise self._options.too_much(
                    "To tell which values are rivals, every partition needs the statements of owl:sameAs"
                )
            if seeds.is_central and largest[halos.FOR_SOURCES] > seeds.most:
                raise self._options.too_much(
                    "With owl:sameAs or ob:BothItems, one worker needs all that the sources speak to"
                )
            if largest[halos.FOR_STRENGTHS] > seeds.most:
                raise self._options.too_much(
                    "To find the axioms that often fail, one worker needs them and the proofs of all clashes"
                )
            if largest.max() + everywhere > seeds.most or any(report.is_overrun for report in reports):
                _, statement = max(tasks.each(stage, halos.name_busiest, None, self._states, links).reports)
                raise self._options.too_much(
                    f"Proofs, feedback or constraints tie the graph together, most of all by {statement}, "
                    "and one partition would need all that is tied"
                )

        homes = self._until_quiet(
            stage, tasks.each(stage, halos.begin_homing, None, links), halos.continue_homing
        ).states
        first = tasks.each(stage, halos.begin_growing, seeds, links, homes)
        links, homes = first.states, []
        self._links = self._until_quiet(stage, first, halos.continue_growing, check, seeds).states

    def _until_quiet(
        self,
        stage: str,
        last: Round,
        function: Callable[..., Result],
        check: Callable[[Any, Any], None] | None = None,
        *shared: Any,
    ) -> Round:
        """Run `function` on the partitions that have messages, until none has. The first states are replaced.

        `check` is given each partition's latest report, and those that are new.
        """
        states, reports, rounds = last.states, list(last.reports), 1
        while True:
            if check:
                check(reports, last.reports)
            inboxes = self._tasks.deliver(last)
            if not (busy := [number for number, inbox in enumerate(inboxes) if inbox is not None]):
                return Round(states, [], reports)
            rounds += 1
            calls = ((*shared, _taken(states, number), _taken(inboxes, number)) for number in busy)
            last = self._tasks.run(f"{stage}, round {rounds}", function, calls)
            for number, state, report in zip(busy, last.states, last.reports, strict=True):
                states[number], reports[number] = state, report
            last.states = []


def _taken(futures: list[Future], at: int) -> Future:
    """So that Dask can let go of it as soon as it has been used."""
    future, futures[at] = futures[at], None
    return future


def _voters(found: Sequence[Assessment]) -> tuple[list[str], NDArray[np.int64]]:
    """Their names, and the true and the false votes of each."""
    voters = sorted({name for each in found for name in each.voters})
    position, votes = {name: at for at, name in enumerate(voters)}, np.zeros((len(voters), 2), np.int64)
    for each in found:
        votes[[position[name] for name in each.voters]] += each.votes
    return voters, votes
