"""Who may use a store's server. The file can be edited while the server runs."""

import hashlib
import hmac
import json
import os
import re
import secrets
import threading
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from oxibelief.errors import InputError, StoreError
from oxibelief.fsync import sync_descriptor

MIN_PASSWORD_LENGTH = 8

_NAME = re.compile(r"\w[\w.@+-]{0,99}")
_TOKEN_METHOD = "sha256:"


class Role(IntEnum):
    """Each may do all that the earlier ones may."""

    READER = 1
    VOTER = 2
    EDITOR = 3


@dataclass(frozen=True)
class Account:
    name: str | None  # None for someone who did not log in
    role: Role


class Accounts:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "accounts.json"
        self._version: tuple[int, int, int] | None = None
        self._required = os.path.lexists(self.path)
        self._entries: dict[str, dict[str, str]] = {}
        self._verified: set[tuple[str, bytes]] = set()
        self._key = secrets.token_bytes(32)
        self._hashing = threading.Lock()

    @property
    def required(self) -> bool:
        """Once true it stays so, so that removing the last account, or losing the file, opens no door."""
        self._required = self._required or os.path.lexists(self.path)
        return self._required

    def all(self) -> list[Account]:
        return [Account(name, Role[entry["role"].upper()]) for name, entry in self._read().items()]

    def add(self, name: str, role: Role, password: str | None = None) -> str:
        """Create or replace an account, and return its secret: the password, or else a new token."""
        from werkzeug.security import generate_password_hash

        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot be an account's name; use letters, digits and . @ + - _")
        if password is not None and len(password) < MIN_PASSWORD_LENGTH:
            raise InputError(f"A password needs at least {MIN_PASSWORD_LENGTH} characters")
        secret = password or secrets.token_hex(20)
        hashed = generate_password_hash(secret) if password else _hash_token(secret)
        write_private(self.path, {**self._read(), name: {"role": role.name.lower(), "hash": hashed}})
        return secret

    def remove(self, name: str) -> None:
        entries = dict(self._read())
        if entries.pop(name, None) is None:
            raise InputError(f"There is no account {name!r}")
        write_private(self.path, entries)

    def clear(self) -> None:
        write_private(self.path, {})

    def hash_of(self, name: str) -> str | None:
        """It changes whenever the account's secret does."""
        return self._read().get(name, {}).get("hash")

    def with_token(self, token: str) -> Account | None:
        hashed = _hash_token(token)
        for name, entry in self._read().items():
            if hmac.compare_digest(entry["hash"], hashed):
                return Account(name, Role[entry["role"].upper()])
        return None

    def with_password(self, name: str, password: str) -> Account | None:
        """A token also serves as its account's password."""
        entry = self._read().get(name)
        if entry is None or entry["hash"].startswith(_TOKEN_METHOD):
            account = self.with_token(password)
            return account if account and account.name == name else None
        return Account(name, Role[entry["role"].upper()]) if self._matches(entry["hash"], password) else None

    def _matches(self, hashed: str, password: str) -> bool:
        from werkzeug.security import check_password_hash

        # scrypt is slow and large by design: run one at a time, and not again for a password that passed.
        attempt = (hashed, hmac.digest(self._key, password.encode(), "sha256"))
        if attempt not in self._verified:
            with self._hashing:
                if attempt not in self._verified and not check_password_hash(hashed, password):
                    return False
                self._verified.add(attempt)
        return True

    def _read(self) -> dict[str, dict[str, str]]:
        try:
            status = self.path.stat()
            if (version := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._version:
                entries = json.loads(self.path.read_bytes())
                if not all(Role[e["role"].upper()] and e["hash"].isascii() for e in entries.values()):
                    raise ValueError
                self._entries, self._version = entries, version
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise StoreError(
                f"{self.path.name} is damaged, so nobody can log in. Restore it from a backup, "
                "or run `oxibelief accounts KB clear` and add the accounts again"
            ) from None
        return self._entries


def write_private(path: Path, content: Any) -> None:
    """Replace a JSON file in one step. Only its owner can read it."""
    with NamedTemporaryFile("w", dir=path.parent, prefix=path.name, delete=False) as file:
        json.dump(content, file, indent=2)
        file.flush()
        sync_descriptor(file.fileno())
    os.replace(file.name, path)


def _hash_token(token: str) -> str:
    """A token is too random to guess, so a quick hash is enough."""
    return _TOKEN_METHOD + hashlib.sha256(token.encode()).hexdigest()
