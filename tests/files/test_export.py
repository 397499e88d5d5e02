"""Exports, and query results as data frames."""

import gzip
import io
import re

import pandas
import pyoxigraph
import pytest
import rdflib

from oxibelief.errors import InputError
from oxibelief.knowledge_base import KnowledgeBase
from oxibelief.store.publishing import layout
from oxibelief.vocabulary import XSD
from tests.core.support import confidences, turtle
from tests.files.helpers import EX, select, user_quads

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")

DATA = """
:Skiff rdfs:subClassOf :Boat . :hullColour rdfs:range xsd:string .
:wren a :Skiff {| ob:vote true ; ob:by :ana |} ; :hullColour "teal" {| :seenIn :log |} .
:wren :part [ :name "mast"@ar--rtl {| ob:score 0.3 |} ; :note "=1+1 . \\"x\\"\\n" ] .
:both rdf:reifies <<( :wren a :Skiff )>>, <<( :lark a :Skiff )>> ; ob:belief 0.7 ; ob:by :bot .
:ana :says <<( :bo :doubts <<( :wren :berths 3 )>> )>> .
:old a rdf:Statement ; rdf:subject :wren ; rdf:predicate :berths ; rdf:object 3 .
:atlas { :atlas a ob:Source . :lark a :Skiff . }
:rumour { :rumour ob:prior 0.1 . :tern a :Skiff {| ob:vote false |} . }
"""
VOTES = "subject,predicate,object,user,vote\n:wren,a,:Boat,bo,true\n:lark,a,:Boat,bo,false\n"


@pytest.fixture(scope="module")
def full():
    with KnowledgeBase() as kb:
        kb.load(turtle(DATA), io.StringIO(VOTES))
        kb.configure(prior=0.7)
        yield kb


@pytest.mark.parametrize("rdf11", [False, True])
@pytest.mark.parametrize("name", ["all.trig", "all.nq.gz"])
def test_a_full_export_restores_the_knowledge_base(tmp_path, full, name, rdf11):
    full.export(tmp_path / name, rdf11=rdf11, derivations=True)
    with KnowledgeBase() as copy:
        copy.configure(prior=0.6)
        copy.load(tmp_path / name)
        assert user_quads(copy) == user_quads(full)
        assert (copy.settings, copy.prefixes) == (full.settings, full.prefixes)
        assert confidences(copy) == confidences(full)
        assert select(copy, "SELECT (ob:isAsserted(:wren, rdf:type, :Boat) AS ?a) {}") == [("false",)]
    report = full.load(tmp_path / name)
    assert report.added == report.removed == 0


def test_a_full_export_holds_what_the_store_shows(full):
    full.export(output := io.BytesIO(), format="nq", derivations=True)
    left_out = tuple(f"<urn:oxibelief:{name}>" for name in ("statements", "annotations", "state"))
    lines = {" ".join(line.split()) for line in output.getvalue().decode().splitlines()[1:]}
    assert lines == {f"{quad} ." for quad in full.store if str(quad.graph_name) not in left_out}


@pytest.mark.parametrize("name", ["a.trig", "a.nq", "a.ttl", "a.nt", "a.rdf", "a.jsonld"])
def test_rdflib_reads_an_rdf11_export(tmp_path, full, name):
    full.export(tmp_path / name, rdf11=True, derivations=True)
    dataset = rdflib.Dataset(default_union=True)
    dataset.parse(tmp_path / name)
    query = (
        f"SELECT ?c {{ ?r rdf:subject <{EX}wren> ; rdf:object <{EX}Boat> ; <urn:oxibelief:confidence> ?c }}"
    )
    assert [float(row.c) for row in dataset.query(query)] == [full.confidence(":wren", "a", ":Boat")]


@pytest.mark.parametrize("name", ["a.ttl", "a.nt", "a.rdf", "a.jsonld"])
def test_a_one_way_export_loads_as_the_same_statements(tmp_path, full, kb, name):
    full.export(tmp_path / name, derivations=True)
    assert "one-way" in kb.load(tmp_path / name).notes[0]
    assert len(confidences(kb)) == len(confidences(full))
    assert not any("urn:oxibelief:statement:" in "".join(quad) for quad in user_quads(kb))


