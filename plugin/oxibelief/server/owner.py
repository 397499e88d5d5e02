"""Upkeep for commands that are run on the store's folder while the server holds it."""

from dataclasses import asdict

from flask import Blueprint, Response, jsonify, request

from oxibelief.server.access import require
from oxibelief.server.accounts import Role
from oxibelief.server.service import current_service

blueprint = Blueprint("owner", __name__, url_prefix="/owner")


@blueprint.get("/configuration")
def configuration() -> Response:
    known = current_service().configuration
    return jsonify(settings=asdict(known.settings), prefixes=dict(known.prefixes))


@blueprint.post("/configuration")
def configure() -> Response:
    require(Role.EDITOR)
    with current_service().writing(long=True) as kb:
        return jsonify(kb.configure(**request.get_json()))


@blueprint.get("/status")
def status() -> Response:
    with current_service().reading() as kb:
        return jsonify(kb.status())


@blueprint.post("/confidence")
def confidence() -> Response:
    with current_service().reading() as kb:
        return jsonify(kb.confidence(*request.get_json()))


@blueprint.post("/explain")
def explain() -> Response:
    with current_service().reading() as kb:
        return jsonify(kb.explain(*request.get_json()))


@blueprint.post("/review")
def review() -> Response:
    with current_service().reading() as kb:
        return jsonify(kb.review(**request.get_json()))


@blueprint.get("/check")
def check() -> Response:
    with current_service().reading() as kb:
        return jsonify(kb.check())


@blueprint.post("/load")
def load() -> Response:
    require(Role.EDITOR)
    asked = request.get_json()
    with current_service().writing(long=True) as kb:
        return jsonify(kb.load(*asked["paths"], **asked["options"]))


@blueprint.post("/refresh")
def refresh() -> Response:
    require(Role.EDITOR)
    with current_service().writing(long=True) as kb:
        return jsonify(kb.refresh())


@blueprint.post("/backup")
def backup() -> Response:
    with current_service().reading() as kb:
        kb.backup(request.get_json())
    return jsonify(None)
