"""Makes a change to feedback so that it can be taken back, quad for quad."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from oxibelief.rdf.change import Change
from oxibelief.rdf.quads import Quads, QuadText
from oxibelief.rdf.texts import as_texts

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase


@dataclass(frozen=True)
class Undo:
    reifiers: list[str]
    result: int  # a hash of all that they said after the change
    added: frozenset[QuadText]
    removed: frozenset[QuadText]

    def apply(self, kb: "KnowledgeBase") -> bool:
        """False, and nothing is done, if that would also take back a later change."""
        if hash(_described(kb, self.reifiers)) != self.result:
            return False
        kb.apply(Change(add=Quads.of(self.removed), remove=Quads.of(self.added)))
        return True


def apply_undoably(kb: "KnowledgeBase", change: Change) -> Undo:
    reifiers = list({quad[0] for quad in (*change.add, *change.remove)})
    before = _described(kb, reifiers)
    kb.apply(change)
    after = _described(kb, reifiers)
    return Undo(reifiers, hash(after), after - before, before - after)


def _described(kb: "KnowledgeBase", subjects: list[str]) -> frozenset[QuadText]:
    tables = kb.tables
    return frozenset(tables.as_quads(tables.quads.living((0,), tables.terms.lookup(as_texts(subjects)))))
