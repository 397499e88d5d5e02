"""Running the server, and its accounts."""

import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from oxibelief.cli.common import note, opened, print_table, store_argument
from oxibelief.errors import InputError
from oxibelief.server.options import ServerOptions

_DEFAULTS = ServerOptions()


def _option(flag: str, name: str, help_: str, **settings: Any) -> Callable[[Any], Any]:
    return click.option(
        flag, name, default=getattr(_DEFAULTS, name), show_default=True, help=help_, **settings
    )


@click.command()
@store_argument
@_option("--bind", "bind", "The address to listen on.", metavar="ADDRESS")
@_option("--port", "port", "0 picks a free one.", type=click.IntRange(0, 65535), metavar="PORT")
@_option("--base-url", "base_url", "The URL or path at which a reverse proxy publishes it.", metavar="URL")
@_option("--read-only", "read_only", "Refuse every write.", is_flag=True)
@_option("--anonymous-read", "anonymous_read", "Let anyone read, votes included.", is_flag=True)
@_option("--allow-host", "allow_hosts", "Also answer to this host name.", multiple=True, metavar="NAME")
@_option("--allow-origin", "allow_origins", "Let its web pages in.", multiple=True, metavar="ORIGIN")
@_option("--allow-network", "allow_network", "Allow SERVICE and LOAD.", is_flag=True)
@_option(
    "--timeout",
    "timeout_seconds",
    "Stop longer queries.",
    type=click.FloatRange(0, 10**6, min_open=True),
    metavar="SECONDS",
)
@_option("--max-request", "max_request_mb", "Refuse larger requests.", type=click.IntRange(1), metavar="MB")
@_option(
    "--max-memory", "max_memory_mb", "Stop a worker that needs more.", type=click.IntRange(1), metavar="MB"
)
@_option("--workers", "workers", "How many queries run at once.", type=click.IntRange(1), metavar="N")
def serve(store: Path, **chosen: Any) -> None:
    """Serve SPARQL, graphs and votes over HTTP."""
    # Arrow reads this as it is imported. Under many threads its own allocator hoards a gigabyte it has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from oxibelief.server import connections, handle, running

    options = ServerOptions(**chosen)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    connections.allow_more_files()
    with running.listen(options) as listener, handle.pinned(store) as path, opened(path, create=True) as kb:
        running.serve(kb, listener, options, note)


@click.command()
@store_argument
@click.argument("action", type=click.Choice(["list", "add", "remove", "clear"]), default="list")
@click.argument("name", required=False)
@click.option("--role", type=click.Choice(["reader", "voter", "editor"]), default="voter", show_default=True)
@click.option("--password", is_flag=True, help="Ask for a password, in place of making a token.")
def accounts(store: Path, action: str, name: str | None, role: str, password: bool) -> None:
    """List, add or remove the server's accounts.

    `add` prints the account's token, once. Adding a name again replaces its role and secret.
    `clear` removes them all, also from a damaged file, and logins stay required.
    """
    from oxibelief.server.accounts import Accounts, Role

    if not store.is_dir():
        raise InputError(f"There is no store at {store}; `oxibelief load` or `oxibelief serve` makes one")
    known = Accounts(store)
    if action == "list":
        print_table(("name", "role"), ((each.name or "", each.role.name.lower()) for each in known.all()))
    elif action == "clear":
        if name is not None:
            raise click.UsageError(f"`clear` removes every account. To remove one, use `remove {name}`")
        known.clear()
        note("Now nobody can log in. Add the accounts again.")
    elif name is None:
        raise click.UsageError(f"Give the NAME of the account to {action}")
    elif action == "remove":
        known.remove(name)
        if not known.all():
            note("Now nobody can log in.")
    elif password:
        chosen = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
        known.add(name, Role[role.upper()], chosen)
    else:
        click.echo(known.add(name, Role[role.upper()]))
        note(f"That is {name}'s token, for Bearer authentication or as the password. It is not shown again.")
