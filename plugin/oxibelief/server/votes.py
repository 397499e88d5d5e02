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
    asked = []  # for each item its ballots, of which the last has its say
    for number, item in enumerate(body if is_list else [body], 1):
        try:
            asked.append(_ballots(item, prefixes))
        except InputError as error:
            raise InputError(f"Item {number}: {error}" if is_list else str(error)) from None
    recorded = asked
    if not may(Role.EDITOR) and any(ballots[-1].kind == "belief" for ballots in asked):
        with service.reading() as kb:
            recorded = [[*others, *tempered(last, kb.reader())] for *others, last in asked]
    confidences = service.group_commit.post(list(chain.from_iterable(recorded))).result()
    receipts = [
        {"confidence": confidences[end - 1], **({} if kept == sent else {kept.kind: kept.value})}
        for (*_, sent), (*_, kept), end in zip(asked, recorded, accumulate(map(len, recorded)), strict=True)
    ]
    return jsonify(receipts if is_list else receipts[0])


def _ballots(item: Any, prefixes: Mapping[str, str]) -> list[Ballot]:
    fields = set(item) if isinstance(item, dict) else set()
    kinds = [kind for kind in ("comment", *_KINDS) if kind in fields]
    if fields - {"by", *kinds} != set(_TERMS) or not kinds or len(fields.intersection(_KINDS)) > 1:
        raise InputError(
            "A vote has subject, predicate, object, one of vote, verdict and belief, and perhaps by. "
            "A comment can go with it, or by itself"
        )
    if any(item[name] is None or isinstance(item[name], list | dict) for name in _TERMS):
        raise InputError("The subject, predicate and object must be text")
    for kind in kinds:
        _check(kind, item[kind])
    subject, predicate, object_ = map(
        to_term, read_triple(item["subject"], item["predicate"], item["object"], prefixes)
    )
    voter = to_term(permitted_voter(item.get("by"), prefixes))
    return [Ballot(subject, predicate, object_, item[kind], voter, kind) for kind in kinds]


def _check(kind: str, value: Any) -> None:
    if kind == "belief":
        if value is not None and (type(value) not in (int, float) or not 0 <= value <= 1):
            raise InputError("A belief is a number from 0 to 1, or null")
    elif kind == "comment":
        if value is not None and not (isinstance(value, str) and value.strip()):
            raise InputError("A comment is some text, or null")
    elif value not in (None, "unsure") and not isinstance(value, bool):
        raise InputError(f'A {kind} is true, false, "unsure" or null')
    if kind == "verdict" or (kind == "belief" and value in (0, 1)):  # certainty is a verdict by another name
        require(Role.EDITOR)


def permitted_voter(named: Any, prefixes: Mapping[str, str]) -> str:
    login = current_account().name
    if named is None and login:
        return read_user(login, {})
    if not isinstance(named, str):
        raise InputError("Say who is voting, as text in `by`")
    voter = read_user(named, prefixes)
    if login and voter != read_user(login, {}) and not may(Role.EDITOR):
        raise Forbidden(f"{login} cannot vote as someone else")
    return voter
