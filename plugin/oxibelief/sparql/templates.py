"""The quads between an update's braces, and filling in their variables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pyoxigraph import BlankNode, DefaultGraph, NamedNode, QuerySolution, Store, Triple

from oxibelief import vocabulary as v
from oxibelief.rdf.quads import QuadText
from oxibelief.sparql.syntax import FAILING_START, check_update, refuse_network
from oxibelief.sparql.tokens import Prologue, Token
from oxibelief_functions.identity import term_text

_VARIABLE = f"{v.OB}variable:"

# N-Triples text, a variable as "?name", or the three parts of a triple term.
Slot = str | tuple["Slot", "Slot", "Slot"]


@dataclass(frozen=True)
class Template:
    quads: Sequence[tuple[Slot, Slot, Slot, Slot]] = ()

    @staticmethod
    def read(text: str, block: Sequence[Token], prologue: Prologue, default_graph: str) -> "Template":
        """Let Oxigraph parse the block as data, with an IRI standing in for each variable."""
        pieces, done = ["INSERT DATA "], block[0].start
        for token in block:
            if token.kind == "variable":
                pieces += [text[done : token.start], f"<{_VARIABLE}{token.value[1:].encode().hex()}>"]
                done = token.end
        update = "".join([*pieces, text[done : block[-1].end]])
        refuse_network(FAILING_START + update, prologue, check_update)
        return Template(
            [
                (_slot(s), _slot(p), _slot(o), default_graph if isinstance(g, DefaultGraph) else _slot(g))
                for s, p, o, g in scratch_store(update, prologue)
            ]
        )

    def fill(self, solution: QuerySolution) -> Iterator[QuadText]:
        """The quads for one solution. Those with an unbound variable or a misplaced term are left out."""
        fresh: dict[str, str] = {}

        def text_of(slot: Slot) -> str | None:
            if isinstance(slot, tuple):
                parts = triple(slot)
                return parts and f"<<( {' '.join(parts)} )>>"
            if slot.startswith("?"):
                term = solution[slot[1:]]
                return None if term is None else term_text(term)
            return fresh.setdefault(slot, str(BlankNode())) if slot.startswith("_:") else slot

        def triple(slots: Iterable[Slot]) -> tuple[str, str, str] | None:
            s, p, o = map(text_of, slots)
            if s and p and o and not s.startswith(('"', "<<")) and not p.startswith(('"', "<<", "_:")):
                return s, p, o
            return None

        for *slots, graph_slot in self.quads:
            parts, graph = triple(slots), text_of(graph_slot)
            if parts and graph is not None and not graph.startswith(('"', "<<")):
                yield (*parts, graph)


def scratch_store(update: str, prologue: Prologue) -> Store:
    """What an update leaves in an empty store."""
    store = Store()
    store.update(update, prefixes=prologue.prefixes, base_iri=prologue.base)
    return store


def _slot(term: Any) -> Slot:
    if isinstance(term, Triple):
        return _slot(term.subject), _slot(term.predicate), _slot(term.object)
    if isinstance(term, NamedNode) and term.value.startswith(_VARIABLE):
        return f"?{bytes.fromhex(term.value.removeprefix(_VARIABLE)).decode()}"
    return str(term)
