"""Signing in and out, on a server that has accounts."""

from urllib.parse import quote

from flask import redirect, request, url_for
from werkzeug import Response
from werkzeug.exceptions import Unauthorized

from oxibelief.server.access import challenge, current_logins
from oxibelief.server.logins import LOGIN_SECONDS, Logins
from oxibelief.server.workbench.frame import blueprint, page


@blueprint.route("/sign-in", methods=("GET", "POST"))
def sign_in() -> Response | tuple[str, int]:
    # Whatever is given, the address stays on this server.
    onward = redirect(
        f"{request.script_root}/{quote(request.args.get('next', '').lstrip('/'), '/?=&%+:')}", 303
    )
    if not (logins := current_logins()):
        return onward
    if request.method != "POST":
        return page("sign_in.html"), 200
    name = request.form.get("name", "").strip()
    if token := logins.start(name, request.form.get("secret", "")):
        return _with_cookie(onward, logins, token)
    return page("sign_in.html", refused=name), 403


@blueprint.post("/sign-out")
def sign_out() -> Response:
    onward, logins = redirect(url_for(".overview"), 303), current_logins()
    return _with_cookie(onward, logins, "none") if logins else onward


@blueprint.errorhandler(Unauthorized)
def _ask_to_sign_in(error: Unauthorized) -> Response:
    if request.method == "GET" and "text/html" in request.accept_mimetypes.values():
        return redirect(url_for(".sign_in", next=request.full_path.removesuffix("?")), 303)
    is_tab = "Oxibelief-Voter" in request.headers
    message = "You are not signed in any more. Load the page again" if is_tab else error.description
    return Response(f"{message}\n", 401, {"WWW-Authenticate": challenge()}, mimetype="text/plain")


def _with_cookie(response: Response, logins: Logins, token: str) -> Response:
    logins.end(request.cookies.get(logins.cookie, ""))
    response.set_cookie(
        logins.cookie,
        token,
        max_age=LOGIN_SECONDS,
        path=url_for(".overview"),
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )
    return response
