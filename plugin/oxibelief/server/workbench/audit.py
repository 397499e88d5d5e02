"""The audit: its figures, drawing a sample, the queue in which to check it, and the export."""

from itertools import compress
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from flask import Response, redirect, request, send_file, url_for
from werkzeug.wrappers import Response as Redirect

from oxibelief.errors import InputError
from oxibelief.rdf.terms import TripleText
from oxibelief.server.access import require
from oxibelief.server.accounts import Role
from oxibelief.server.service import current_service
from oxibelief.server.workbench.frame import blueprint, page, voter_name
from oxibelief.server.workbench.listings import PAGE_SIZE, filter_text, number
from oxibelief.server.workbench.queue import BATCH, Row, queue_page

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase

_EXPORTS = {"csv": "text/csv", "ttl": "text/turtle", "parquet": "application/vnd.apache.parquet"}


@blueprint.get("/audit")
def audit() -> str:
    from oxibelief.curation.search import having_words

    with current_service().reading() as kb:
        result, waiting = kb.audit(_precision()), _waiting(kb)
    tabs = {"source": result.by_source, "property": result.by_property}
    counts = {name: len(parts) for name, parts in tabs.items() if parts}
    tab = asked if (asked := request.args.get("by", "")) in counts else next(iter(counts), "property")
    fits = having_words([part.label for part in tabs[tab]], filter_text())
    chosen, start = list(compress(tabs[tab], fits)), number("start")
    return page(
        "audit.html",
        audit=result,
        waiting=waiting,
        formats=list(_EXPORTS),
        counts=counts,
        tab=tab,
        rows=chosen[start : start + PAGE_SIZE],
        start=start,
        total=len(chosen),
    )


@blueprint.post("/audit/sample")
def audit_sample() -> Redirect:
    require(Role.EDITOR)
    form = request.form
    if (size := form.get("size", type=int)) is None:
        raise InputError("The number of statements must be a whole number")
    scope: dict[str, Any] = {
        name: form.get(name, "").strip() or None for name in ("source", "property", "min_confidence")
    }
    with current_service().writing() as kb:
        kb.sample(size, restart="restart" in form, **scope)
    return redirect(url_for(".audit_queue"), 303)


@blueprint.route("/audit/queue", methods=("GET", "POST"))
def audit_queue() -> str:
    with current_service().reading() as kb:
        waiting = _waiting(kb)
    return queue_page("audit_queue.html", _deal, kind="verdict", blind=True, waiting=waiting)


@blueprint.get("/audit/sheet.csv")
def audit_sheet() -> Response:
    with current_service().reading() as kb:
        sheet = kb.pending_sample().sheet(voter_name(request.args.get("by")))
    return Response(
        sheet, mimetype="text/csv", headers={"Content-Disposition": "attachment; filename=checks.csv"}
    )


@blueprint.get("/audit/export")
def audit_export() -> Response:
    if (format_ := request.args.get("format", "csv")) not in _EXPORTS:
        raise InputError(f"The format must be one of {', '.join(_EXPORTS)}")
    asserted_only = request.args.get("asserted_only", "false") != "false"
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        with current_service().reading() as kb:
            kb.export(file, format=format_, precision=_precision(), asserted_only=asserted_only)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return send_file(file, _EXPORTS[format_], as_attachment=True, download_name=f"audited.{format_}")


def _precision() -> float:
    try:
        return float(request.args.get("precision", 0.95))
    except ValueError:
        raise InputError("The precision must be a number, such as 0.95") from None


def _waiting(kb: "KnowledgeBase") -> int:
    from oxibelief.auditing.study import Study

    return len(Study(kb.tables).open_statements)


def _deal(kb: "KnowledgeBase", me: str | None, skipped: list[TripleText]) -> list[Row]:
    from oxibelief.auditing.study import Study
    from oxibelief.curation.naming import Namer

    tables = kb.tables
    namer, passed = Namer(tables), {tables.find(triple) for triple in skipped}
    waiting = [each for each in Study(tables).unanswered_by(me).tolist() if each not in passed]
    return [Row(namer.statement(each)) for each in waiting[:BATCH]]
