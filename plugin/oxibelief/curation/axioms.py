"""Finds axioms and OWL's terms in the tables, and shows an axiom without its parts."""

import numpy as np

from oxibelief.arrays.types import Ids, ids_where
from oxibelief.grounding.axiom_forms import AxiomForms, owl
from oxibelief.store.tables import Tables


def owl_ids(tables: Tables, *names: str) -> Ids:
    """-1 for a term that the knowledge base lacks."""
    return np.array([tables.terms.id_of(owl(name)) for name in names], np.int32)


def using(tables: Tables, predicate: str) -> Ids:
    """The statements with this predicate that hold."""
    return ids_where((tables.statements.rows[:, 1] == tables.terms.id_of(predicate)) & tables.holds)


class Axioms(AxiomForms):
    def __init__(self, tables: Tables) -> None:
        super().__init__(tables.statements.rows, tables.asserted, tables.terms.kind, tables.terms.id_of)
        self._tables = tables

    def without_parts(self, ids: list[int], *beside: int) -> list[int]:
        """An expression is shown in words, so its triples need no lines of their own.

        The weakest is kept if it is in doubt, or if no other statement here or `beside` has the expression.
        """
        confidence, is_part = self._tables.confidence, self.is_part(np.array(ids, np.int32)).tolist()
        kept = {each for each, part in zip(ids, is_part, strict=True) if not part}
        shown, weakest = set(self.rows[[*kept, *beside]].ravel().tolist()), {}
        for part in sorted(set(ids) - kept, key=lambda each: (-confidence[each], ids.index(each))):
            weakest[int(self.rows[part, 0])] = part
        kept |= {part for node, part in weakest.items() if node not in shown or confidence[part] < 1}
        return [each for each in dict.fromkeys(ids) if each in kept]
