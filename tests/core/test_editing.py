"""After any edit the knowledge base equals one built afresh."""

import random
from contextlib import nullcontext

import pytest
from pyoxigraph import Store

from oxibelief import ForbiddenError, InputError, KnowledgeBase, LimitError, StoreError
from oxibelief import vocabulary as v
from oxibelief.store import model
from oxibelief.store.publishing import publisher, writer
from tests.core.support import confidences, contents, graph, rows, turtle, value


def rebuilt(kb):
    store = Store()
    store.extend(quad for quad in kb.store if not v.is_computed(str(quad.graph_name)))
    return KnowledgeBase(store)


def assert_equals_a_rebuild(kb):
    with rebuilt(kb) as fresh:
        for name in ("statements", "inferred", "derivations", "annotations"):
            assert graph(kb, name) == graph(fresh, name)
        assert confidences(kb) == pytest.approx(confidences(fresh), abs=0.01)
        facts = """SELECT ?s ?p ?o (ob:isAsserted(?s, ?p, ?o) AS ?a) (ob:isDerived(?s, ?p, ?o) AS ?d)
            (ob:votes(?s, ?p, ?o, true) AS ?t) (ob:votes(?s, ?p, ?o) AS ?n) { ?s ?p ?o }"""
        for query in (facts, "SELECT ?u { ?u ob:reliability ?r FILTER(?r = ob:reliability(?u)) }"):
            assert rows(kb, query) == rows(fresh, query)
    agreeing = "SELECT ?s ?p ?o { ?s ?p ?o {| ob:confidence ?c |} FILTER(?c = ob:confidence(?s, ?p, ?o)) }"
    assert rows(kb, agreeing) == rows(kb, "SELECT ?s ?p ?o { ?s ?p ?o }")
    likely = "SELECT ?s ?p ?o { ?s ?p ?o FILTER(ob:confidence(?s, ?p, ?o) >= 0.7) }"
    assert rows(kb, "SELECT ?s ?p ?o { ?s ?p ?o }", min_confidence=0.7) == rows(kb, likely)


def random_edit(kb, chance):
    def name(letter, count=4):
        return f":{letter}{chance.randrange(count)}"

    fact = chance.choice([f"{name('x')} a {name('C')}", f"{name('x')} {name('p', 2)} {name('x')}"])
    axiom = chance.choice(
        [
            f"{name('C')} rdfs:subClassOf {name('C')}",
            f"{name('p', 2)} rdfs:{chance.choice(['domain', 'range'])} {name('C')}",
            f"{name('p', 2)} rdfs:subPropertyOf {name('p', 2)}",
            ":p0 a owl:TransitiveProperty",
        ]
    )
    known = rows(kb, "SELECT ?s ?p ?o { ?s ?p ?o FILTER(!isBlank(?s)) }")
    triple = chance.choice(known) if known and chance.random() < 0.9 else fact.split()
    source, user = name("g", 3), name("u", 3)
    action = chance.choices(
        [
            lambda: kb.update(f"INSERT DATA {{ {fact} }}"),
            lambda: kb.update(f"INSERT DATA {{ {axiom} }}"),
            lambda: kb.update(f"INSERT DATA {{ GRAPH {source} {{ {fact} }} }}"),
            lambda: kb.update(f"INSERT DATA {{ [] a {name('C')} {{| ob:score 0.6 |}} }}"),
            lambda: kb.update(f"INSERT DATA {{ << {' '.join(triple)} >> ob:belief 0.3 ; ob:by {user} }}"),
            lambda: kb.update(f"DELETE DATA {{ {' '.join(triple)} }}"),
            lambda: kb.update("DELETE { ?s ?p ?o } WHERE { ?s ?p ?o FILTER(isBlank(?s)) }"),
            lambda: kb.update(f"{chance.choice(['INSERT', 'DELETE'])} DATA {{ {source} a ob:Source }}"),
            lambda: kb.update(f"{chance.choice(['INSERT', 'DELETE'])} DATA {{ {source} ob:prior 0.6 }}"),
            lambda: kb.update(f"DROP SILENT GRAPH {source}"),
            lambda: kb.vote(*triple, chance.choice([True, True, False, None]), by=user),
            lambda: kb.vote(*triple, chance.choice([True, False, None]), by=user, kind="verdict"),
        ],
        weights=[4, 4, 4, 1, 1, 3, 0.5, 1.5, 0.5, 0.5, 8, 1],
    )
    action[0]()


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_with_reopenings_between(tmp_path, monkeypatch, seed):
    chance, kb = random.Random(seed), KnowledgeBase(tmp_path)
    kb.load(turtle(""))
    kb.configure(views="0.7")
    for _ in range(45):
        with monkeypatch.context() as patch:
            patch.setattr(model, "SMALL_STORE", 0)
            patch.setattr(model, "_LARGE_SHARE", 1)
            patch.setattr(publisher, "_LARGEST_OVERLAY", 20)
            patch.setattr(writer, "ATOMIC_QUADS", chance.choice([5, 1000, 1000, 1000]))
            with kb.batch():
                for _ in range(chance.choice([1, 1, 1, 3])):
                    random_edit(kb, chance)
        if chance.random() < 0.15:
            kb.close()
            kb = KnowledgeBase(tmp_path)
        assert_equals_a_rebuild(kb)
    kb.refresh()
    assert contents(kb.store) == contents(rebuilt(kb).store)
    kb.close()


