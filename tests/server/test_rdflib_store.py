import pytest
from pyoxigraph import DefaultGraph
from rdflib import RDF, BNode, ConjunctiveGraph, Dataset, Graph, Literal, Namespace, URIRef
from rdflib.plugins.sparql import prepareQuery

from oxibelief import ForbiddenError, InputError, KnowledgeBase, StoreError
from oxibelief.rdflib_store import OxibeliefStore
from tests.server.harness import FLEET

EX, OB = Namespace("http://example.org/"), Namespace("urn:oxibelief:")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def graph():
    return Graph(store="Oxibelief").parse(data=FLEET)


def test_a_graph_has_inference_and_the_functions(graph):
    assert (EX.wren, RDF.type, EX.Boat) in graph and len(graph) == 6
    graph.store.knowledge_base.vote(EX.wren, EX.tows, EX.tern, False, by="ana")
    rows = list(
        graph.query("SELECT ?s ?c { ?s :tows ?o BIND(ob:confidence(?s, :tows, ?o) AS ?c) } ORDER BY ?c")
    )
    assert [row.s for row in rows] == [EX.wren, EX.tern] and rows[0].c.toPython() < rows[1].c.toPython()
    assert graph.query("ASK { :wren a :Boat }").askAnswer
    assert len(graph.query("CONSTRUCT WHERE { ?s :tows ?o }").graph) == 2


def test_terms_come_back_as_they_went_in(graph):
    hull = BNode()
    values = {Literal("Åsgård"), Literal("båt", lang="sv"), Literal(3), Literal('"\n'), Literal("*"), hull}
    for value in values:
        graph.add((hull, EX.has, value))
    assert set(graph.objects(hull, EX.has)) == values
    assert (
        hull,
        EX.has,
        Literal("03", datatype="http://www.w3.org/2001/XMLSchema#int", normalize=False),
    ) in graph
    graph.remove((hull, None, Literal("*")))
    assert len(set(graph.objects(hull))) == len(values) - 1
    assert not list(graph.triples((Literal(3), None, None)))


def test_removing_takes_the_consequences_and_warns_of_what_stays(graph):
    with pytest.warns(UserWarning, match="follows from"):
        graph.remove((EX.wren, RDF.type, EX.Boat))
    graph.remove((EX.wren, None, None))
    assert not list(graph.predicate_objects(EX.wren))


def test_a_vote_can_be_written_as_an_rdf_11_reification(graph):
    graph.parse(
        data=f"""
        PREFIX : <{EX}> PREFIX ob: <{OB}> PREFIX rdf: <{RDF}>
        [] rdf:subject :wren ; rdf:predicate :berths ; rdf:object 3 ; ob:verdict false ; ob:by :cy ."""
    )
    assert (None, OB.by, EX.cy) in graph
    assert graph.store.knowledge_base.confidence(EX.wren, EX.berths, 3) == 0


def test_triple_terms_are_left_out_unless_selected(graph):
    graph.update("INSERT DATA { << :wren a :Skiff >> ob:vote true ; ob:by :ana }")
    assert "reifies" not in graph.serialize()
    with pytest.raises(InputError, match="triple term"):
        graph.query("SELECT ?t { ?r rdf:reifies ?t }")


def test_bindings_and_prepared_queries(graph):
    hull = BNode()
    graph.add((hull, EX.tows, EX.wren))
    towed = prepareQuery(
        "SELECT ?o { ?s x:tows ?o FILTER(ob:isAsserted(?s, x:tows, ?o)) }", {"x": EX, "ob": OB}
    )
    assert list(graph.query(towed, initBindings={"s": EX.tern})) == [(EX.auk,)]
    assert list(graph.query("SELECT ?s ?o { ?s :tows ?o }", initBindings={"s": hull})) == [(hull, EX.wren)]
    for text in ("CONSTRUCT WHERE { ?s :tows ?o }", "CONSTRUCT { ?o :p ?s } { SELECT * { ?s :tows ?o } }"):
        assert len(graph.query(text, initBindings={"s": EX.tern})) == 1
    for text in (
        "DESCRIBE ?s",
        "CONSTRUCT { ?s :p 1 } {}",
        "SELECT * { VALUES ?x { 1 } ?s ?p ?o } VALUES ?y { 2 }",
    ):
        assert len(graph.query(text, initBindings={"s": EX.tern})) == 1
    graph.update("DELETE WHERE { ?s :tows ?o }", initBindings={"s": EX.tern})
    assert set(graph.subjects(EX.tows)) == {hull, EX.wren}


