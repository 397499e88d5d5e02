"""What the commands share."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from oxibelief.store.disk.address import read_address

if TYPE_CHECKING:
    from oxibelief.curation.trees import Node
    from oxibelief.knowledge_base import KnowledgeBase

store_argument = click.argument("store", metavar="KB", type=click.Path(file_okay=False, path_type=Path))

# Data can hold terminal escape codes, which must be shown and not obeyed.
_VISIBLE = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}


def format_option(*choices: str) -> Callable[[Any], Any]:
    """The first is the default."""
    return click.option(
        "--format", "format_", type=click.Choice(choices), default=choices[0], show_default=True
    )


@contextmanager
def opened(store: Path | None, *, create: bool = False) -> Iterator["KnowledgeBase"]:
    """The knowledge base in this folder, with a progress bar for long work on a terminal."""
    from oxibelief.knowledge_base import KnowledgeBase

    progress = None
    if sys.stderr.isatty():
        from oxibelief.cli.progress import TerminalProgress

        progress = TerminalProgress()
    with KnowledgeBase(store, create=create, progress=progress) as kb:
        if kb.repaired:
            note(
                f"The store had changed since it was last closed; {kb.repaired:,} computed quads were mended"
            )
        yield kb


@contextmanager
def opened_or_served(store: Path, *, create: bool = False) -> Iterator["KnowledgeBase"]:
    """The same, or a stand-in that asks the server that holds the folder."""
    if read_address(store):
        from oxibelief.server.remote import RemoteKnowledgeBase

        if server := RemoteKnowledgeBase.holding(store):
            yield cast("KnowledgeBase", server)
            return
    with opened(store, create=create) as kb:
        yield kb


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(message, err=True)


def tell(notes: Iterable[str]) -> None:
    """The same, for notes that may quote the data."""
    for message in notes:
        note(visible(message))


def visible(text: str) -> str:
    return text.translate(_VISIBLE)


def print_json(result: object) -> None:
    """The same document as the server's."""
    from oxibelief.server.records import to_json

    click.echo(json.dumps(to_json(result), indent=2))


def print_trees(roots: Iterable["Node"]) -> None:
    trees = ([visible(line) for line in root.lines()] for root in roots)
    click.echo("\n\n".join("\n".join([click.style(top, bold=True), *rest]) for top, *rest in trees))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns. Cells are never cut or wrapped, so that they can be copied and piped."""
    lines = [list(header), *([visible(cell) for cell in row] for row in rows)]
    widths = [min(60, max(map(len, column))) for column in zip(*lines, strict=True)]
    text = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    click.secho(text[0], bold=True)
    if rows_text := "\n".join(text[1:]):
        click.echo(rows_text)
