"""Keeping clients from using up the open files that the store needs."""

import sys
import time
from contextlib import suppress

import psutil
from waitress.channel import HTTPChannel

_MOST_CONNECTIONS, _FEWEST_CONNECTIONS = 500, 8
_FILES_FOR_STORE, _FILES_PER_WORKER = 64, 4
_FILES_PER_CONNECTION = 2  # its socket, and a temporary file for a long request or answer

# How long a client may stay silent while the server is full.
_IDLE_SECONDS, _STALLED_SECONDS = 1, 10


class Channel(HTTPChannel):  # type: ignore[misc]
    will_close: bool

    def readable(self) -> bool:
        # Otherwise idle clients would keep new ones waiting for minutes.
        if self.server.in_connection_overflow and not self.requests and not self.total_outbufs_len:
            allowed = _IDLE_SECONDS if self.request is None else _STALLED_SECONDS
            self.will_close |= time.time() - self.last_activity > allowed
        return bool(super().readable())

    def writable(self) -> bool:
        # Otherwise waitress's loop spins on the GIL for as long as a request's thread is sending.
        with self.outbuf_lock:
            return bool(super().writable())


def allow_more_files() -> None:
    """The usual soft limit is 256 or 1,024. Call this first: Oxigraph reads it when a store is opened."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 2**16)  # macOS allows no more
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def connection_limit(workers: int) -> int:
    if sys.platform == "win32":
        return _MOST_CONNECTIONS
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if files == resource.RLIM_INFINITY:
        return _MOST_CONNECTIONS
    spare = files - psutil.Process().num_fds() - _FILES_FOR_STORE - _FILES_PER_WORKER * workers
    return max(_FEWEST_CONNECTIONS, min(spare // _FILES_PER_CONNECTION, _MOST_CONNECTIONS))
