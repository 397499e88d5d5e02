"""The review queue, on the page and as a sheet."""

from typing import TYPE_CHECKING

from flask import Response, request

from oxibelief.rdf.terms import TripleText, to_term
from oxibelief.server.access import may
from oxibelief.server.accounts import Role
from oxibelief.server.service import current_service
from oxibelief.server.workbench.frame import blueprint, voter, voter_name
from oxibelief.server.workbench.queue import BATCH, Row, queue_page, tab

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase

_SHEET_ROWS = 50


@blueprint.route("/review", methods=("GET", "POST"))
def review() -> str:
    return queue_page("review.html", _deal)


@blueprint.get("/review.csv")
def review_sheet() -> Response:
    from oxibelief.curation.sheet import SHEET_HOURS, review_sheet

    name = request.args.get("by")  # a link can send no header
    me = voter(name)
    with current_service().reading() as kb:
        items = kb.review(_SHEET_ROWS, by=me and to_term(me), hold_hours=SHEET_HOURS)
    sheet = review_sheet(items, me and voter_name(name))
    return Response(
        sheet, mimetype="text/csv", headers={"Content-Disposition": "attachment; filename=review.csv"}
    )


def _deal(kb: "KnowledgeBase", me: str | None, skipped: list[TripleText]) -> list[Row]:
    from oxibelief.curation.display import Queue

    items = kb.review(
        BATCH, by=me and to_term(me), holder=tab() if may(Role.VOTER) else None, without=skipped
    )
    return [Row(item.statement, f"{item.value:.2f} bits; {Queue.cells(item)[-1]}") for item in items]