def test_derivations_can_be_left_out_of_the_store_and_put_back(kb):
    kb.load(turtle(":Skiff rdfs:subClassOf :Boat . :wren a :Skiff . :kite a :Skiff ."))
    with kb.batch():
        kb.update("DELETE DATA { :kite a :Skiff } ; INSERT DATA { :tern a :Skiff }")
        kb.configure(derivations="omitted")
    kb.update("INSERT DATA { :gull a :Skiff }")
    assert (graph(kb, "derivations"), kb.status().derivations) == (set(), 3)
    assert kb.confidence(":gull", "a", ":Boat") == 0.8
    assert_equals_a_rebuild(kb)
    kb.configure(derivations=None)
    assert len(graph(kb, "derivations")) == 3 * 4
    assert_equals_a_rebuild(kb)


def test_a_link_of_a_chain_can_be_deleted_and_restored(kb):
    kb.load(
        turtle(
            ":g { :Skiff rdfs:subClassOf :Boat . :Boat rdfs:subClassOf :Vessel . "
            ":Vessel rdfs:subClassOf :Artefact }"
        )
    )
    before = contents(kb.store)
    kb.update("DELETE DATA { :Skiff rdfs:subClassOf :Boat }")
    assert kb.confidence(":Boat", "rdfs:subClassOf", ":Artefact") == 1
    assert not any("Skiff" in quad for quad in contents(kb.store))
    kb.update("INSERT DATA { GRAPH :g { :Skiff rdfs:subClassOf :Boat } }")
    assert contents(kb.store) == before


def test_a_deleted_triple_that_is_also_derived_stays_with_its_vote(kb):
    kb.load(turtle(":Skiff rdfs:subClassOf :Boat . :wren a :Skiff, :Boat ."))
    kb.vote(":wren", "a", ":Boat", True, by="ana")
    outcome = kb.update("DELETE DATA { :wren a :Boat }")
    reason = "follows from :Skiff rdfs:subClassOf :Boat and :wren rdf:type :Skiff"
    assert outcome.notes == [f":wren rdf:type :Boat stays, because it {reason}"]
    assert graph(kb, "inferred") == {":wren rdf:type :Boat"}
    assert (kb.status().derivations, value(kb, "ob:votes(:wren, rdf:type, :Boat)")) == (1, 1)


def test_a_deleted_triple_loses_its_prior_and_keeps_its_proof(kb):
    kb.load(turtle(":A rdfs:subClassOf :B . :x a :A {| ob:prior 0.1 |} . :x a :B {| ob:prior 0.9 |} ."))
    assert kb.confidence(":x", "a", ":B") == 0.91
    kb.update("DELETE DATA { :x a :B }")
    assert kb.confidence(":x", "a", ":B") == 0.1


def test_properties_that_imply_each_other_do_not_keep_each_other_alive(kb):
    kb.load(
        turtle(
            ":steers rdfs:subPropertyOf :pilots . :pilots rdfs:subPropertyOf :steers . :ana :steers :wren ."
        )
    )
    assert kb.confidence(":ana", ":steers", ":wren") == kb.confidence(":ana", ":pilots", ":wren") == 0.8
    kb.update("DELETE DATA { :ana :steers :wren }")
    assert rows(kb, "SELECT ?p { :ana ?p :wren }") == []


def test_a_batch_is_computed_once(kb):
    before = graph(kb, "state")
    with kb.batch() as outcome:
        kb.update("INSERT DATA { :a :p :b }")
        kb.vote(":a", ":p", ":b", True, by="ana")
        assert graph(kb, "state") == before
    assert (outcome.added, kb.status().votes) == (5, 1)


@pytest.mark.parametrize("reads", [False, True])
def test_a_batch_that_raises_changes_nothing(kb, reads):
    kb.load(turtle(":A rdfs:subClassOf :B . :x a :A ."))
    before = contents(kb.store)
    with pytest.raises(KeyError), kb.batch():
        kb.update("DELETE DATA { :x a :A } ; INSERT DATA { :y a :A }")
        kb.configure(prior=0.5)
        if reads:
            assert kb.confidence(":y", "a", ":B") == 0.5
        raise KeyError
    assert (contents(kb.store), kb.settings.prior) == (before, 0.8)


def test_a_refused_change_in_a_batch_leaves_the_others(kb):
    with kb.batch():
        kb.update("INSERT DATA { :a :p :b }")
        with pytest.raises(InputError):
            kb.update("INSERT DATA { :c :p :d } ; INSERT { ?s :q ?o {| ob:prior 7 |} } WHERE { ?s :p ?o }")
    assert graph(kb, "statements") == {":a :p :b"}


def user_graphs(kb):
    return [name for (name,) in rows(kb, "SELECT ?g { GRAPH ?g { } }")]


