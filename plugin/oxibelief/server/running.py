"""Starting and stopping the server."""

import logging
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from waitress import create_server

from oxibelief.errors import InputError
from oxibelief.server.access import Gate
from oxibelief.server.accounts import Accounts, write_private
from oxibelief.server.app import create_app
from oxibelief.server.connections import Channel, connection_limit
from oxibelief.server.messages import CutOffError
from oxibelief.server.options import ServerOptions
from oxibelief.server.service import Service
from oxibelief.store.disk.address import ADDRESS_FILE, Address, folder_identity

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase

# They mostly wait, for a worker or for a group of votes.
_THREADS = 48
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listen(options: ServerOptions) -> socket.socket:
    base = urlsplit(options.base_url)
    is_url = base.scheme in ("http", "https") and base.hostname
    if options.base_url and not is_url and (base.scheme or base.netloc or not base.path.startswith("/")):
        raise InputError(f"The base URL {options.base_url!r} must start with http://, https:// or /")
    family = socket.AF_INET6 if ":" in options.bind else socket.AF_INET
    try:
        return socket.create_server((options.bind, options.port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {options.bind}, port {options.port}: {error.strerror}") from None


def serve(
    kb: "KnowledgeBase", listener: socket.socket, options: ServerOptions, note: Callable[[str], None]
) -> None:
    """Answer requests until SystemExit or KeyboardInterrupt is raised in this thread."""
    assert kb.folder
    folder = kb.folder.resolve()
    accounts, token = Accounts(folder), secrets.token_hex(20)
    gate = Gate(options, accounts, token)
    names = accounts.all()
    prefix = urlsplit(options.base_url).path.rstrip("/")
    host, port = listener.getsockname()[:2]
    host = _ANY_ADDRESS.get(host, host)
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}{prefix}"

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    logging.getLogger("waitress").addFilter(_is_news)
    with ExitStack() as stack:
        service = stack.enter_context(closing(Service(kb, options)))
        server = create_server(
            create_app(service, gate),
            sockets=[listener],
            threads=_THREADS,
            ident="Oxibelief",
            url_prefix=prefix,
            max_request_body_size=options.max_request_mb * 2**20,
            connection_limit=connection_limit(options.workers),
            asyncore_use_poll=True,
            channel_request_lookahead=1,  # which lets it notice that a client has gone
            outbuf_high_watermark=2**30,  # a slow client fills a temporary file, and holds up no worker
        )
        server.channel_class = Channel
        address = Address(url, os.getpid(), token, folder_identity(folder))
        write_private(folder / ADDRESS_FILE, address._asdict())
        stack.callback((folder / ADDRESS_FILE).unlink, missing_ok=True)
        note(f"Serving {folder} at {url}/ (SPARQL endpoint: {url}/sparql). Ctrl-C stops it.")
        if gate.exposed and not accounts.required:
            note(f"Other machines can read it. Writing needs `oxibelief accounts {folder} add NAME`.")
        elif accounts.required and not names:
            note(f"Nobody can log in until `oxibelief accounts {folder} add NAME`.")
        server.run()
        if not service.store.is_in_place:
            # Closing writes by path, where another store may be by now. A kill loses no acknowledged write.
            note(f"{folder} has been moved or deleted, so nothing more is written there.")
            os._exit(1)


def _is_news(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], CutOffError))
