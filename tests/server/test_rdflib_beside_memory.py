"""Random calls on this store and on rdflib's Memory store must leave the same triples in the same graphs."""

import random
from contextlib import suppress

import pytest
from rdflib import BNode, ConjunctiveGraph, Dataset, Graph, Literal, Namespace
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.stores.memory import Memory

from oxibelief import InputError

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

EX, OB = Namespace("http://example.org/"), Namespace("urn:oxibelief:")
IRIS, PREDICATES, NAMES = [EX.a, EX.b, EX.c], [EX.p, EX.q], [EX.g, EX.h]
NODES = [*IRIS, BNode("hull")]
VALUES = [Literal(1), Literal("båt", lang="sv")]
INVALID = (EX.a, OB.vote, Literal("maybe"))

UPDATES = (
    "INSERT DATA { TRIPLE }",
    "DELETE DATA { TRIPLE }",
    "DELETE WHERE { ?s PREDICATE ?o }",
    "DELETE { ?s ?p ?o } INSERT { ?s PREDICATE ?x } WHERE { ?s ?p ?o FILTER(?o != ?x) }",
    "DELETE { ?s ?p ?o } WHERE { { ?s ?p ?o FILTER(?s = ?x) } UNION { ?s ?p ?o FILTER(?o = ?x) } }",
    "INSERT DATA { TRIPLE } ; DELETE WHERE { ?x ?p ?o }",
    "CLEAR DEFAULT",
)
DATASET_UPDATES = (
    "INSERT DATA { GRAPH NAME { TRIPLE } }",
    "DELETE DATA { TRIPLE }",
    "WITH NAME DELETE { ?x ?p ?o } INSERT { ?x PREDICATE 1 } WHERE { ?x ?p ?o }",
    "INSERT { ?s ?p ?o } WHERE { GRAPH NAME { ?s ?p ?o } }",
    "CLEAR SILENT GRAPH NAME",
)
QUERIES = (
    "SELECT ?s ?o { ?s PREDICATE ?o }",
    "SELECT ?o { ?x ?p ?o }",
    "SELECT ?s ?o { ?s PREDICATE ?y OPTIONAL { ?s ?p ?o FILTER(?o != ?x) } }",
    "SELECT ?s { { ?s ?p ?o FILTER(?o = ?x) } UNION { ?x ?p ?s } }",
    "SELECT ?n { SELECT (COUNT(*) AS ?n) { ?x ?p ?o } }",
    "ASK { ?s ?p ?o FILTER NOT EXISTS { ?s ?p ?x } }",
    "CONSTRUCT WHERE { ?x ?p ?o }",
    "CONSTRUCT { ?x ?p ?s } { ?s ?p ?o }",
)


class CarefulMemory(Memory):
    """Memory lets the N-Quads and HexTuples parsers erase a Dataset's default graph. Nobody asks for that."""

    def remove_graph(self, graph):
        if graph.identifier != DATASET_DEFAULT_GRAPH_ID:
            super().remove_graph(graph)


class World:
    """The graph that made the store, and others on the same store."""

    def __init__(self, kind, store):
        self.top = kind(store=store)
        self.is_dataset = kind is not Graph
        self.graphs = {"default": self.top.default_context if self.is_dataset else self.top}
        self.graphs |= {name: Graph(self.top.store, name) for name in NAMES}
        self.graphs["scratch"] = Graph(self.top.store)

    def contents(self):
        held = {name: set(graph) for name, graph in self.graphs.items()}
        if self.is_dataset:
            names = {graph.identifier: name for name, graph in self.graphs.items()}
            quads = self.top.quads((None, None, None))
            held["quads"] = {(*quad[:3], names[getattr(quad[3], "identifier", quad[3])]) for quad in quads}
            held["size"] = len(self.top)
        return held


