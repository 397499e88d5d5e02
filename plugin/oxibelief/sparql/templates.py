"""The quads between an update's braces, and filling in their variables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pyoxigraph import BlankNode, QuerySolution, Store

from oxibelief.rdf.quads import QuadText
from oxibelief.sparql.syntax import FAILING_START, check_update, refuse_network
from oxibelief.sparql.tokens import Prologue, Token
from oxibelief.sparql.triples import Node, Pattern, TripleReader, leaves
from oxibelief_functions.identity import term_text

# N-Triples text, a variable as "?name", or the three parts of a triple term.
Slot = str | tuple["Slot", "Slot", "Slot"]


@dataclass(frozen=True)
class Template:
    quads: Sequence[tuple[Slot, Slot, Slot, Slot]] = ()

    @staticmethod
    def read(text: str, block: Sequence[Token], prologue: Prologue, default_graph: str) -> "Template":
        """`block` is known to be valid."""
        quads = list(_quads(TripleReader(text, block, paths=False)))
        nodes = {leaf for triple, graph in quads for leaf in leaves([*triple, *([graph] if graph else [])])}
        constants = _spelled([node for node in nodes if node.kind in ("iri", "literal")], prologue)

        def slot(node: Node) -> Slot:
            if node.kind == "triple":
                subject, predicate, object_ = map(slot, node.parts)
                return subject, predicate, object_
            return constants.get(node, node.value)

        return Template(
            [
                (slot(s), slot(p), slot(o), slot(graph) if graph else default_graph)
                for (s, p, o), graph in quads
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


def _quads(reader: TripleReader) -> Iterator[tuple[Pattern, Node | None]]:
    graph = None
    while reader.next.kind:
        if reader.accept("GRAPH"):
            graph = reader.term()
        elif reader.accept("}"):
            graph = None
        elif not reader.accept("{", "."):
            yield from ((triple, graph) for triple in reader.triples())


def _spelled(constants: Sequence[Node], prologue: Prologue) -> dict[Node, str]:
    """Each as N-Triples. Oxigraph reads them as objects, since data allows no literal elsewhere."""
    triples = "".join(f"<a:{at}> <a:> {node.written()} . " for at, node in enumerate(constants))
    update = f"INSERT DATA {{ {triples} }}"
    refuse_network(FAILING_START + update, prologue, check_update)
    read = scratch_store(update, prologue)
    return {constants[int(str(quad.subject)[3:-1])]: term_text(quad.object) for quad in read}
