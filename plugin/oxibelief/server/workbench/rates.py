"""What has been learned: how often each source, score, graph, property, class, axiom and rule is right."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from flask import request

from oxibelief.server.service import current_service
from oxibelief.server.workbench.frame import blueprint, page
from oxibelief.server.workbench.listings import PAGE_SIZE, filtered, in_order, number

if TYPE_CHECKING:
    from oxibelief.curation.learned import Rate

_COLUMNS: dict[str, Callable[["Rate"], Any]] = {
    "name": lambda rate: rate.name.casefold(),
    "statements": lambda rate: rate.statements,
    "judged": lambda rate: rate.judged,
    "true": lambda rate: rate.rate.mean,
}


@blueprint.get("/rates")
def rates() -> str:
    with current_service().reading() as kb:
        found = list(kb.rates())
    counts = Counter(rate.kind for rate in found)
    kind = asked if (asked := request.args.get("show", "")) in counts else next(iter(counts), "")
    chosen = filtered(
        [rate for rate in found if rate.kind == kind],
        lambda rate: f"{rate.name} {named.in_words if (named := rate.term or rate.axiom) else ''}",
    )
    sort, ordered = in_order(chosen, _COLUMNS, "name" if kind == "score" else "-statements")
    start = number("start")
    return page(
        "rates.html",
        counts=counts,
        kind=kind,
        sort=sort,
        rows=ordered[start : start + PAGE_SIZE],
        start=start,
        total=len(ordered),
        sources={rate.term for rate in found if rate.kind == "source"},
    )