def test_a_threshold_leaves_out_unlikely_statements_and_all_about_them(tmp_path, full, kb):
    full.export(tmp_path / "sure.ttl", min_confidence=0.5, derivations=True)
    text = (tmp_path / "sure.ttl").read_text()
    assert "tern" not in text
    assert ":seenIn :log" in text
    full.export(tmp_path / "bare.nq", min_confidence=0.5, annotations=False)
    kb.load(tmp_path / "bare.nq")
    assert (
        len(user_quads(kb))
        == sum(value >= 0.5 for value in confidences(full).values())
        < len(confidences(full))
    )


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.tsv", "a.parquet"])
def test_a_table_has_a_row_for_each_statement_in_cells_that_load_reads(tmp_path, full, kb, name):
    full.export(path := tmp_path / name)
    frame = (
        pandas.read_parquet(path)
        if "parquet" in name
        else pandas.read_csv(path, sep="\t" if "tsv" in name else ",")
    )
    assert sorted(frame["confidence"]) == sorted(confidences(full).values())
    boat = frame[(frame["subject"] == f"{EX}wren") & (frame["object"] == f"{EX}Boat")].iloc[0]
    assert (boat["asserted"], boat["true_votes"], boat["false_votes"]) == (False, 1, 0)
    full.export(path, annotations=False, min_confidence=0)
    kb.load(path)
    assert confidences(kb).keys() == confidences(full).keys()


VOTED = """
:a :p :b {| ob:vote true ; ob:by :ana ; :note "ana is sure" |} {| ob:score 0.9 ; ob:by :bot |} .
:a :p :c ~ :bos {| ob:verdict false ; ob:by "bo" |} .
[] rdf:subject :a ; rdf:predicate :p ; rdf:object :b ; ob:belief 0.9 ; ob:by :cy .
<< :bos ob:by :dee >> :seenIn :log .
:eve { << :a :p :b >> ob:vote true }
:pair rdf:reifies <<( :a :p :b )>>, <<( :a :p :c )>> ; :seenIn :atlas .
"""
VOTERS = ("ana", "bo", "cy", "dee", "eve", "fay")


def exported(kb, format, **options):
    kb.export(output := io.BytesIO(), format=format, **options)
    return output.getvalue().decode()


def named_in(text):
    return {voter for voter in VOTERS if re.search(rf"\b{voter}s?\b", text)}


@pytest.fixture(scope="module")
def voted():
    with KnowledgeBase() as kb:
        kb.load(turtle(VOTED))
        kb.vote(":a", ":p", ":b", True, by="fay")
        yield kb


@pytest.mark.parametrize(
    ("format", "options"),
    [
        *((format, {}) for format in ("ttl", "nt", "rdf", "jsonld", "csv")),
        *((format, {"min_confidence": 0.9}) for format in ("ttl", "trig", "nq", "jsonld")),
        ("trig", {"min_confidence": 0, "rdf11": True, "derivations": True}),
    ],
)
def test_a_one_way_export_names_no_voter(voted, format, options):
    text = exported(voted, format, **options)
    assert not named_in(text)
    assert format == "csv" or ("score" in text and "atlas" in text)


def test_voters_are_named_in_a_full_export_and_on_request(voted):
    assert named_in(exported(voted, "trig")) == set(VOTERS)
    assert named_in(exported(voted, "nt", feedback=True, min_confidence=0.9)) == {"ana", "cy", "fay"}


def test_a_shared_reifier_does_not_give_away_what_a_threshold_left_out(voted):
    assert f"<{EX}c>" not in exported(voted, "nt", feedback=True, min_confidence=0.9)


@pytest.mark.parametrize("format", ["nt", "nq", "csv"])
def test_an_export_without_confidences_states_only_what_is_likely(voted, format):
    assert [f"{EX}{name}" in exported(voted, format, annotations=False) for name in "bc"] == [True, False]
    assert f"{EX}c" in exported(voted, format, annotations=False, min_confidence=0)


