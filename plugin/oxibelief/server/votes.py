"""Casting, changing and withdrawing votes, as JSON."""

from collections.abc import Mapping
from itertools import accumulate, chain
from typing import Any

from flask import Blueprint, Response, jsonify
from werkzeug.exceptions import Forbidden

from oxibelief.errors import InputError
from oxibelief.knowledge_base import Ballot
from oxibelief.rdf.terms import read_triple, read_user, to_term
from oxibelief.server import messages
from oxibelief.server.access import current_account, may, require
from oxibelief.server.accounts import Role
from oxibelief.server.beliefs import tempered
from oxibelief.server.service import current_service

blueprint = Blueprint("votes", __name__)

_TERMS = ("subject", "predicate", "object")
_KINDS = ("vote", "verdict", "belief")


@blueprint.post("/votes")
def cast() -> Response:
    require(Role.VOTER)
    body, service = messages.body_json(), current_service()
    prefixes = service.configuration.prefixes
    is_list = isinstance(body, list)
    asked = []
    for number, item in enumerate(body if is_list else [body], 1):
        try:
            asked.append(_ballot(item, prefixes))
        except InputError as error:
            raise InputError(f"Item {number}: {error}" if is_list else str(error)) from None
    recorded = [[ballot] for ballot in asked]
    if not may(Role.EDITOR) and any(ballot.kind == "belief" for ballot in asked):
        with service.reading() as kb:
            recorded = [tempered(ballot, kb.reader()) for ballot in asked]
    confidences = service.group_commit.post(list(chain.from_iterable(recorded))).result()
    receipts = [
        {"confidence": confidences[end - 1], **({} if kept == sent else {kept.kind: kept.value})}
        for sent, (*_, kept), end in zip(asked, recorded, accumulate(map(len, recorded)), strict=True)
    ]
    return jsonify(receipts if is_list else receipts[0])


def _ballot(item: Any, prefixes: Mapping[str, str]) -> Ballot:
    fields = set(item) if isinstance(item, dict) else set()
    others = fields - {*_TERMS, "by"}
    if not fields >= set(_TERMS) or len(others) != 1 or (kind := others.pop()) not in _KINDS:
        raise InputError(
            "A vote has subject, predicate, object, one of vote, verdict and belief, and perhaps by"
        )
    if any(item[name] is None or isinstance(item[name], list | dict) for name in _TERMS):
        raise InputError("The subject, predicate and object must be text")
    value = item[kind]
    if kind == "belief":
        if value is not None and (type(value) not in (int, float) or not 0 <= value <= 1):
            raise InputError("A belief is a number from 0 to 1, or null")
    elif value is not None and not isinstance(value, bool):
        raise InputError(f"A {kind} is true, false or null")
    if kind == "verdict" or (kind == "belief" and value in (0, 1)):  # certainty is a verdict by another name
        require(Role.EDITOR)
    subject, predicate, object_ = map(
        to_term, read_triple(item["subject"], item["predicate"], item["object"], prefixes)
    )
    return Ballot(subject, predicate, object_, value, to_term(_voter(item.get("by"), prefixes)), kind)


def _voter(named: Any, prefixes: Mapping[str, str]) -> str:
    login = current_account().name
    if named is None and login:
        return read_user(login, {})
    if not isinstance(named, str):
        raise InputError("Say who is voting, as text in `by`")
    voter = read_user(named, prefixes)
    if login and voter != read_user(login, {}) and not may(Role.EDITOR):
        raise Forbidden(f"{login} cannot vote as someone else")
    return voter