def test_a_dataset_keeps_graphs_as_they_were_loaded():
    dataset = Dataset(store="Oxibelief")
    fleet = dataset.graph(EX.fleet).parse(data=FLEET)
    dataset.add((EX.wren, EX.berths, Literal(3)))
    dataset.graph(EX.empty)
    assert len(fleet) == len(dataset) == 5 and len(dataset.default_graph) == 1
    assert len(list(dataset.graphs())) == 3 and len(list(dataset.quads((None, EX.berths, None, None)))) == 2
    assert (
        dataset.query("ASK { :wren a :Boat }").askAnswer and not fleet.query("ASK { ?s a :Boat }").askAnswer
    )
    fleet.update("INSERT DATA { :auk a :Skiff } ; DELETE WHERE { ?s :berths ?n }")
    assert (EX.auk, RDF.type, EX.Skiff) in fleet and len(dataset.default_graph) == 1
    dataset.remove_graph(fleet)
    assert len(dataset) == 1
    with pytest.raises(ForbiddenError):
        dataset.add((EX.a, EX.b, EX.c, URIRef(OB.beliefs)))


@pytest.mark.parametrize("kind", [Graph, Dataset, ConjunctiveGraph])
def test_parsing_quads_adds_to_what_is_there(kb, kind):
    kb.update("INSERT DATA { :wren a :Skiff }")
    graph = kind(OxibeliefStore(kb))
    graph.parse(data="<a:s> <a:p> <a:o> _:g .\n<a:s> <a:p> <a:default> .\n", format="nquads").commit()
    assert {quad.object.value for quad in kb.store.quads_for_pattern(None, None, None, DefaultGraph())} == {
        str(EX.Skiff),
        "a:default",
    }
    assert kb.query("ASK { GRAPH ?g { <a:s> <a:p> <a:o> } }")


@pytest.mark.parametrize("kind", [Graph, Dataset, ConjunctiveGraph])
def test_a_scratch_graph_is_empty_even_if_it_is_used_first(kb, kind):
    kb.update("INSERT DATA { :wren a :Skiff . GRAPH :fleet { :tern a :Skiff } }")
    graph = kind(store="Oxibelief")
    graph.open(kb)
    scratch = Graph(graph.store)
    scratch.remove((None, None, None))
    scratch.update("DELETE WHERE { ?s ?p ?o } ; DROP DEFAULT")
    with pytest.raises(InputError, match="single graph"):
        scratch.update("CLEAR ALL")
    assert len(scratch) == 0 and len(graph) == 2


@pytest.mark.parametrize("kind", [Dataset, ConjunctiveGraph])
def test_a_default_context_changes_only_the_default_graph(kb, kind):
    kb.update("INSERT DATA { :wren a :Skiff . GRAPH :fleet { :wren a :Skiff . :tern a :Skiff } }")
    default = kind(OxibeliefStore(kb)).default_context
    assert len(default) == len(default.query("SELECT * { ?s ?p ?o }")) == 1
    default.update("INSERT { ?s :floats true } WHERE { ?s a :Skiff }")
    assert set(default.subjects(EX.floats)) == {EX.wren}
    default.update("DELETE WHERE { ?s ?p ?o }")
    assert len(default) == 0 and len(Graph(default.store, EX.fleet)) == 2


def test_a_dataset_matches_every_statement_and_deletes_matches_from_its_default_graph():
    dataset = Dataset(store="Oxibelief").parse(data=FLEET)
    fleet = dataset.graph(EX.fleet).add((EX.auk, RDF.type, EX.Skiff))
    dataset.update("DELETE { ?s a :Skiff } INSERT { ?s :floats true } WHERE { ?s a :Boat }")
    assert set(dataset.subjects(EX.floats)) == {EX.wren, EX.auk}
    assert (None, RDF.type, None) not in dataset and len(fleet) == 1


def test_an_update_adds_to_the_default_context_that_a_conjunctive_graph_was_given():
    graph = ConjunctiveGraph("Oxibelief", EX.fleet)
    graph.update("INSERT DATA { <a:s> <a:p> 1 }")
    assert [context.identifier for context in graph.contexts()] == [EX.fleet]


def test_removing_everything_leaves_the_votes(graph):
    kb = graph.store.knowledge_base
    kb.vote(EX.wren, EX.tows, EX.tern, False, by=EX.ana)
    graph.remove((None, None, EX.ana)).remove((None, None, None))
    assert len(graph) == 0 and kb.query("ASK { ?r ob:vote false ; ob:by ?ana }")


def test_a_refused_addition_takes_no_other_with_it(graph):
    graph.add((EX.auk, EX.berths, Literal(1)))
    with pytest.raises(InputError, match="maybe"):
        graph.add((BNode(), OB.vote, Literal("maybe")))
    Graph(graph.store, OB.settings).add((OB.settings, OB.prior, Literal(7)))
    graph.add((EX.auk, EX.berths, Literal(2)))
    with pytest.raises(InputError, match=r"prior.*Of 8 added triples, 1 had"):
        graph.commit()
    assert set(graph.objects(EX.auk, EX.berths)) == {Literal(1), Literal(2)}


def test_a_graph_on_disk(tmp_path):
    graph = Graph(store="Oxibelief")
    graph.open(str(tmp_path / "kb"), create=True)
    graph.parse(data=FLEET)
    graph.close()
    with pytest.raises(StoreError, match="closed"):
        len(graph)
    with KnowledgeBase(tmp_path / "kb") as kb:
        borrowed = Graph(store=OxibeliefStore(kb))
        assert len(borrowed) == 6
        borrowed.close()
        assert kb.status().inferred == 1
