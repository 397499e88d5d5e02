"""Which requests are let in, and what each may do."""

import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

from flask import Response, g, request
from werkzeug.exceptions import Forbidden, Unauthorized

from oxibelief.server.accounts import Account, Accounts, Role
from oxibelief.server.logins import Logins
from oxibelief.server.options import ServerOptions

_OPEN_ENDPOINTS = ("health",)
_SIGNING_ENDPOINTS = ("workbench.sign_in", "workbench.sign_out", "workbench.static")
_ALLOWED_METHODS = "GET, HEAD, POST, PUT, DELETE"


class Gate:
    def __init__(self, options: ServerOptions, accounts: Accounts, owner_token: str) -> None:
        self._options, self.accounts, self._owner_token = options, accounts, owner_token
        self._logins = Logins(accounts)
        self._public = urlsplit(options.base_url)
        names = {options.bind, *options.allow_hosts, self._public.hostname or "localhost"}
        self.exposed = not all(map(is_loopback, names))
        own = {"localhost"} if is_loopback(options.bind) else {"localhost", socket.gethostname()}
        self._hosts = {name.lower() for name in names | own}
        self._origins = {origin.rstrip("/").lower() for origin in options.allow_origins}

    def admit(self) -> Response | None:
        """Run before every request."""
        self._check_host()
        self._check_origin()
        if self._public.netloc:
            request.scheme, request.host = self._public.scheme, self._public.netloc
        if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
            return Response(status=204)
        if request.endpoint not in _OPEN_ENDPOINTS:
            self._identify()
        return None

    def add_headers(self, response: Response) -> Response:
        headers = response.headers
        headers["X-Content-Type-Options"] = "nosniff"
        headers["Vary"] = "Accept, Origin"
        headers.setdefault("Cache-Control", "no-store")
        # Results hold users' text, and a browser may be pointed straight at them.
        headers.setdefault("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
        if (origin := request.headers.get("Origin")) and self._allows(origin):
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Allow-Methods"] = _ALLOWED_METHODS
            headers["Access-Control-Allow-Headers"] = request.headers.get(
                "Access-Control-Request-Headers", ""
            )
            headers["Access-Control-Expose-Headers"] = "Location, Oxibelief-Note"
            if origin.lower() in self._origins:  # "*" does not get the browser's saved login
                headers["Access-Control-Allow-Credentials"] = "true"
        return response

    def _check_host(self) -> None:
        """A page can reach loopback by pointing its own name there. It cannot do that with an address."""
        header = request.headers.get("Host", "localhost").lower()
        host = header[1:].partition("]")[0] if header.startswith("[") else header.partition(":")[0]
        if host not in self._hosts and _address(host) is None:
            raise Forbidden(
                f"This server does not answer to {host!r}; start it with --allow-host to allow that"
            )

    def _check_origin(self) -> None:
        origin = request.headers.get("Origin")
        if origin is None:
            # Images and scripts are fetched without an Origin. Following a link is harmless.
            foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
            if foreign and (request.method, request.headers.get("Sec-Fetch-Dest")) != ("GET", "document"):
                raise Forbidden("Pages from another origin may not use this server")
            return
        own = (f"http://{request.headers.get('Host')}", f"{self._public.scheme}://{self._public.netloc}")
        if origin.lower() not in map(str.lower, own) and not self._allows(origin):
            raise Forbidden(
                f"Pages from {origin!r} may not use this server; start it with --allow-origin to allow that"
            )

    def _allows(self, origin: str) -> bool:
        return "*" in self._origins or origin.lower() in self._origins

    def _identify(self) -> None:
        g.read_only = "This server was started with --read-only" if self._options.read_only else None
        login, cookie = request.authorization, request.cookies.get(self._logins.cookie)
        g.logins = self._logins if self.accounts.required else None
        may_read = self._options.anonymous_read or request.endpoint in _SIGNING_ENDPOINTS
        visitor = Account(None, Role.READER) if may_read else None
        token = login.token if login and login.type == "bearer" else None
        g.is_owner = bool(token and hmac.compare_digest(token.encode(), self._owner_token.encode()))
        if g.is_owner:
            account: Account | None = Account(None, Role.EDITOR)
        elif request.path.startswith("/owner/"):
            raise Forbidden("This route is for commands run on the store's own folder")
        elif not self.accounts.required:
            account = Account(None, Role.EDITOR)
            if self.exposed:
                g.read_only = (
                    "This server can be reached from other machines and has no accounts, so it is read-only"
                )
        elif token:
            account = self.accounts.with_token(token)
        elif cookie is not None:  # after signing out too, when the browser may still send a Basic login
            account, login = self._logins.account(cookie) or visitor, None
        elif login and login.type == "basic" and request.endpoint not in _SIGNING_ENDPOINTS:
            account = self.accounts.with_password(login.username or "", login.password or "")
        else:
            account = visitor
        if account is None:
            raise Unauthorized("The name or secret is wrong" if login else "This server needs a login")
        g.account = account


def current_account() -> Account:
    account: Account = g.account
    return account


def current_logins() -> Logins | None:
    """None on a server without accounts."""
    logins: Logins | None = g.get("logins")
    return logins


def challenge() -> str:
    """Basic would make a browser that has used the sign-in page open a dialog of its own."""
    logins = current_logins()
    if logins and logins.cookie in request.cookies:
        return 'Bearer realm="Oxibelief"'
    return 'Basic realm="Oxibelief", charset="UTF-8"'


def is_owner() -> bool:
    """Whether this is a command that was run on the store's own folder."""
    return bool(g.is_owner)


def read_only_reason() -> str | None:
    reason: str | None = g.read_only
    return reason


def may(role: Role) -> bool:
    """Whether this request may do what needs `role`."""
    return current_account().role >= role and (role == Role.READER or not read_only_reason())


def require(role: Role) -> None:
    if may(role):
        return
    if reason := read_only_reason():
        raise Forbidden(reason)
    account = current_account()
    if account.name is None:
        raise Unauthorized("Writing needs a login")
    raise Forbidden(
        f"{account.name} is a {account.role.name.lower()}, and this needs the role {role.name.lower()}"
    )


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
