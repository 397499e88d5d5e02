"""Browsers that have signed in. A browser cannot be made to forget a Basic login, so it gets a cookie."""

import hashlib
import secrets
import threading
from time import monotonic

from oxibelief.server.accounts import Account, Accounts

LOGIN_SECONDS = 14 * 24 * 3600
_MOST_LOGINS = 10_000


class Logins:
    """Each ends with the server, and when its account is removed or given another secret."""

    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self._live: dict[str, tuple[str, str | None, float]] = {}
        self._lock = threading.Lock()
        # Servers on other ports of a host share its cookies.
        self.cookie = f"oxibelief-login-{hashlib.sha256(bytes(accounts.path)).hexdigest()[:8]}"

    def start(self, name: str, secret: str) -> str | None:
        """The cookie's value, or None if the name or secret is wrong."""
        hashed = self._accounts.hash_of(name)
        if not self._accounts.with_password(name, secret):
            return None
        token = secrets.token_urlsafe()
        with self._lock:
            self._live[token] = name, hashed, monotonic() + LOGIN_SECONDS
            if len(self._live) > _MOST_LOGINS:
                del self._live[next(iter(self._live))]
        return token

    def end(self, token: str) -> None:
        with self._lock:
            self._live.pop(token, None)

    def account(self, token: str) -> Account | None:
        name, hashed, until = self._live.get(token, ("", None, 0.0))
        if until <= monotonic() or self._accounts.hash_of(name) != hashed:
            return None
        return next((account for account in self._accounts.all() if account.name == name), None)
