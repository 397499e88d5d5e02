"""Whatever a store accepts, by any route, its full export restores."""

import csv
import io
import random
from contextlib import suppress
from xml.etree import ElementTree

import pytest
import rdflib
from pyoxigraph import BaseDirection, BlankNode, Literal, NamedNode, Quad, RdfFormat, Triple, serialize

from oxibelief import InputError, KnowledgeBase, LimitError
from oxibelief import vocabulary as v
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import to_quads
from oxibelief.rdflib_store import OxibeliefStore
from oxibelief.store.disk.journal import Entry, write_journal
from oxibelief.store.publishing import writer
from oxibelief_functions.identity import term_text
from tests.core.support import confidences, turtle
from tests.files.helpers import EX, loaded, select, user_quads, written
from tests.server.harness import Server

IRIS = [f"{EX}{name}" for name in ("a", "b", "", "123", "a.", "é", "%20", "a/../b", "a#b", "😀", "?a=b&c'")]
IRIS += ["urn:x:_:y", "ob:x", f"{v.OWL}maxCardinality", f"{v.RDF}li", f"{v.RDF}subject"]
PIECES = [
    "a",
    " ",
    '"',
    "'",
    "\\",
    "\n",
    "\r",
    "\t",
    " .\n",
    "_:b",
    "<<( " * 101,
    " )>>",
    "<",
    "&",
    "]]>",
    "#",
]
PIECES += ["é", "😀", "\u2028", "\ufeff", "\x85", "^^<", "@en", "=1", "mustard" * 40, "\\u0041", '"""']
CONTROLS = ["\x00", "\x0b", "\x7f", "\uffff"]
LANGUAGES = ["en", "zh-Hant-TW", "de-1996", "x-own", "sl-rozaj-biske"]
TYPED = [
    ("01", "int"),
    ("1", "nonNegativeInteger"),
    ("1.50", "decimal"),
    ("1e400", "double"),
    ("1", "boolean"),
]
TYPED += [("x", "integer"), ("2020-01-01T24:00:00", "dateTime"), ("9" * 30, "integer"), ("1.", "decimal")]
DATATYPES = [f"{v.RDF}{name}" for name in ("langString", "dirLangString", "JSON", "XMLLiteral")]
DATATYPES += ["https://www.w3.org/ns/i18n#ar_rtl", f"{EX}langString"]


class Generator(random.Random):
    def iri(self):
        return NamedNode(self.choice(IRIS))

    def node(self):
        return BlankNode(self.choice(["a", "1", "0f", "a.b", "é"])) if self.random() < 0.3 else self.iri()

    def literal(self):
        text = "".join(self.choices(PIECES + CONTROLS * (self.random() < 0.1), k=self.randrange(4)))
        value, datatype = self.choice(TYPED)
        return self.choice(
            [
                Literal(text),
                Literal(text, language=self.choice(LANGUAGES)),
                Literal(text, language=self.choice(LANGUAGES), direction=BaseDirection.RTL),
                Literal(value, datatype=NamedNode(v.XSD + datatype)),
                Literal(text, datatype=NamedNode(self.choice(DATATYPES))),
            ]
        )

    def triple(self):
        predicate = NamedNode(v.TYPE[1:-1]) if self.random() < 0.15 else self.iri()
        object_ = self.choice([self.node, self.node, *[self.literal] * 4, self.triple])()
        return Triple(self.node(), predicate, object_)

    def quad(self):
        return Quad(*self.triple(), self.choice([None, self.node()]))


def as_file(name):
    def route(kb, quad):
        format_ = RdfFormat.from_extension(name)
        with suppress(OSError):  # the format cannot hold it
            content = serialize([quad if format_.supports_datasets else quad.triple], format=format_)
            kb.load(io.BytesIO(content), format=name)

    return route


def as_table(kb, quad):
    csv.writer(table := io.StringIO()).writerows(
        [("s", "p", "o", "score"), (*map(term_text, quad.triple), 0.4)]
    )
    table.seek(0)
    kb.load(table, format="csv")


def as_vote(kb, quad):
    kb.vote(*quad.triple, False, by=quad.subject)


def as_data(kb, quad):
    kb.update(f"INSERT DATA {{ GRAPH :g {{ {quad.triple} }} }}")


def as_computed(kb, quad):
    for value in ('BNODE("a:b")', 'STRDT("x", rdf:langString)', f'STRDT("x", {quad.predicate})'):
        with suppress(InputError):
            kb.update(f"INSERT {{ :a :p ?value }} WHERE {{ BIND({value} AS ?value) }}")


def by_rdflib(kb, quad):
    def converted(term):
        if not isinstance(term, Literal):
            return (rdflib.BNode if isinstance(term, BlankNode) else rdflib.URIRef)(term.value)
        datatype = None if term.language else term.datatype.value
        return rdflib.Literal(term.value, term.language, datatype, normalize=False)

    if not isinstance(quad.object, Triple):
        graph = rdflib.Graph(OxibeliefStore(kb), f"{EX}g")
        graph.add(tuple(map(converted, quad.triple)))
        graph.commit()


ROUTES = {name: as_file(name) for name in ("trig", "nq", "rdf", "jsonld")}
ROUTES |= {route.__name__: route for route in (as_table, as_vote, as_data, as_computed, by_rdflib)}


