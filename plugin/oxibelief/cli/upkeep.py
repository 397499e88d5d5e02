"""The commands that look after a store."""

from dataclasses import asdict
from pathlib import Path

import click

from oxibelief.cli.common import (
    format_option,
    note,
    opened_or_served,
    print_json,
    print_table,
    store_argument,
    tell,
)


@click.command()
@store_argument
@click.argument("assignments", nargs=-1, metavar="[NAME=VALUE]...")
def config(store: Path, assignments: tuple[str, ...]) -> None:
    """Show or change the settings. NAME= restores a default, and NAME alone prints a value."""
    from oxibelief.settings import FIELDS, field_named, parse_setting

    parts = [assignment.partition("=") for assignment in assignments]
    asked = [field_named(name).name for name, equals, _ in parts if not equals]
    changes = {
        field_named(name).name: parse_setting(name, value) if value else None
        for name, equals, value in parts
        if equals
    }
    with opened_or_served(store, create=bool(changes)) as kb:
        if changes:
            tell(kb.configure(**changes).notes)
        values = asdict(kb.settings)
    for name in asked:
        click.echo(values[name])
    if not assignments:
        rows = (
            [name, str(values[name]), str(field.default), field.metadata["help"]]
            for name, field in FIELDS.items()
        )
        print_table(["setting", "value", "default", "meaning"], rows)


@click.command()
@store_argument
@format_option("table", "json")
def status(store: Path, format_: str) -> None:
    """Count what the store holds, and say whether inference converged."""
    with opened_or_served(store) as kb:
        summary = kb.status()
    if format_ == "json":
        print_json(summary)
        return
    lines = {
        name.replace("_", " "): f"{count:,}" for name, count in asdict(summary).items() if type(count) is int
    }
    sweeps = f"{lines.pop('iterations')} iterations, residual {summary.residual:.2g}"
    lines |= {
        "model": summary.model,
        "base rate": f"{summary.base_rate:.3f}",
        "converged": f"yes ({sweeps})" if summary.converged else f"NO ({sweeps}); confidences are rough",
    }
    width = max(map(len, lines))
    click.echo("\n".join(f"{name:<{width}}  {text}" for name, text in lines.items()))


@click.command()
@store_argument
def refresh(store: Path) -> None:
    """Recompute everything from your graphs."""
    with opened_or_served(store) as kb:
        note(f"Computed quads changed: {kb.refresh():,}")


@click.command()
@store_argument
@click.argument("copy", type=click.Path(path_type=Path))
def backup(store: Path, copy: Path) -> None:
    """Copy the store to a new folder, also while it is being served."""
    with opened_or_served(store) as kb:
        kb.backup(copy)
    note(f"Copied to {copy}")