@pytest.mark.parametrize("rdf11", [False, True])
@pytest.mark.parametrize("format", ["trig", "nq", "ttl", "rdf", "jsonld"])
def test_cardinalities_have_the_datatype_that_owl_requires(kb, format, rdf11):
    names = ["cardinality", "qualifiedCardinality"]
    names += [f"{end}{kind}Cardinality" for end in ("min", "max") for kind in ("", "Qualified")]
    kb.load(turtle("".join(f'[] owl:{name} "1"^^xsd:nonNegativeInteger .' for name in names) + ":a :p 2 ."))
    text = exported(kb, format, rdf11=rdf11)
    document = pyoxigraph.parse(text, pyoxigraph.RdfFormat.from_extension(format))
    quads = "\n".join(map(str, document))
    assert quads.count("#nonNegativeInteger>") == 2 * len(names)  # in a statement and in its reifier
    assert f'"2"^^<{XSD}integer>' in quads
    if format in ("trig", "nq"):
        assert kb.load(io.StringIO(text), format=format).added == 0


@pytest.mark.parametrize("class_", ["<http://example.org/123>", ":", "<urn:x:%20>", ":😀", "rdf:Description"])
def test_any_class_and_blank_node_can_be_written_as_xml(kb, class_):
    kb.load(turtle(f"@prefix xml: <{EX}x> . :a a {class_} ; :p :b ."))
    kb.load(io.StringIO("subject,predicate,object\n_:1,:p,_:_1\n"))
    graph = rdflib.Graph().parse(data=exported(kb, "rdf", annotations=False), format="xml")
    assert len(graph) == 3 and len(set(graph.all_nodes())) == 5
    ((expected,),) = kb.query("SELECT ?c { :a a ?c }")
    assert list(map(str, graph.objects(None, rdflib.RDF.type))) == [expected.value]


def test_an_empty_table_has_its_header(tmp_path, kb):
    kb.export(tmp_path / "a.csv.gz", annotations=False)
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()) == b"subject,predicate,object\n"


def test_an_interrupted_export_leaves_the_earlier_file(tmp_path, full, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "all.nq").write_text("earlier")
    monkeypatch.setattr(layout, "confidence_lines", interrupt)
    with pytest.raises(KeyboardInterrupt):
        full.export(tmp_path / "all.nq")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("all.nq", "earlier")]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.what", {}, "does not show a format"),
        ("a.xlsx", {}, "export CSV"),
        ("nowhere/a.ttl", {}, r"a\.ttl cannot be written"),
        ("a.csv", {"derivations": True}, "no place for derivations"),
        ("a.ttl", {"min_confidence": 90}, "from 0 to 1"),
    ],
)
def test_an_impossible_export_is_refused(tmp_path, full, name, options, message):
    with pytest.raises(InputError, match=message):
        full.export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "cause"), [(":a :123 :b .", "XML name"), (r':a :p "\u0001" .', "control character")]
)
def test_what_xml_cannot_hold_is_refused(tmp_path, kb, text, cause):
    kb.load(turtle(text))
    with pytest.raises(InputError, match=cause):
        kb.export(tmp_path / "a.rdf")
    assert not list(tmp_path.iterdir())


def test_xml_keeps_carriage_returns_and_backslashes(tmp_path, kb):
    kb.load(turtle(r':a :p "one\r\ntwo \\b" .'))
    kb.export(tmp_path / "a.rdf", annotations=False)
    assert kb.load(tmp_path / "a.rdf").added == 0


def test_query_results_as_a_data_frame(kb):
    kb.load(turtle(':wren :berths 3 ; :name "Wren"@en . :lark :berths 2 .'), prior=0.5)
    frame = kb.query_frame(
        "SELECT ?s ?n ?name (ob:confidence(?s, :berths, ?n) AS ?c) "
        "{ ?s :berths ?n OPTIONAL { ?s :name ?name } } ORDER BY ?n"
    )
    assert frame.fillna("-").values.tolist() == [[f"{EX}lark", 2, "-", 0.5], [f"{EX}wren", 3, "Wren", 0.5]]
    assert kb.query_frame("CONSTRUCT WHERE { ?s :name ?o }").values.tolist() == [
        [f"{EX}wren", f"{EX}name", "Wren"]
    ]
    assert list(kb.query_frame("SELECT ?s { ?s :none ?o }").columns) == ["s"]
