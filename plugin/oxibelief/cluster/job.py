"""The stages of a batch, in order. The client holds only counts, and what all partitions share."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from distributed import Client, KilledWorker

from oxibelief.arrays.types import ids_where
from oxibelief.cluster import closing, halos, results
from oxibelief.cluster.assessing import Assessment, assess
from oxibelief.cluster.connection import connected
from oxibelief.cluster.folder import LAST, created, whole_folder
from oxibelief.cluster.intake import Intake, take_in
from oxibelief.cluster.learning import Coordinator, Whole
from oxibelief.cluster.options import BatchOptions
from oxibelief.cluster.partition import Common
from oxibelief.cluster.pieces import find_files
from oxibelief.cluster.tasks import Future, Result, Round, Tasks
from oxibelief.errors import InputError, LimitError
from oxibelief.formats.options import Remarks
from oxibelief.progress import Progress, Silent
from oxibelief.rdf.terms import short
from oxibelief.settings import DERIVATIONS_PER_STATEMENT

_FITTED_IN_TURN = "I1", "I2", "D1", "D2"


@dataclass(frozen=True)
class BatchReport:
    asserted: int
    statements: int
    derivations: int
    feedback_rows: int
    partitions: int
    copies: int  # of statements, in the partitions that need them besides their own
    shuffled_bytes: int
    converged: bool
    iterations: int
    base_rate: float
    skipped: tuple[str, ...]  # each bad row or line, with its place and cause
    notes: tuple[str, ...]


def batch(
    *files: Any,
    out: Any,
    scheduler: "Client | str | None" = None,
    workers: int | None = None,
    memory: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> BatchReport:
    """Score these files on a Dask cluster, and write the results to the new folder `out`.

    `scheduler` is a client or an address. Without one, a local cluster of so many `workers` is started, each
    with this much `memory`. The other options are those of `KnowledgeBase.load`, and of `BatchOptions`.
    """
    chosen, progress = BatchOptions(**options), progress or Silent()
    remarks = Remarks(chosen.skip_bad)
    found = find_files(files, remarks)
    try:
        with whole_folder(str(out)) as folder, connected(scheduler, workers, memory) as client:
            tasks = Tasks(client, progress)
            return _Job(tasks, take_in(tasks, found, chosen, folder, remarks), chosen, folder).run(remarks)
    except KilledWorker as error:
        raise LimitError(
            f"Workers kept dying in the task {str(error.task).rpartition('-')[0]}, most likely for lack of "
            "memory. Give more --partitions, a lower --piece-mb, or more memory"
        ) from None
    finally:
        progress.finish()


class _Job:
    def __init__(self, tasks: Tasks, intake: Intake, options: BatchOptions, folder: str) -> None:
        self._tasks, self._intake, self._options, self._folder = tasks, intake, options, folder
        self._common = Common(tasks.partitions, intake.common)
        self._settings, self._prefixes = intake.configuration

    def run(self, remarks: Remarks) -> BatchReport:
        tasks, common = self._tasks, self._tasks.share(self._common)
        evidence = tasks.each("Reading the evidence", assess, common, *self._intake.hand_over())
        found: list[Assessment] = evidence.reports
        voters, said, votes = _voters(found)
        if votes.any() and self._settings.model in _FITTED_IN_TURN:
            raise InputError(
                f"The model {self._settings.model} fits its voters one vote after another, which a batch "
                "cannot do. Use the model calibrated or voting"
            )
        asserted = sum(each.asserted for each in found)
        proofs = self._close(common, evidence.states, asserted)
        settled = tasks.each("Collecting the proofs", halos.settle, common, evidence.states, proofs)
        del evidence, proofs

        learns = self._settings.model == "calibrated" and any(each.judged for each in found)
        seeds = halos.Seeds(
            sorted({text for each in found for text in each.claimed}),
            any(each.has_rivals for each in settled.reports),
            learns,
            self._options.max_shared,
        )
        links = self._search(settled.states, seeds, any(each.has_strengths for each in found))

        def gather(stage: str, for_learning: bool) -> list[Future | None]:
            return tasks.deliver(tasks.each(stage, halos.post_halos, for_learning, settled.states, links))

        features = sorted({text for each in found for text in each.features})
        premises = sum(each.premises for each in settled.reports)
        whole = Whole(replace(self._common, voters=voters, features=features), said, premises)
        coordinator = Coordinator(whole, ids_where(votes.any(axis=1)))
        if learns:
            coordinator.learn(tasks, gather("Gathering the judged statements", True))
        gathered = gather("Gathering the proofs", False)
        settled.states = links = []
        output = results.Output(whole, coordinator.learned, self._folder, self._options.nquads)
        written = tasks.each("Weighing the evidence", results.solve, tasks.share(output), gathered).reports

        ids, beta = coordinator.voters()
        counts = dict(zip(("true_votes", "false_votes"), votes[ids].T, strict=True))
        results.write_reliabilities(
            self._folder, "user", [voters[voter] for voter in ids.tolist()], beta, counts
        )
        results.write_priors(self._folder, *coordinator.terms())
        report = BatchReport(
            asserted=asserted,
            statements=sum(each.statements for each in settled.reports),
            derivations=sum(each.derivations for each in settled.reports),
            feedback_rows=self._intake.feedback_rows,
            partitions=tasks.partitions,
            copies=sum(each.copies for each in written),
            shuffled_bytes=tasks.shuffled,
            converged=coordinator.convergence.converged and all(each.converged for each in written),
            iterations=coordinator.convergence.iterations,
            base_rate=coordinator.base_rate,
            skipped=tuple(remarks.skipped),
            notes=tuple(dict.fromkeys([*remarks.notes, *(note for each in found for note in each.notes)])),
        )
        with created(self._folder, LAST) as file:
            file.write(json.dumps(asdict(report) | {"settings": asdict(self._settings)}, indent=2).encode())
        return report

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
        states = self._until_quiet("Applying the rules", first, closing.continue_closure, check)
        return tasks.deliver(tasks.each("Sending the proofs", closing.post_proofs, None, states))

    def _search(self, settled: list[Future], seeds: halos.Seeds, has_strengths: bool) -> list[Future]:
        tasks, stage = self._tasks, "Finding what depends on what"
        first = tasks.each(stage, halos.begin_marking, has_strengths, settled)
        links = self._until_quiet(stage, first, halos.continue_marking)

        def check(reports: Sequence[halos.Searched], _new: Any) -> None:
            *sizes, everywhere = np.sum([report.sizes for report in reports], axis=0).tolist()
            if everywhere > seeds.most:
                raise self._options.too_much(
                    "To compare the sources, every partition needs all statements of their properties"
                    if seeds.claimed
                    else "To tell which values are rivals, every partition needs the statements of owl:sameAs"
                )
            if max(sizes) + everywhere > seeds.most or any(report.is_overrun for report in reports):
                _, statement = max(tasks.each(stage, halos.name_busiest, None, settled, links).reports)
                raise self._options.too_much(
                    f"Proofs, feedback or constraints tie the graph together, most of all by {statement}, "
                    "and one partition would need all that is tied"
                )

        first = tasks.run(stage, halos.grow_halos, ((seeds, state, None) for state in links))
        links = first.states
        return self._until_quiet(stage, first, halos.grow_halos, check, seeds)

    def _until_quiet(
        self,
        stage: str,
        last: Round,
        function: Callable[..., Result],
        check: Callable[[Any, Any], None] | None = None,
        *shared: Any,
    ) -> list[Future]:
        """Run `function` on the partitions that have messages, until none has. The first states are replaced.

        `check` is given each partition's latest report, and those that are new.
        """
        states, reports, rounds = last.states, list(last.reports), 1
        while True:
            if check:
                check(reports, last.reports)
            inboxes = self._tasks.deliver(last)
            if not (busy := [number for number, inbox in enumerate(inboxes) if inbox is not None]):
                return states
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


def _voters(found: Sequence[Assessment]) -> tuple[list[str], Any, Any]:
    """Their names; and for each, what `Teachers` counts, and their true and false votes."""
    voters = sorted({name for each in found for name in each.voters})
    position = {name: at for at, name in enumerate(voters)}
    said, votes = np.zeros((2, len(voters), 2), np.int64)
    for each in found:
        at = [position[name] for name in each.voters]
        said[at] += each.said
        votes[at] += each.votes
    return voters, said, votes
