"""The commands that run SPARQL."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from oxibelief.cli.common import opened_or_served, store_argument, tell

_network_option = click.option("--allow-network", is_flag=True, help="Let SERVICE and LOAD make requests.")


@click.command()
@store_argument
@click.argument("sparql")
@click.option(
    "--format",
    type=click.Choice(["table", "csv", "tsv", "json", "xml", "turtle"], case_sensitive=False),
    default="table",
    show_default=True,
)
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), metavar="P", help="See only statements this likely."
)
@_network_option
def query(store: Path, sparql: str, format: str, min_confidence: float | None, allow_network: bool) -> None:
    """Run a SPARQL query: its text, a file, or - for standard input."""
    from oxibelief.cli.results import print_results

    text = _text(sparql)
    with opened_or_served(store) as kb, _ended_by_ctrl_c():
        results = kb.query(text, min_confidence=min_confidence, allow_network=allow_network)
        print_results(results, format, kb.prefixes, text)
        del results  # they would keep the store open


@click.command()
@store_argument
@click.argument("sparql")
@_network_option
def update(store: Path, sparql: str, allow_network: bool) -> None:
    """Run a SPARQL update: its text, a file, or - for standard input."""
    text = _text(sparql)
    with opened_or_served(store, create=True) as kb:
        outcome = kb.update(text, allow_network=allow_network)
    tell([*outcome.notes, f"Quads added: {outcome.added:,}, removed: {outcome.removed:,}"])


@contextmanager
def _ended_by_ctrl_c() -> Iterator[None]:
    """Oxigraph cannot cancel a query, and Python would wait for its end. So the signal ends the process."""
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _text(argument: str) -> str:
    if argument != "-" and not os.path.isfile(argument):
        if len(argument.split()) == 1 and "{" not in argument:
            raise click.BadParameter(f"there is no file {argument!r}", param_hint="SPARQL")
        return argument
    try:
        return (sys.stdin.buffer.read() if argument == "-" else Path(argument).read_bytes()).decode(
            "utf-8-sig"
        )
    except UnicodeDecodeError:
        raise click.BadParameter(f"{argument} is not UTF-8 text", param_hint="SPARQL") from None
