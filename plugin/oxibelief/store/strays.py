"""Report feedback and scores on triples that the knowledge base lacks. Most are typing errors."""

from difflib import SequenceMatcher
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, distinct, ids_where
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import flags, joined
from oxibelief.store.replacing import FEEDBACK_KINDS
from oxibelief.store.reports import KIND, REIFIER, STATEMENT

if TYPE_CHECKING:
    from oxibelief.store.model import Model

_EXAMPLES = 3
_MOST_CANDIDATES = 200_000
_FINALISTS = 20


def stray_notes(model: "Model", loaded: Quads) -> list[str]:
    """Notes on the strays among these quads, which have just been loaded."""
    reports, statements, standing = model.evidence.reports, model.evidence.statements, model.evidence.standing

    def strays(kinds: tuple[str, ...], counts: Flags) -> Ids:
        rows = reports.rows[reports.alive & ~counts[reports.rows[:, STATEMENT]]]
        rows = rows[np.isin(rows[:, KIND], model.terms.ids(*kinds))]
        if len(rows):
            mentioned = loaded.terms.filter(pc.is_in(loaded.terms, model.terms.texts.take(rows[:, REIFIER])))
            rows = rows[np.isin(rows[:, REIFIER], model.terms.lookup(mentioned))]
        return distinct(rows[:, STATEMENT])

    notes = []
    if len(unknown := strays(FEEDBACK_KINDS, statements.holds)):
        notes.append(
            f"Triples with feedback that are not in the knowledge base: {len(unknown):,}. "
            "The feedback is kept, and counts once they appear"
        )
        for statement in unknown[:_EXAMPLES].tolist():
            nearest = _nearest(model, statement)
            notes.append(
                f"  {model.show(statement)}"
                + ("" if nearest is None else f"  (nearest: {model.show(nearest)})")
            )
    if len(unasserted := strays((v.SCORE,), standing.asserted)):
        notes.append(
            f"Triples with a score that nothing asserts: {len(unasserted):,}, such as "
            f"{model.show(unasserted[0])}. A score counts once its triple is asserted"
        )
    return notes


def _nearest(model: "Model", statement: int) -> int | None:
    """Among the statements that share most terms with this triple, the one whose text is most like it."""
    statements = model.evidence.statements
    if not statements.holds.any():
        return None
    triple = statements.rows[statement]
    shared = statements.holds + sum(statements.rows[:, position] == triple[position] for position in range(3))
    shared[~statements.holds] = 0
    candidates = ids_where(shared == shared.max())[:_MOST_CANDIDATES]
    subject, predicate, object_ = (model.terms.texts.take(column) for column in statements.rows[candidates].T)
    texts = joined(subject, " ", predicate, " ", object_)
    terms = model.triple(statement)
    # A local name ends its IRI, so the last pieces of each term pick a few to compare in full.
    pieces = {term[-end : len(term) - end + 4] for term in terms for end in range(4, 20, 2)}
    hits = np.sum([flags(pc.match_substring(texts, piece)) for piece in pieces], axis=0)
    finalists = np.argsort(-hits, kind="stable")[:_FINALISTS].tolist()
    wanted = " ".join(terms)[:1000]
    best = max(finalists, key=lambda i: SequenceMatcher(None, wanted, texts[i].as_py()[:1000], False).ratio())
    return int(candidates[best])
