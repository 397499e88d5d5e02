"""What the operator can choose, and the safe defaults."""

import os
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ServerOptions:
    bind: str = "127.0.0.1"
    port: int = 7878
    base_url: str = ""  # where a reverse proxy publishes the server: a URL, or only a path
    read_only: bool = False
    anonymous_read: bool = False
    allow_hosts: tuple[str, ...] = ()
    allow_origins: tuple[str, ...] = ()
    allow_network: bool = False
    timeout_seconds: float = 60
    max_request_mb: int = 256
    max_memory_mb: int = 4096
    workers: int = max(4, os.cpu_count() or 1)
