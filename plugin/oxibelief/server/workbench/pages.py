"""The views. They import what they need, so that a server that only answers queries stays light."""

import numpy as np
from flask import Response, jsonify, redirect, request, url_for
from werkzeug import Response as Redirection
from werkzeug.exceptions import NotFound

from oxibelief.errors import InputError
from oxibelief.rdf.terms import read_term
from oxibelief.server.service import current_service
from oxibelief.server.workbench.frame import blueprint, page, required, voter
from oxibelief.server.workbench.listings import PAGE_SIZE, filter_text, listed, number, tabbed
from oxibelief.server.workbench.references import reference, resolved, resolved_triple

_FEW = 5
_MOST_FINDINGS = 2_000  # a page takes as long as all before it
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
    """A few of every kind, or a page of one kind."""
    from oxibelief.curation.findings import Checker
    from oxibelief.curation.search import mentioning

    kind, text = request.args.get("kind"), filter_text()
    start, size = (number("start", _MOST_FINDINGS - PAGE_SIZE), PAGE_SIZE) if kind else (0, 2 * _FEW)
    with current_service().reading() as kb:
        about = mentioning(kb.tables, text, np.ones(len(kb.tables.holds), np.bool_)) if text else None
        found = Checker(kb.tables, start + size, about).of_evidence()
    return page("findings.html", findings=found, kind=kind, start=start, size=size, most=_MOST_FINDINGS)


@blueprint.get("/search")
def search() -> str:
    from oxibelief.curation.search import search, search_voters

    query, start = request.args.get("q", "").strip(), number("start")
    with current_service().reading() as kb:
        hits, total = search(kb.tables, query, PAGE_SIZE, start)
        voters, voter_total = search_voters(kb.tables, query, _FEW)
    return page(
        "search.html",
        query=query,
        hits=hits,
        total=total,
        start=start,
        voters=voters,
        voter_total=voter_total,
    )


@blueprint.get("/statements")
def statements() -> str:
    from oxibelief.curation.browsing import BANDS, by_origin, in_band

    band = number("band", BANDS - 1)
    with current_service().reading() as kb:
        counts, tab, found = tabbed(kb.tables, "show", by_origin(kb.tables, in_band(kb.tables, band)))
    return page(
        "statements.html", low=band / BANDS, high=(band + 1) / BANDS, counts=counts, tab=tab, listing=found
    )


@blueprint.get("/resource")
def resource() -> str | Redirection:
    from oxibelief.curation.browsing import with_term
    from oxibelief.curation.learned import rates_of_term
    from oxibelief.curation.naming import Namer
    from oxibelief.curation.voter import has_spoken

    with current_service().reading() as kb:
        term = Namer(kb.tables).term(read_term(resolved(kb.tables, required("term")), kb.prefixes))
        uses = {role: with_term(kb.tables, position, term.text) for position, role in enumerate(_ROLES)}
        counts, role, found = tabbed(kb.tables, "role", uses)
        is_voter, rates = has_spoken(kb.tables, term.text), rates_of_term(kb.tables, term.text)
    if counts:
        return page(
            "resource.html",
            term=term,
            counts=counts,
            role=role,
            listing=found,
            is_voter=is_voter,
            rates=rates,
        )
    if is_voter:
        return redirect(url_for(".user", term=reference(term.text)))
    raise NotFound(f"No statement mentions {term.name}.")


@blueprint.get("/statement")
def statement() -> tuple[str, int]:
    from oxibelief.curation.browsing import only
    from oxibelief.curation.explanation import explain
    from oxibelief.curation.findings import Checker
    from oxibelief.curation.learned import rates_of_axiom
    from oxibelief.curation.voter import judged_premises, said_by
    from oxibelief.server.workbench.drawing import draw

    with current_service().reading() as kb:
        tables = kb.tables
        triple = resolved_triple(tables, list(map(required, "spo")))
        explanation, mine = explain(tables, triple), said_by(tables, triple, voter())
        if explanation.account is None or (found := tables.find(triple)) is None:
            return page("missing.html", explanation=explanation, mine=mine), 404
        premises, premise_count = judged_premises(tables, found, _FEW)
        findings = Checker(tables, 2, only(tables, found)).of_evidence()
        rates = rates_of_axiom(tables, found)
    return page(
        "statement.html",
        explanation=explanation,
        drawing=draw(explanation),
        mine=mine,
        premises=premises,
        premise_count=premise_count,
        findings=findings,
        rates=rates,
    ), 200


@blueprint.get("/consequences")
def consequences() -> str:
    from oxibelief.curation.browsing import consequences_of
    from oxibelief.curation.naming import Namer

    with current_service().reading() as kb:
        triple = resolved_triple(kb.tables, list(map(required, "spo")))
        statement, found = (
            Namer(kb.tables).triple(triple),
            listed(kb.tables, consequences_of(kb.tables, triple)),
        )
    return page("consequences.html", statement=statement, listing=found)


@blueprint.get("/editor")
def editor() -> str:
    from oxibelief.server.workbench.examples import EXAMPLES

    return page("editor.html", examples=EXAMPLES, prefixes=current_service().configuration.prefixes)


@blueprint.post("/names")
def names() -> Response:
    """For each of a list of IRIs and blank nodes, its name, its label and the address of its page."""
    from oxibelief.curation.naming import Namer

    asked = request.get_json()
    if not isinstance(asked, list) or len(asked) > _MOST_NAMES or not all(isinstance(e, str) for e in asked):
        raise InputError(f"Send a JSON list of at most {_MOST_NAMES:,} terms")
    texts = [read_term(each, {}, plain_text=False) for each in asked]
    with current_service().reading() as kb:
        terms = list(map(Namer(kb.tables).term, texts))
    return jsonify(
        [
            {
                "name": term.name,
                "words": term.in_words,
                "href": url_for(".resource", term=reference(term.text)),
            }
            for term in terms
        ]
    )
