"""The pages of people and sources."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from flask import request
from werkzeug.exceptions import NotFound

from oxibelief.rdf.terms import read_user
from oxibelief.server.service import current_service
from oxibelief.server.workbench.frame import blueprint, page, required
from oxibelief.server.workbench.listings import PAGE_SIZE, filtered, in_order, number, tabbed
from oxibelief.server.workbench.references import resolved

if TYPE_CHECKING:
    from oxibelief.curation.users import UserReport

_MOST_DOTS = 2_000
_COLUMNS: dict[str, Callable[["UserReport"], Any]] = {
    "name": lambda report: report.name.casefold(),
    "votes": lambda report: report.votes,
    "reliability": lambda report: report.reliability.mean,
    "on_true": lambda report: report.on_true.mean,
    "on_false": lambda report: report.on_false.mean,
}


@blueprint.get("/users")
def users() -> str:
    from oxibelief.curation.learned import rates_of_sources
    from oxibelief.curation.voter import warning

    with current_service().reading() as kb:
        reports, rates = list(kb.users()), rates_of_sources(kb.tables)
    tabs = {
        "all": reports,
        "people": [each for each in reports if each.kind == "person"],
        "sources": [each for each in reports if each.kind == "source"],
        "unreliable": list(filter(warning, reports)),
    }
    tab = asked if (asked := request.args.get("show", "")) in tabs else "all"
    chosen = filtered(tabs[tab], lambda report: report.name)
    sort, ordered = in_order(chosen, _COLUMNS, "-votes")
    start = number("start")
    rows = ordered[start : start + PAGE_SIZE]
    precisions = {rate.term.text: rate for rate in rates if rate.term and rate.kind == "source"}
    return page(
        "users.html",
        counts={
            name: len(each) for name, each in tabs.items() if each and (name == "all" or each != reports)
        },
        tab=tab,
        sort=sort,
        rows=rows,
        sources=[precisions[each.user] for each in rows if each.user in precisions],
        bands=[rate for rate in rates if rate.kind == "score"],
        start=start,
        total=len(chosen),
        dots=chosen[:_MOST_DOTS],
        warning=warning,
    )


@blueprint.get("/user")
def user() -> str:
    from oxibelief.curation.learned import rates_of_term
    from oxibelief.curation.naming import Namer
    from oxibelief.curation.voter import record_of, said_by, warning

    with current_service().reading() as kb:
        tables = kb.tables
        term = Namer(tables).term(read_user(resolved(tables, required("term")), kb.prefixes))
        record = record_of(tables, term.text)
        tabs = {
            "all": record.judged | record.commented,
            "differing": record.differing,
            "unsure": record.unsure,
            "commented": record.commented,
        }
        counts, tab, found = tabbed(tables, "show", tabs)
        if not counts:
            raise NotFound(f"{term.name} has given no feedback.")
        said = [said_by(tables, each.triple, term.text) for each in found.statements]
        differs = [record.differing[tables.find(each.triple)] for each in found.statements]
        report = next((each for each in kb.users() if each.user == term.text), None)
        rates = rates_of_term(tables, term.text)
    return page(
        "user.html",
        term=term,
        report=report,
        warning=report and warning(report),
        counts=counts,
        tab=tab,
        listing=found,
        said=said,
        differs=differs,
        precision=next((each for each in rates if each.kind == "source"), None),
        bands=[each for each in rates if each.kind == "score"],
    )