def assert_restored(kb):
    for options in ({"format": "trig"}, {"format": "nq"}, {"format": "trig", "rdf11": True}):
        try:
            kb.export(output := io.BytesIO(), **options)
        except InputError as refusal:
            assert "rdf11" in options and "i18n" in str(refusal)
            continue
        with KnowledgeBase() as copy:
            copy.load(io.BytesIO(output.getvalue()))
            assert user_quads(copy) == user_quads(kb)
            assert confidences(copy) == confidences(kb)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("route", ROUTES)
def test_a_full_export_restores_what_came_in(kb, route, seed):
    generator = Generator(f"{route}{seed}")
    with kb.batch():
        for _ in range(10 if route == "as_computed" else 25):
            with suppress(InputError):
                ROUTES[route](kb, generator.quad())
    assert len(user_quads(kb)) >= 5
    assert_restored(kb)


def test_a_full_export_restores_what_a_server_took(tmp_path):
    generator = Generator(0)
    with Server(tmp_path / "kb") as server, server.client() as client:
        answers = []
        for quad in (generator.quad() for _ in range(12)):
            subject, predicate, object_ = map(term_text, generator.triple())
            answers += [
                client.send("POST", "/store", f"{quad} .", "application/n-quads"),
                client.update(f"INSERT DATA {{ {generator.triple()} }}"),
                client.vote(
                    {"subject": subject, "predicate": predicate, "object": object_, "vote": True, "by": "a"}
                ),
            ]
    assert {answer.status for answer in answers} - {400} == {200, 204}
    with KnowledgeBase(tmp_path / "kb") as kb:
        assert_restored(kb)


@pytest.mark.parametrize("seed", range(15))
def test_a_one_way_export_holds_the_same_terms_or_is_refused(kb, seed):
    generator = Generator(seed)
    triples = [Triple(generator.iri(), NamedNode(f"{EX}p"), generator.literal()) for _ in range(4)]
    triples += [Triple(generator.iri(), NamedNode(v.TYPE[1:-1]), generator.iri())]
    kept = [
        f"{triple} ." for triple in triples if "angString" not in str(triple) and "i18n" not in str(triple)
    ]
    kb.update(f"INSERT DATA {{ {''.join(kept)} }}")
    for name in ("ttl", "jsonld", "rdf"):
        try:
            kb.export(output := io.BytesIO(), format=name, annotations=False)
        except InputError as refusal:
            assert name == "rdf" and "control character" in str(refusal)
            continue
        assert name != "rdf" or len(ElementTree.fromstring(output.getvalue()))
        assert loaded(io.BytesIO(output.getvalue()), format=name) == user_quads(kb)


def test_the_writers_own_parser_agrees_with_oxigraphs():
    generator = Generator(0)
    quads = [generator.quad() for _ in range(300)]
    for quad in quads[::3]:
        odd = Quad(BlankNode("a:b"), quad.predicate, Triple(BlankNode("c:d"), quad.predicate, quad.object))
        quads.insert(generator.randrange(5, len(quads)), odd)
    assert list(to_quads("".join(f"{quad} .\n" for quad in quads).encode())) == quads


def test_xml_may_state_the_datatype_that_its_language_implies(tmp_path):
    def xml(language):
        names = f'xmlns:r="{v.RDF}" xmlns="{EX}" {language}'
        text = f'<r:Description r:about="{EX}a"><p r:datatype="{v.RDF}langString">x</p></r:Description>'
        return written(tmp_path, "a.rdf", f"<r:RDF {names}>{text}</r:RDF>")

    assert loaded(xml('xml:lang="en"')) == {(f"<{EX}a>", f"<{EX}p>", '"x"@en', "")}
    with pytest.raises(InputError, match="langString"):
        loaded(xml(""))


# 9 MB as it is typed, and twice that in N-Triples.
LINES = "\n" * 9_000_000


@pytest.mark.parametrize(
    "write",
    [
        lambda kb: kb.load(turtle(f'[] :p """{LINES}""" .')),
        lambda kb: kb.update(f'INSERT DATA {{ :a :p "{"x" * 17_000_000}" }}'),
        lambda kb: kb.vote(":a", ":p", Literal(LINES), True, by="ana"),
        lambda kb: kb.update(f"INSERT DATA {{ :a :p {'<<( :a :p ' * 101} 1 {')>>' * 101} }}"),
    ],
    ids=["file", "update", "vote", "nested"],
)
def test_a_term_that_could_not_be_loaded_again_is_refused(tmp_path, monkeypatch, write):
    monkeypatch.setattr(writer, "ATOMIC_QUADS", 1)
    with KnowledgeBase(tmp_path) as kb:
        kb.load(turtle(":a :p :b ."))
        with pytest.raises(LimitError, match="limit"):
            write(kb)
    with KnowledgeBase(tmp_path) as kb:
        assert len(user_quads(kb)) == 1


@pytest.mark.parametrize("atomic_quads", [1, 100])
def test_a_journal_with_terms_that_no_parser_takes_is_finished(tmp_path, monkeypatch, atomic_quads):
    monkeypatch.setattr(writer, "ATOMIC_QUADS", atomic_quads)
    KnowledgeBase(tmp_path).close()
    subject = "_:a:b" if atomic_quads > 1 else f"<{EX}a>"
    quad = (subject, f"<{EX}p>", f'"{"x" * 17_000_000}\\n"@en', "")
    write_journal(tmp_path / "oxibelief" / "journal.npz", Entry(Quads.of(), Quads.of([quad])))
    with KnowledgeBase(tmp_path) as kb:
        assert select(kb, "SELECT (STRLEN(?o) AS ?n) (LANG(?o) AS ?l) { ?s ?p ?o }") == [("17000001", "en")]
        kb.update("CLEAR DEFAULT")
        assert not user_quads(kb)
