"""What every page shares: who is looking, the security policy, and how errors are shown."""

from functools import partial
from typing import Any
from urllib.parse import unquote

from flask import Blueprint, Response, g, render_template, request
from werkzeug.exceptions import BadRequest, NotFound

from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.terms import read_user
from oxibelief.server.access import current_account, current_logins, may, read_only_reason
from oxibelief.server.accounts import Role
from oxibelief.server.service import current_service
from oxibelief.server.workbench.references import reference

blueprint = Blueprint("workbench", __name__, static_folder="static", template_folder="templates")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def voter_name(given: str | None = None) -> str | None:
    """The login or, on a server without accounts, the name that the visitor has typed.

    A tab's script sends its own. A page that is just opening has only the cookie, which all tabs share.
    """
    if name := current_account().name:
        return name
    typed = request.headers.get("Oxibelief-Voter", request.cookies.get("oxibelief-voter", ""))
    return ((given or unquote(typed)).strip() or None) if may(Role.VOTER) else None


def voter(given: str | None = None) -> str | None:
    """The same as a term, if it can be one."""
    try:
        prefixes = {} if current_account().name else current_service().configuration.prefixes
        return read_user(voter_name(given) or "", prefixes)
    except InputError:
        return None


def required(name: str) -> str:
    if name not in request.args:
        raise InputError(f"This address lacks the parameter {name}.")
    return request.args[name]


def page(template: str, **content: Any) -> str:
    from oxibelief.curation import wording
    from oxibelief.curation.naming import told_apart

    return render_template(
        template,
        wording=wording,
        told_apart=told_apart,
        reference=reference,
        login=current_account().name,
        voter_name=voter_name(),
        voter=voter(),
        may_vote=may(Role.VOTER),
        may_rule=may(Role.EDITOR),
        read_only=read_only_reason(),
        has_accounts=current_logins() is not None,
        **content,
    )


@blueprint.before_request
def _take_languages() -> None:
    from oxibelief.curation.naming import reader_languages

    languages = tuple(tag.lower() for tag, quality in request.accept_languages if quality)
    g.forget_languages = partial(reader_languages.reset, reader_languages.set(languages))


@blueprint.teardown_request
def _forget_languages(error: BaseException | None) -> None:
    g.pop("forget_languages", bool)()


@blueprint.after_request
def _secure(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers["Referrer-Policy"] = "same-origin"
    return response


@blueprint.errorhandler(InputError)
@blueprint.errorhandler(LimitError)
@blueprint.errorhandler(BadRequest)
@blueprint.errorhandler(NotFound)
def _refusal(error: Exception) -> tuple[str, int]:
    return page("error.html", message=getattr(error, "description", error)), getattr(error, "code", 400)
