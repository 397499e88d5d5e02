"""The command that scores files on a cluster."""

import signal
import sys
import time
from datetime import timedelta
from typing import Any

import click

from oxibelief.cli.common import note, tell
from oxibelief.cli.files import load
from oxibelief.progress import Progress, Silent

_NOT_FOR_A_BATCH = "store", "files", "replace", "keep_confirmed"


class _LoggedProgress(Silent):
    """A line for each stage, since a long job's messages often go to a file."""

    def __init__(self) -> None:
        self._began, self._last = time.monotonic(), ""

    def stage(self, name: str) -> None:
        if name != self._last:
            note(f"{timedelta(seconds=round(time.monotonic() - self._began))} {name}")
        self._last = name


def _settings(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{odd[0]!r} is not NAME=VALUE, such as rules=rdfs")
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--out", required=True, metavar="DIR", help="A new folder for the results.")
@click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster, and start none.")
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Of the local cluster. [default: one a core]"
)
@click.option("--memory", metavar="SIZE", help="Limit on each local worker, such as 4GB.")
@click.option("--partitions", type=click.IntRange(1), metavar="N", help="[default: by the size of the files]")
@click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_settings,
    help="A setting, as for config.",
)
@click.option("--nquads", is_flag=True, help="Also write N-Quads, with the confidences as annotations.")
@click.option(
    "--piece-mb", type=float, metavar="N", help="Read larger files in pieces of this size. [default: 64]"
)
@click.option(
    "--max-shared",
    type=click.IntRange(0),
    metavar="N",
    help="Limit on the statements that a partition needs from others. [default: 2000000]",
)
def batch(files: tuple[str, ...], **options: Any) -> None:
    """Score files that are too large for one store, on a Dask cluster.

    It reads what `load` reads, from paths or from URLs such as s3://bucket/graph/, and writes Parquet.
    """
    from oxibelief.cluster import batch

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the unfinished folder is removed
    progress: Progress = _LoggedProgress()
    if sys.stderr.isatty():
        from oxibelief.cli.progress import TerminalProgress

        progress = TerminalProgress()
    report = batch(
        *files, progress=progress, **{name: value for name, value in options.items() if value is not None}
    )
    tell([*(f"Skipped {fault}" for fault in report.skipped), *report.notes])
    if not report.converged:
        note("Inference stopped before it had settled, so some confidences may be off")
    note(f"Statements: {report.statements:,}, asserted: {report.asserted:,}")


batch.params += [option for option in load.params if option.name not in _NOT_FOR_A_BATCH]
