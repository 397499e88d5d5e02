"""What curators do: give feedback, and undo it.

A tab names each action, and sends it until it has a receipt. One that arrives twice is done once.
"""

from collections import OrderedDict
from typing import TYPE_CHECKING, Any, NamedTuple

from flask import Response, current_app, jsonify, request
from werkzeug.exceptions import Conflict, Forbidden, HTTPException

from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.terms import TripleText, read_user, to_term
from oxibelief.server.access import current_account, require
from oxibelief.server.accounts import Role
from oxibelief.server.service import current_service
from oxibelief.server.workbench.frame import blueprint
from oxibelief.server.workbench.references import resolved_triple

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase
    from oxibelief.server.workbench.undo import Undo

_MOST_AT_ONCE = 200
_MOST_REMEMBERED = 10_000
_ROLES = {"vote": Role.VOTER, "verdict": Role.EDITOR, "comment": Role.VOTER}


class _Done(NamedTuple):
    triple: TripleText
    kind: str
    summary: str
    undo: "Undo | None"


@blueprint.post("/actions")
def actions() -> Response:
    require(Role.VOTER)
    asked = request.get_json()
    if not isinstance(asked, list) or len(asked) > _MOST_AT_ONCE or not all(map(_is_action, asked)):
        raise InputError(f"Send a JSON list of at most {_MOST_AT_ONCE} actions, each with an id and a name")
    return jsonify(list(map(_receipt, asked)))


def _is_action(action: Any) -> bool:
    return isinstance(action, dict) and all(
        isinstance(action.get(field), str) and len(action[field]) <= 200 for field in ("id", "by")
    )


def _receipt(action: dict[str, Any]) -> dict[str, Any]:
    from oxibelief.curation.voter import said_by

    try:
        with current_service().writing() as kb:
            log: OrderedDict[tuple[str, str], _Done] = current_app.extensions.setdefault(
                "workbench actions", OrderedDict()
            )
            author = _author(kb, action["by"])
            if (author, action["id"]) not in log:
                log[author, action["id"]] = (
                    _take_back(kb, log.get((author, str(action["undoes"]))))
                    if "undoes" in action
                    else _give(kb, author, action)
                )
                if len(log) > _MOST_REMEMBERED:
                    log.popitem(last=False)
            done = log[author, action["id"]]
            message = _report(kb, done, is_blind=bool(action.get("isBlind")))
            return {"isDone": True, "message": message, "said": said_by(kb.tables, done.triple, author)}
    except (InputError, LimitError, HTTPException) as error:
        return {"isDone": False, "message": str(getattr(error, "description", error))}


def _author(kb: "KnowledgeBase", name: str) -> str:
    login = current_account().name
    if login and name != login:
        raise Forbidden(f"This browser is now signed in as {login}. Load the page again.")
    return read_user(name, {} if login else kb.prefixes)


def _give(kb: "KnowledgeBase", author: str, action: dict[str, Any]) -> _Done:
    from oxibelief.server.workbench.undo import apply_undoably
    from oxibelief.store.voting import votes_change

    kind, value = str(action.get("kind")), action.get("value")
    if kind not in _ROLES:
        raise InputError("Give a vote, a verdict or a comment")
    require(_ROLES[kind])
    triple = resolved_triple(kb.tables, action.get("statement"))
    subject, predicate, object_, by = map(to_term, (*triple, author))
    undo = apply_undoably(kb, votes_change(kb.tables, [(subject, predicate, object_, value, by, kind)]))
    outcome = "withdrawn" if value is None else "saved" if kind == "comment" else str(value).lower()
    return _Done(triple, kind, "You are unsure" if outcome == "unsure" else f"Your {kind} is {outcome}", undo)


def _take_back(kb: "KnowledgeBase", done: _Done | None) -> _Done:
    if done is None or done.undo is None:
        raise Conflict("The server has no record of it. It never arrived, or the server has restarted.")
    require(_ROLES[done.kind])
    if not done.undo.apply(kb):
        raise Conflict(f"Your {done.kind} has been changed since, from somewhere else, and stays as it is.")
    return done._replace(summary=f"Your {done.kind} is undone", undo=None)


def _report(kb: "KnowledgeBase", done: _Done, *, is_blind: bool) -> str:
    from oxibelief.curation import wording
    from oxibelief.curation.naming import Namer

    statement = Namer(kb.tables).triple(done.triple)
    words = f"“{wording.shortened(statement.in_words)}”"
    if statement.confidence is None:
        return f"{done.summary}. {words} is no longer in the knowledge base, so no feedback on it counts."
    if is_blind or done.kind == "comment":
        return f"{done.summary}: {words}."
    return f"{done.summary}. {words} is at {wording.chance(statement.confidence)}."
