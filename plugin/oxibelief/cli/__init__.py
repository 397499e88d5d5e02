"""The `oxibelief` command. Modules here import heavy libraries inside functions, so that --help is quick."""

import os
import sys
from collections.abc import Sequence
from glob import glob
from importlib import import_module
from typing import Any

import click

from oxibelief.errors import OxibeliefError

# Each command is the function of that name in its module.
_MODULES = {
    "demo": "demo",
    "load": "files",
    "query": "sparql",
    "update": "sparql",
    "vote": "voting",
    "comment": "voting",
    "explain": "curation",
    "review": "curation",
    "check": "curation",
    "users": "quality",
    "evaluate": "quality",
    "sample": "auditing",
    "audit": "auditing",
    "export": "files",
    "batch": "batching",
    "config": "upkeep",
    "status": "upkeep",
    "refresh": "upkeep",
    "backup": "upkeep",
    "diff": "changes",
    "rename": "changes",
    "forget": "changes",
    "serve": "serving",
    "accounts": "serving",
}


class _Commands(click.Group):
    def main(self, args: Sequence[str] | None = None, *others: Any, **options: Any) -> Any:
        if args is None and os.name == "nt":
            args = _with_paths_expanded(sys.argv[1:])
        return super().main(args, *others, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(import_module(f"oxibelief.cli.{_MODULES[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)
        except (OxibeliefError, OSError) as error:
            raise click.ClickException(str(error)) from error


def _with_paths_expanded(arguments: Sequence[str]) -> list[str]:
    """Windows shells leave this to the program. Click would also replace `$x` in SPARQL, and `%x%`."""
    arguments = [os.path.expanduser(each) if each.startswith(("~/", "~\\")) else each for each in arguments]
    if arguments[:1] != ["load"]:
        return arguments
    return [
        match
        for each in arguments
        for match in (not os.path.exists(each) and sorted(glob(each, recursive=True))) or [each]
    ]


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="oxibelief")
def main() -> None:
    """Say how likely each triple is to be true. Start with `oxibelief demo`."""
