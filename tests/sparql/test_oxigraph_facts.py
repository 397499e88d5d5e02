"""What the query layer and the server rely on pyoxigraph to do."""

import pytest
from pyoxigraph import DefaultGraph, Literal, NamedNode, Quad, Store

A, G = NamedNode("a:a"), NamedNode("a:g")


@pytest.fixture
def store():
    store = Store()
    store.extend([Quad(A, A, A), Quad(A, A, A, G)])
    return store


def test_contradictory_options_fail_after_parsing(store):
    options = {"use_default_graph_as_union": True, "default_graph": DefaultGraph()}
    with pytest.raises(SyntaxError, match=r"^error at 2:\d+: "):
        store.query("ASK\n{", **options)
    with pytest.raises(ValueError, match="same time"):
        store.query("ASK {}", **options)


def test_an_update_is_parsed_whole_and_stops_at_its_first_failure(store):
    with pytest.raises(SyntaxError):
        store.update("CLEAR GRAPH <a:>; nonsense")
    with pytest.raises(RuntimeError, match="does not exist"):
        store.update("CLEAR GRAPH <a:>; LOAD <x:y>")


def test_a_keyword_cannot_be_spelled_with_escapes(store):
    with pytest.raises(SyntaxError):
        store.query(r"\u0041SK {}")


def test_an_exception_in_a_function_becomes_unbound(store):
    solutions = store.query("SELECT (<a:a>() AS ?x) {}", custom_functions={A: lambda: Literal(1 / 0)})
    assert next(solutions)["x"] is None


def test_a_union_repeats_triples_and_default_graph_overrides_from(store):
    assert len(list(store.query("SELECT * FROM <a:no> { ?s ?p ?o }", default_graph=[G, DefaultGraph()]))) == 2


def test_a_backup_is_a_checkpoint_that_later_writes_leave_alone(tmp_path):
    store = Store(tmp_path / "live")
    store.add(Quad(A, A, A))
    store.backup(tmp_path / "checkpoint")
    store.clear()
    assert len(Store.read_only(str(tmp_path / "checkpoint"))) == 1
