"""A queue of statements to judge, a batch at a time.

The tab holds its batch and its skips, and posts them to the page's own address. So the page is a function of
those and of the store, and the server keeps nothing for it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from flask import request
from werkzeug.exceptions import NotFound

from oxibelief.errors import InputError
from oxibelief.rdf.terms import TripleText
from oxibelief.server.service import current_service
from oxibelief.server.workbench.frame import page, voter
from oxibelief.server.workbench.references import resolved_triple

if TYPE_CHECKING:
    from oxibelief.curation.naming import Statement
    from oxibelief.knowledge_base import KnowledgeBase
    from oxibelief.store.tables import Tables

BATCH = 10
_MOST_ENTRIES = {"rows": 100, "skipped": 20_000}


class Row(NamedTuple):
    statement: "Statement"
    note: str = ""


# Chooses the next batch for a voter, without the statements that they have skipped.
Deal: TypeAlias = Callable[["KnowledgeBase", str | None, list[TripleText]], Sequence[Row]]


def queue_page(template: str, deal: Deal, *, kind: str = "vote", blind: bool = False, **content: Any) -> str:
    """`template` extends queue.html. A `blind` queue shows no confidences, and nothing that others said."""
    from oxibelief.curation.comments import comments_on
    from oxibelief.curation.naming import Namer
    from oxibelief.curation.voter import said_by

    content |= {"kind": kind, "blind": blind}
    if request.method != "POST":
        return page(template, rows=None, **content)
    me = voter()
    with current_service().reading() as kb:
        tables, namer = kb.tables, Namer(kb.tables)
        skipped = [triple for triple, _ in _posted(tables, "skipped")]
        kept = [Row(namer.triple(triple), note) for triple, note in _posted(tables, "rows")]
        rows = kept or deal(kb, me, skipped)
        mine = [said_by(tables, row.statement.triple, me) for row in rows]
        ids = [None if blind else tables.find(row.statement.triple) for row in rows]
        comments = [() if each is None else comments_on(tables, namer, each) for each in ids]
    return page(template, rows=rows, mine=mine, comments=comments, skipped=len(skipped), **content)


def tab() -> str | None:
    """What tells the asking tab from others, so that statements can be held for it."""
    return str(request.get_json().get("tab") or "")[:100] or None


def _posted(tables: "Tables", field: str) -> Iterator[tuple[TripleText, str]]:
    body, most = request.get_json(), _MOST_ENTRIES[field]
    entries = body.get(field, []) if isinstance(body, dict) else None
    if not isinstance(entries, list) or len(entries) > most or not all(isinstance(e, dict) for e in entries):
        raise InputError(f"`{field}` must be a list of at most {most:,} statements")
    for entry in entries:
        with suppress(NotFound):
            yield resolved_triple(tables, entry.get("statement")), str(entry.get("note", ""))
