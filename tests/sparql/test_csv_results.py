import csv
import io
import random

import pytest
from pyoxigraph import Literal, NamedNode, Quad, QueryResultsFormat, Store, Triple

from oxibelief.formats import csv_results

A = NamedNode("a:a")


def written(results):
    csv_results.write_csv(results, output := io.BytesIO())
    return output.getvalue()


def cells(table):
    return list(csv.reader(io.StringIO(table.decode(), newline="")))


@pytest.mark.parametrize("chunk_bytes", [1, 2**18])
def test_each_cell_is_the_value_of_its_term(monkeypatch, chunk_bytes):
    monkeypatch.setattr(csv_results, "_CHUNK_BYTES", chunk_bytes)
    chance, store = random.Random(1), Store()
    for n in range(1000):
        text = "".join(chance.choices('tn\\",\t\r\n<>?@^é\x01\x08\x0c ', k=chance.randrange(6)))
        iri = NamedNode("a:" + "".join(chance.choices("a,'?", k=3)))
        terms = [iri, Literal(text), Literal(text, language="en"), Literal(text, datatype=iri)]
        store.add(Quad(iri, A, chance.choice([*terms, Literal(n), Literal(n / 7), Literal(True)])))
    query = "SELECT ?s ?unbound ?o { ?s ?p ?o }"
    rows = [[row["s"].value, "", row["o"].value] for row in store.query(query)]
    assert cells(written(store.query(query))) == [["s", "unbound", "o"], *rows]


def test_a_triple_term_stays_in_one_cell():
    (store := Store()).add(Quad(A, A, Triple(NamedNode("a:b,c"), A, Literal("d"))))
    assert cells(written(store.query("SELECT ?o { ?s ?p ?o }"))) == [["o"], ["a:b,c a:a d"]]


@pytest.mark.parametrize("query", ["SELECT * {}", "SELECT ?x {}", "SELECT * { ?s ?p ?o }", "ASK {}"])
def test_other_answers_are_as_in_oxigraph(query):
    assert written(Store().query(query)) == Store().query(query).serialize(format=QueryResultsFormat.CSV)