def random_call(chance, kind):
    """A function of a world. The unnamed Graph shows all graphs, so beside it the others are only emptied."""

    def triple(nodes=NODES):
        return chance.choice(nodes), chance.choice(PREDICATES), chance.choice(nodes + VALUES)

    def written():
        return " ".join(term.n3() for term in triple(IRIS))

    def filled(texts):
        words = {"TRIPLE": written(), "PREDICATE": chance.choice(PREDICATES).n3(), "NAME": name.n3()}
        return " ".join(words.get(word, word) for word in chance.choice(texts).split())

    def add_around_an_invalid_one(world):
        graph = world.graphs[place]
        graph.add(first)
        with suppress(InputError):
            graph.add(INVALID)
            assert isinstance(graph.store, Memory)
            graph.remove(INVALID)
        graph.add(second)

    def answer(graph):
        result = graph.query(query, initBindings=bindings)
        return sorted(map(str, result))

    name, anywhere = chance.choice(NAMES), chance.choice(["default", "scratch", *NAMES])
    place = "default" if kind is Graph else anywhere
    first, second, bindings = triple(), triple(), {"x": chance.choice(NODES)}
    pattern = tuple(chance.choice([term, None, None]) for term in first)
    update, dataset_update, query = filled(UPDATES), filled(DATASET_UPDATES), filled(QUERIES)
    s, p, o = triple(IRIS)
    documents = {
        "turtle": f"{written()} .",
        "nquads": f"{s.n3()} {p.n3()} {EX.c.n3()} .\n",
        "trig": f"{{ {written()} }}",
        "hext": f'["{s}", "{p}", "{EX.b}", "globalId", "", ""]\n',
        "json-ld": f'{{"@id": "{s}", "{p}": 1}}',
    }
    if kind is not Graph:
        documents["nquads"] = f"{s.n3()} {p.n3()} {EX.a.n3()} {name.n3()} .\n{documents['nquads']}"
        documents["trig"] = f"{name.n3()} {{ {written()} }} {documents['trig']}"
    format_, document = chance.choice(list(documents.items()))
    calls = [
        *[lambda world: world.graphs[place].add(first).add(second)] * 3,
        lambda world: world.top.add(first),
        add_around_an_invalid_one,
        lambda world: world.graphs[place].add(first).rollback(),
        lambda world: world.graphs[place].set((s, p, o)).commit(),
        lambda world: world.graphs[anywhere].remove(pattern),
        lambda world: world.top.remove(pattern),
        *[lambda world: world.graphs[place].parse(data=document, format=format_)] * 2,
        lambda world: world.top.parse(data=document, format=format_),
        *[lambda world: world.graphs[place].update(update, initBindings=bindings)] * 3,
        lambda world: world.graphs[anywhere].update("CLEAR DEFAULT"),
        *[lambda world: answer(world.graphs[anywhere])] * 3,
        lambda world: set(world.top.triples(pattern)),
    ]
    if kind is not Graph:
        calls += [
            lambda world: world.top.addN([(*first, world.graphs[name])]),
            lambda world: world.top.remove((*pattern, name)),
            lambda world: world.top.remove_context(world.graphs[anywhere]),
            *[lambda world: world.top.update(dataset_update, initBindings=bindings)] * 2,
        ]
    if kind is Dataset:
        calls.append(lambda world: world.top.remove_graph(name))
    if kind is ConjunctiveGraph:
        calls.append(lambda world: answer(world.top))
    return chance.choice(calls)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [Graph, Dataset, ConjunctiveGraph])
def test_random_calls_do_what_they_do_in_memory(kind, seed):
    chance = random.Random(seed)
    ours, theirs = World(kind, "Oxibelief"), World(kind, CarefulMemory())
    for step in range(80):
        call = random_call(chance, kind)
        results = [call(world) for world in (ours, theirs)]
        assert isinstance(results[0], Graph) or results[0] == results[1], step
        if chance.random() < 0.5:  # a read would write what is waiting
            assert ours.contents() == theirs.contents(), step
    assert ours.contents() == theirs.contents()
