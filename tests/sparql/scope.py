"""A scope laid out by hand, so that these tests say exactly what each graph holds."""

from dataclasses import dataclass, field
from types import SimpleNamespace

from pyoxigraph import Literal, NamedNode, RdfFormat, Store

from oxibelief import vocabulary as v
from oxibelief_functions import CARRIED_CONFIDENCE, CARRIER_SCHEME

PREFIXES = {**v.PREFIXES, "": "http://example.org/"}
HEADER = "".join(f"PREFIX {name}: <{iri}>\n" for name, iri in PREFIXES.items())

_LAYOUT = """
:wren :berths 3 .
:fleet { :wren a :Skiff . _:hull :of :wren . :wren :berths 3 {| ob:score 0.5 |} }
ob:statements { :wren a :Skiff, :Boat ; :berths 3 . _:hull :of :wren }
ob:annotations { << :wren :berths 3 >> ob:score 0.5 }
ob:feedback { << :wren a :Skiff >> ob:vote true ; ob:by :ana }
ob:beliefs {
    << :wren a :Skiff >> ob:confidence 0.9e0 . << :wren a :Boat >> ob:confidence 0.95e0 .
    << :wren :berths 3 >> ob:confidence 0.5e0
}
<urn:oxibelief:above:0.9> { :wren a :Skiff, :Boat }
"""


@dataclass
class LaidOut:
    store: Store = field(default_factory=Store)
    prefixes: dict = field(default_factory=PREFIXES.copy)
    functions: dict = field(default_factory=dict)
    aggregates: dict = field(default_factory=dict)
    order = SimpleNamespace(longest_term=0, term=len, estimate=lambda *_: 0)  # so few run the plain way

    def __post_init__(self):
        self.store.load(HEADER + _LAYOUT, RdfFormat.TRIG)
        beliefs = f"SELECT ?t ?c {{ GRAPH {v.BELIEFS} {{ [] {v.REIFIES} ?t ; {v.CONFIDENCE} ?c }} }}"
        known = {tuple(triple): value.value for triple, value in self.store.query(beliefs)}
        self.functions[NamedNode(f"{v.OB}confidence")] = lambda *terms: Literal(float(known.get(terms, 0.5)))
        self.functions[NamedNode(CARRIED_CONFIDENCE)] = lambda *terms: NamedNode(
            f"{CARRIER_SCHEME}{known.get(terms, 0.5)}"
        )

    def store_for(self, extent):
        return self.store

    def user_graphs(self):
        return [graph for graph in self.store.named_graphs() if v.is_user_graph(str(graph))]
