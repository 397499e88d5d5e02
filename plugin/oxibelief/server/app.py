"""The Flask application."""

import logging
from functools import partial

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException

from oxibelief.errors import ForbiddenError, OxibeliefError, StoreError
from oxibelief.server import api, graph_store, protocol, votes, workbench
from oxibelief.server.access import Gate, challenge
from oxibelief.server.answers import NotAcceptableError
from oxibelief.server.handle import UnavailableError
from oxibelief.server.jobs import NotFoundError
from oxibelief.server.pool import StoppedError
from oxibelief.server.service import Service

_STATUSES: dict[type[Exception], int] = {
    ForbiddenError: 403,
    NotFoundError: 404,
    NotAcceptableError: 406,
    UnavailableError: 503,
    StoreError: 500,
    OSError: 500,
    StoppedError: 503,
}


def create_app(service: Service, gate: Gate) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["oxibelief"] = service
    app.url_map.strict_slashes = False
    app.url_map.merge_slashes = False
    app.before_request(partial(_require_store, service))  # first, since the accounts are in its folder
    app.before_request(gate.admit)
    app.after_request(gate.add_headers)
    for kind in (HTTPException, OxibeliefError, OSError):
        app.register_error_handler(kind, _refusal)
    app.add_url_rule("/health", "health", partial(_health, service, gate))
    for module in (protocol, graph_store, votes, api, workbench):
        app.register_blueprint(module.blueprint)
    # The command line uses these, which no other program that took over the port would answer.
    for module in (protocol, api):
        app.register_blueprint(module.blueprint, name=f"owner_{module.blueprint.name}", url_prefix="/owner")
    return app


def _require_store(service: Service) -> None:
    if request.endpoint != "health":
        service.store.require_in_place()


def _health(service: Service, gate: Gate) -> tuple[Response, int]:
    try:
        service.check()
        gate.accounts.all()
    except (OxibeliefError, OSError) as error:
        logging.getLogger(__name__).error("Not healthy: %s", error)  # the route needs no login
        return jsonify(status="failing"), 503
    return jsonify(status="ok"), 200


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = Response(f"{error.description}\n", error.code, error.get_headers(), mimetype="text/plain")
        if error.code == 401:
            response.headers["WWW-Authenticate"] = challenge()
        return response
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    return Response(f"{error}\n".encode(errors="replace"), status, mimetype="text/plain")