@pytest.mark.parametrize(
    ("update", "graphs", "quads"),
    [
        (
            "DROP SILENT GRAPH :g ; CREATE GRAPH :g ; INSERT DATA { GRAPH :g { :c :p :d } }",
            [":g"],
            [(":g", ":c")],
        ),
        ("CREATE GRAPH :h ; DROP ALL", [], []),
        ("CREATE GRAPH :h ; MOVE :h TO :g", [":g"], []),
        ("MOVE :g TO :h ; MOVE SILENT :g TO :h", [":h"], [(":h", ":a")]),
        ("DROP ALL ; INSERT DATA { GRAPH :h { :c :p 1 } } ; DELETE DATA { :c :p 1 }", [":h"], []),
    ],
)
def test_each_operation_sees_the_graphs_that_the_last_one_left(kb, update, graphs, quads):
    kb.update("INSERT DATA { GRAPH :g { :a :p :b } }")
    kb.update(update)
    assert (user_graphs(kb), rows(kb, "SELECT ?g ?s { GRAPH ?g { ?s ?p ?o } }")) == (graphs, quads)


@pytest.mark.parametrize("in_batch", [False, True])
def test_a_request_that_fails_leaves_the_graphs_as_they_were(kb, in_batch):
    kb.update("CREATE GRAPH :empty ; INSERT DATA { GRAPH :g { :a :p :b } }")
    with kb.batch() if in_batch else nullcontext(), pytest.raises(InputError, match="does not exist"):
        kb.update("DROP GRAPH :empty ; CREATE GRAPH :new ; MOVE :g TO :h ; MOVE :g TO :h")
    assert user_graphs(kb) == [":empty", ":g"]
    assert rows(kb, "SELECT ?g ?s { GRAPH ?g { ?s ?p ?o } }") == [(":g", ":a")]


@pytest.mark.parametrize(
    ("update", "options"),
    [
        ("DELETE { ?s ?p ?o } USING :bad WHERE { ?s ?p ?o }", {}),
        ("DELETE { ?s ?p ?o } USING NAMED :bad WHERE { GRAPH ?g { ?s ?p ?o } }", {}),
        ("DELETE WHERE { ?s ?p ?o }", {"using_graphs": ["<http://example.org/bad>"]}),
        ("DELETE WHERE { ?s ?p ?o }", {"with_graph": v.DEFAULT_GRAPH}),
    ],
)
def test_a_delete_that_chooses_its_graphs_changes_only_the_default_graph(kb, update, options):
    kb.update("INSERT DATA { :a :p :b GRAPH :good { :a :p :b } GRAPH :bad { :a :p :b } }")
    assert kb.update(update, **options).removed == 1
    assert rows(kb, "SELECT ?g { GRAPH ?g { :a :p :b } }") == [(":bad",), (":good",)]


def test_a_closure_past_the_limit_undoes_its_whole_batch(kb):
    kb.configure(max_derivations=0)
    before = contents(kb.store)
    ring = "".join(f":n{n} :near :n{(n + 1) % 80} ." for n in range(80))
    with pytest.raises(StoreError, match="none of it is applied"), kb.batch():
        kb.load(turtle(ring))
        assert kb.status().statements == 80
        with pytest.raises(LimitError, match=":near"):
            kb.load(turtle(":near a owl:TransitiveProperty ."))
            kb.status()
    assert kb.status().statements == 0
    assert contents(kb.store) == before


@pytest.mark.parametrize("name", ["statements", "beliefs", "state", "above:0.5"])
def test_computed_graphs_cannot_be_written(kb, name):
    with pytest.raises(ForbiddenError):
        kb.update(f"INSERT DATA {{ GRAPH <{v.OB}{name}> {{ :a :p :b }} }}")


def test_settings_can_be_changed_as_rdf_and_are_checked(kb):
    kb.update("INSERT DATA { :a :p :b . GRAPH ob:settings { ob:settings ob:prior 0.6 } }")
    assert kb.confidence(":a", ":p", ":b") == 0.6
    with pytest.raises(InputError, match="two values"):
        kb.update("INSERT DATA { GRAPH ob:settings { ob:settings ob:prior 0.7 } }")
    with pytest.raises(InputError, match="below 1"):
        kb.configure(prior=1)


def test_any_threshold_can_be_asked_for(kb):
    kb.load(turtle(":a :p :b {| ob:prior 0.3 |} . :b :p :c {| ob:prior 0.6 |} . :c :p :d ."))
    for threshold, reached in ((0.3, 3), (0.6, 2), (0.9, 0), (0.61, 1)):
        assert len(rows(kb, "SELECT DISTINCT ?o { ?s :p+ ?o }", min_confidence=threshold)) == reached


def test_a_batch_that_loads_blank_nodes_into_a_graph_is_computed_once(kb):
    before = graph(kb, "state")
    with kb.batch():
        for _ in range(2):
            kb.load(turtle(":g { :a :p [ :q 1 ] }"))
        assert graph(kb, "state") == before
    assert kb.status().asserted == 2
