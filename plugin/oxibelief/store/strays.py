"""Report feedback and scores on triples that the knowledge base lacks. Most are typing errors."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, distinct
from oxibelief.errors import InputError
from oxibelief.rdf.quads import Quads
from oxibelief.store.replacing import FEEDBACK_KINDS
from oxibelief.store.reports import KIND, REIFIER, STATEMENT

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase

_EXAMPLES = 3


def stray_notes(kb: "KnowledgeBase", loaded: Quads) -> list[str]:
    """Notes on the strays among these quads, which have just been loaded."""
    model = kb.model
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
        notes += [f"  {_with_nearest(kb, stray)}" for stray in unknown[:_EXAMPLES].tolist()]
    if len(unasserted := strays((v.SCORE,), standing.asserted)):
        notes.append(
            f"Triples with a score that nothing asserts: {len(unasserted):,}, such as "
            f"{model.show(unasserted[0])}. A score counts once its triple is asserted"
        )
    return notes


def _with_nearest(kb: "KnowledgeBase", statement: int) -> str:
    try:
        explanation = kb.explain(*kb.model.triple(statement))
    except InputError:  # a reification can spell out what is no triple
        return kb.model.show(statement)
    nearest = explanation.near_matches
    return f"{explanation.statement}  (nearest: {nearest[0]})" if nearest else str(explanation.statement)
