"""A JSON route for each of the operations."""

import io
import json
from contextlib import ExitStack, suppress
from dataclasses import asdict
from inspect import Parameter
from types import UnionType
from typing import Any, get_args

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import Forbidden, MethodNotAllowed, NotFound

from oxibelief.errors import InputError, LimitError
from oxibelief.server import messages
from oxibelief.server.access import current_account, is_owner, may, require
from oxibelief.server.accounts import Role
from oxibelief.server.operations import OPERATIONS, Effect, Operation
from oxibelief.server.records import to_json
from oxibelief.server.service import current_service
from oxibelief.server.votes import permitted_voter

blueprint = Blueprint("api", __name__)

_LONGEST_QUEUE = 10_000
_WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


@blueprint.get("/api/settings")
def settings() -> Response:
    """It takes no lock, so that a command can query during a long write."""
    known = current_service().configuration
    return jsonify(settings=asdict(known.settings), prefixes=dict(known.prefixes))


@blueprint.route("/api/<name>", methods=("GET", "POST"))
def call(name: str) -> Response:
    operation, service = _permitted(name), current_service()
    given = messages.body_json() if request.method == "POST" else _from_url(operation)
    if not isinstance(given, dict):
        raise InputError("The request must be a JSON object of parameters")
    _check(operation, given)
    if name == "review" and not is_owner():
        given |= _as_reviewer(given)
    with ExitStack() as stack:
        for parameter, mode in ((operation.reads_from, "r"), (operation.writes_to, "w")):
            if parameter:
                given[parameter] = _opened(given[parameter], mode, stack)
        # A parameter such as *sources is sent as a list under its name.
        parameters = operation.signature.parameters.values()
        spread = next((given.pop(each.name) for each in parameters if each.kind is each.VAR_POSITIONAL), ())
        reads, long = operation.effect is Effect.READS, Effect.LONG in operation.effect
        with service.reading() if reads else service.writing(long=long) as kb:
            result = getattr(kb, name)(*spread, **given)
    # Flask would sort the keys, which are in the order of the columns.
    content = json.dumps(to_json(result, whole=is_owner()), separators=(",", ":"))
    return Response(f"{content}\n", mimetype="application/json")


def _permitted(name: str) -> Operation:
    if name not in OPERATIONS:
        public = (each.name for each in OPERATIONS.values() if each.role)
        raise NotFound(f"There is no operation {name!r}. The operations are {', '.join(public)}")
    operation = OPERATIONS[name]
    if operation.role is None and not is_owner():
        raise Forbidden(f"{name} is only for commands run on the store's own folder")
    if Effect.WRITES not in operation.effect:
        require(operation.role or Role.READER)
    else:
        require(operation.role or Role.EDITOR)
        if request.method != "POST":
            raise MethodNotAllowed(["POST"], f"{name} must be sent by POST")
    return operation


def _from_url(operation: Operation) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name, (*others, text) in messages.parameters().items():
        if others:
            raise InputError(f"The parameter {name} is given twice")
        given[name] = text
        if (parameter := operation.signature.parameters.get(name)) and _scalars(parameter) - {str}:
            with suppress(ValueError, RecursionError):
                given[name] = json.loads(text)
    return given


def _check(operation: Operation, given: dict[str, Any]) -> None:
    parameters = operation.signature.parameters
    named = {name: each for name, each in parameters.items() if each.kind is not each.VAR_KEYWORD}
    if len(named) == len(parameters) and (unknown := [name for name in given if name not in named]):
        raise InputError(
            f"{operation.name} has no parameter {unknown[0]!r}; it takes {', '.join(named) or 'none'}"
        )
    if "self" in given:
        raise InputError(f"{operation.name} has no parameter 'self'")
    for name, parameter in named.items():
        if name not in given:
            if parameter.default is parameter.empty:
                raise InputError(f"{operation.name} needs the parameter {name}")
        elif kinds := _scalars(parameter):
            found = type(given[name])
            is_none = given[name] is None and found in get_args(parameter.annotation)
            if not (found in kinds or is_none or (found is int and float in kinds)):
                wanted = " or ".join(words for kind, words in _WORDS.items() if kind in kinds)
                raise InputError(f"The parameter {name} must be {wanted}")


def _scalars(parameter: Parameter) -> set[type]:
    """The kinds of JSON value that it takes. The method checks any other parameter itself."""
    annotation = parameter.annotation
    return _WORDS.keys() & set(get_args(annotation) if isinstance(annotation, UnionType) else [annotation])


def _as_reviewer(given: dict[str, Any]) -> dict[str, Any]:
    """Holding statements changes what others are given, so it takes a POST by someone who could vote."""
    without = given.get("without", [])
    if not isinstance(without, list) or any(type(each) is not list or len(each) != 3 for each in without):
        raise InputError("The parameter without must be a list of [subject, predicate, object]")
    if given.get("limit", 0) > _LONGEST_QUEUE:
        raise LimitError(f"The limit must be at most {_LONGEST_QUEUE:,}")
    if request.method != "POST" or not may(Role.VOTER):
        return {"hold_hours": 0}
    if given.get("by") is None and current_account().name is None:
        return {}
    return {"by": permitted_voter(given.get("by"), current_service().configuration.prefixes)}


def _opened(files: Any, mode: str, stack: ExitStack) -> Any:
    """A path stays as it is. The client's own stream comes as a temporary file, with the stream's name."""
    if isinstance(files, list):
        return [_opened(each, mode, stack) for each in files]
    if not isinstance(files, dict):
        return files
    file = io.FileIO(files["path"], mode)
    file.name = files["name"]
    return stack.enter_context(io.BufferedReader(file) if mode == "r" else io.BufferedWriter(file))
