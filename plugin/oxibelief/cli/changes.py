"""The commands that rename a resource, forget a user, and show what has changed."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from oxibelief.cli.common import (
    format_option,
    opened_or_served,
    print_json,
    print_trees,
    store_argument,
    tell,
)
from oxibelief.store.disk.address import read_address


@click.command()
@store_argument
@click.argument("old")
@click.argument("new")
def rename(store: Path, old: str, new: str) -> None:
    """Move a resource to a new IRI, or merge it into another.

    Its graphs, priors, scores and feedback go with it. A property, a graph or a user can be renamed too.
    """
    with opened_or_served(store) as kb:
        outcome = kb.rename(old, new)
    tell([*outcome.notes, f"Quads added: {outcome.added:,}, removed: {outcome.removed:,}"])


@click.command()
@store_argument
@click.argument("user")
def forget(store: Path, user: str) -> None:
    """Remove all of a user's votes, beliefs, verdicts and comments."""
    with opened_or_served(store) as kb:
        tell(kb.forget(user).notes)


@click.command()
@click.argument("old", type=click.Path(file_okay=False, path_type=Path))
@store_argument
@click.option(
    "--min-change",
    type=click.FloatRange(0, 1),
    default=0.01,
    show_default=True,
    metavar="P",
    help="How far a confidence must have moved.",
)
@click.option(
    "--limit", type=click.IntRange(0), default=100, show_default=True, help="How many of each kind to list."
)
@format_option("tree", "json")
def diff(old: Path, store: Path, min_change: float, limit: int, format_: str) -> None:
    """Compare a store with OLD, such as a backup of it.

    Show the statements gained and lost, the confidences that moved, and who has voted since.
    """
    with ExitStack() as stack:
        if read_address(old) and old.resolve() != store.resolve():  # only its own server can open it
            copy = Path(stack.enter_context(TemporaryDirectory(dir=old / "oxibelief")), "copy")
            with opened_or_served(old) as served:
                served.backup(copy)
            old = copy
        with opened_or_served(store) as kb:
            difference = kb.diff(old, min_change=min_change, limit=limit)
    if format_ == "json":
        print_json(difference)
    else:
        print_trees(difference.trees())
