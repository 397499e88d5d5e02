"""The behaviour of pyoxigraph that the store layer relies on."""

import pytest
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, Store, parse

from oxibelief import vocabulary as v
from oxibelief.rdf.terms import canonical

A = NamedNode("urn:a")


def test_a_store_on_disk_spells_literals_as_one_in_memory_does(tmp_path):
    spellings = {
        "int": "01",
        "decimal": "1.50",
        "double": "1e-6",
        "boolean": "1",
        "dateTime": "2020-01-01T00:00:00.50+00:00",
    }
    for datatype, lexical in spellings.items():
        literal, store = Literal(lexical, datatype=NamedNode(v.XSD + datatype)), Store(tmp_path / datatype)
        store.add(Quad(A, A, literal))
        assert [str(quad.object) for quad in store] == canonical([str(literal)]) != [str(literal)]


def test_only_extending_keeps_the_label_of_a_blank_node():
    loaded, extended, line = Store(), Store(), "_:b <urn:a> <urn:a> .\n"
    loaded.bulk_load(line, RdfFormat.N_QUADS)
    extended.bulk_extend(parse(line, RdfFormat.N_QUADS))
    assert [quad.subject for quad in extended] == [BlankNode("b")] != [quad.subject for quad in loaded]


def test_an_update_that_fails_part_way_changes_nothing(tmp_path):
    store = Store(tmp_path)
    with pytest.raises(RuntimeError):
        store.update("INSERT DATA { <urn:a> <urn:a> <urn:a> } ; DROP GRAPH <urn:missing>")
    assert len(store) == 0


def test_a_query_reads_the_store_as_it_was_when_it_began(tmp_path):
    store = Store(tmp_path)
    store.add(Quad(A, A, Literal(1)))
    solutions = store.query("SELECT * { ?s ?p ?o }")
    store.add(Quad(A, A, Literal(2)))
    assert len(list(solutions)) == 1


def test_each_opening_to_write_leaves_a_new_file_of_options_and_nothing_else_does(tmp_path):
    def newest():
        return max(file.name for file in (tmp_path / "store").glob("OPTIONS-*"))

    store = Store(tmp_path / "store")
    first = newest()
    store.add(Quad(A, A, A))
    store.bulk_extend([Quad(A, A, Literal(1))])
    store.optimize()
    store.backup(tmp_path / "copy")
    with pytest.raises(OSError, match="lock"):
        Store(tmp_path / "store")
    del store
    Store.read_only(str(tmp_path / "store"))
    assert newest() == first
    Store(tmp_path / "store")
    assert newest() > first
