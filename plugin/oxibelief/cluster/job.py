"""The way in: a batch from files to a folder of results."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from distributed import Client, KilledWorker

from oxibelief.cluster.connection import connected
from oxibelief.cluster.folder import LAST, created, whole_folder
from oxibelief.cluster.intake import take_in
from oxibelief.cluster.memory import trimmed
from oxibelief.cluster.options import BatchOptions
from oxibelief.cluster.pieces import Piece, find_files
from oxibelief.cluster.stages import Stages
from oxibelief.cluster.tasks import Tasks
from oxibelief.errors import LimitError
from oxibelief.formats.options import Remarks
from oxibelief.progress import Progress, Silent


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
        with (
            whole_folder(str(out)) as folder,
            connected(scheduler, workers, memory) as client,
            trimmed(client),
        ):
            return _run(Tasks(client, progress), found, chosen, folder, remarks)
    except KilledWorker as error:
        raise LimitError(
            f"Workers kept dying in the task {str(error.task).rpartition('-')[0]}, most likely for lack of "
            "memory. Give more --partitions, a lower --piece-mb, or more memory"
        ) from None
    finally:
        progress.finish()


def _run(
    tasks: Tasks, files: list[Piece], options: BatchOptions, folder: str, remarks: Remarks
) -> BatchReport:
    intake = take_in(tasks, files, options, folder, remarks)
    stages = Stages(tasks, intake, options)
    stages.reason()
    stages.learn()
    written, coordinator = stages.write(folder), stages.coordinator
    if strays := sum(each.strays for each in stages.settled):
        remarks.notes.append(f"Triples that have feedback, but are neither asserted nor derived: {strays:,}")
    report = BatchReport(
        asserted=sum(each.asserted for each in stages.assessed),
        statements=sum(each.statements for each in stages.settled),
        derivations=sum(each.derivations for each in stages.settled),
        feedback_rows=intake.feedback_rows,
        partitions=tasks.partitions,
        copies=sum(each.copies for each in written),
        shuffled_bytes=tasks.shuffled,
        converged=coordinator.convergence.converged and all(each.converged for each in written),
        iterations=coordinator.convergence.iterations,
        base_rate=coordinator.base_rate,
        skipped=tuple(remarks.skipped),
        notes=tuple(
            dict.fromkeys([*remarks.notes, *(note for each in stages.assessed for note in each.notes)])
        ),
    )
    with created(folder, LAST) as file:
        file.write(
            json.dumps(
                asdict(report) | {"settings": asdict(intake.configuration.settings)}, indent=2
            ).encode()
        )
    return report
