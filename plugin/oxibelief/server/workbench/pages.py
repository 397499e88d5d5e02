"""The views. They import what they need, so that a server that only answers queries stays light."""

from flask import Response, jsonify, request
from werkzeug.exceptions import NotFound

from oxibelief.errors import InputError
from oxibelief.rdf.terms import read_term
from oxibelief.server.service import current_service
from oxibelief.server.workbench.frame import blueprint, page, voter
from oxibelief.server.workbench.references import resolved, resolved_triple

_PAGE_SIZE = 50
_MOST_DOTS = 2_000
_MOST_NAMES = 5_000
_ROLES = ("subject", "predicate", "object")


@blueprint.get("/")
def overview() -> str:
    from oxibelief.curation.browsing import histogram
    from oxibelief.curation.findings import Checker

    with current_service().reading() as kb:
        status, bands = kb.status(), histogram(kb.tables)
        findings = Checker(kb.tables, most=2).of_evidence()
    return page("overview.html", status=status, bands=bands, findings=findings)


@blueprint.get("/findings")
def findings() -> str:
    from oxibelief.curation.findings import MOST_LISTED, Checker

    with current_service().reading() as kb:
        found = Checker(kb.tables, MOST_LISTED).of_evidence()
    return page("findings.html", findings=found)


@blueprint.get("/search")
def search() -> str:
    from oxibelief.curation.search import search

    query = request.args.get("q", "").strip()
    with current_service().reading() as kb:
        hits, total = search(kb.tables, query, _PAGE_SIZE)
    return page("search.html", query=query, hits=hits, total=total)


@blueprint.get("/statements")
def statements() -> str:
    from oxibelief.curation.browsing import BANDS, in_band, listing

    band, start = _number("band", BANDS - 1), _number("start")
    with current_service().reading() as kb:
        found = listing(
            kb.tables, in_band(kb.tables, band), start, _PAGE_SIZE, doubtful_first=_doubtful_first()
        )
    return page(
        "statements.html",
        low=band / BANDS,
        high=(band + 1) / BANDS,
        listing=found,
        start=start,
        size=_PAGE_SIZE,
    )


@blueprint.get("/resource")
def resource() -> str:
    from oxibelief.curation.browsing import listing, with_term
    from oxibelief.curation.naming import Namer

    start = _number("start")
    with current_service().reading() as kb:
        term = Namer(kb.tables).term(read_term(resolved(kb.tables, _required("term")), kb.prefixes))
        uses = {role: with_term(kb.tables, position, term.text) for position, role in enumerate(_ROLES)}
        counts = {role: int(chosen.sum()) for role, chosen in uses.items() if chosen.any()}
        if not counts:
            raise NotFound(f"No statement mentions {term.name}.")
        role = asked if (asked := request.args.get("role", "")) in counts else next(iter(counts))
        found = listing(kb.tables, uses[role], start, _PAGE_SIZE, doubtful_first=_doubtful_first())
    return page(
        "resource.html", term=term, counts=counts, role=role, listing=found, start=start, size=_PAGE_SIZE
    )


@blueprint.get("/statement")
def statement() -> tuple[str, int]:
    from oxibelief.curation.explanation import explain
    from oxibelief.curation.voter import said_by
    from oxibelief.server.workbench.drawing import draw

    with current_service().reading() as kb:
        triple = resolved_triple(kb.tables, list(map(_required, "spo")))
        explanation, mine = explain(kb.tables, triple), said_by(kb.tables, triple, voter())
    if explanation.account is None:
        return page("missing.html", explanation=explanation, mine=mine), 404
    return page("statement.html", explanation=explanation, drawing=draw(explanation), mine=mine), 200


@blueprint.get("/users")
def users() -> str:
    start = _number("start")
    with current_service().reading() as kb:
        reports = kb.users()
    return page("users.html", reports=reports, dots=reports[:_MOST_DOTS], start=start, size=_PAGE_SIZE)


@blueprint.get("/editor")
def editor() -> str:
    from oxibelief.server.workbench.examples import EXAMPLES

    return page("editor.html", examples=EXAMPLES, prefixes=current_service().configuration.prefixes)


@blueprint.post("/names")
def names() -> Response:
    """For a list of IRIs, the prefixed name and the label of each."""
    from oxibelief.curation.naming import Namer

    iris = request.get_json()
    if not isinstance(iris, list) or len(iris) > _MOST_NAMES or not all(isinstance(iri, str) for iri in iris):
        raise InputError(f"Send a JSON list of at most {_MOST_NAMES:,} IRIs")
    texts = [read_term(f"<{iri}>", {}) for iri in iris]
    with current_service().reading() as kb:
        terms = list(map(Namer(kb.tables).term, texts))
    return jsonify([{"name": term.name, "words": term.in_words} for term in terms])


def _required(name: str) -> str:
    if name not in request.args:
        raise InputError(f"This address lacks the parameter {name}.")
    return request.args[name]


def _number(name: str, most: int = 2**31) -> int:
    return min(max(request.args.get(name, 0, type=int), 0), most)


def _doubtful_first() -> bool:
    return request.args.get("order") == "doubtful"
