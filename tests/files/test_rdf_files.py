"""RDF as people have it gives the same quads as its clean twin."""

import bz2
import gzip
import io
import lzma

import pytest
from pyoxigraph import RdfFormat, parse, serialize

from oxibelief.errors import InputError
from tests.core.support import HEADER as PREFIXES
from tests.core.support import turtle
from tests.files.helpers import EX, loaded, run, select, user_quads, written

CLEAN = PREFIXES + ':wren :builtIn :Åsgård ; :berths 3 ; :note """two\nlines"""@en ; :part [ :name "mast" ] .'

XML = f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:boat="{EX}">
%s
</rdf:RDF>"""


def clean_as(format_):
    return serialize(parse(CLEAN, RdfFormat.TURTLE), format=format_)


@pytest.fixture(scope="module")
def twin():
    quads = loaded(io.StringIO(CLEAN))
    assert len(quads) == 5
    return quads


def without_labels(quads):
    """Formats order triples differently, and the order names the blank nodes."""
    return {tuple("_" if term.startswith("_:") else term for term in quad) for quad in quads}


@pytest.mark.parametrize(
    ("name", "format_"),
    [
        ("a.TTL", RdfFormat.TURTLE),
        ("a.trig", RdfFormat.TRIG),
        ("a.nt", RdfFormat.N_TRIPLES),
        ("a.Nq", RdfFormat.N_QUADS),
        ("a.rdf", RdfFormat.RDF_XML),
        ("a.OWL", RdfFormat.RDF_XML),
        ("a.xml", RdfFormat.RDF_XML),
        ("a.owl", RdfFormat.TURTLE),
        ("a.json", RdfFormat.JSON_LD),
        ("a.jsonld", RdfFormat.JSON_LD),
    ],
)
def test_each_format_loads_by_name_or_by_content(tmp_path, twin, name, format_):
    content = clean_as(format_)
    by_name = loaded(written(tmp_path, name, content))
    assert without_labels(by_name) == without_labels(twin)
    assert loaded(io.BytesIO(content)) == by_name
    assert (
        loaded(written(tmp_path, name, content.decode().replace("\n", "\r\n").encode("utf-8-sig"))) == by_name
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ttl.gz", gzip.compress(CLEAN.encode())),
        ("a.TTL.BZ2", bz2.compress(CLEAN.encode())),
        ("a.ttl.xz", lzma.compress(CLEAN.encode())),
        ("compressed-in-secret.ttl", gzip.compress(CLEAN.encode())),
        ("bom.ttl", CLEAN.encode("utf-8-sig")),
        ("utf16.ttl", CLEAN.encode("utf-16")),
        ("crlf.ttl", CLEAN.replace("\n", "\r\n")),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_the_way_a_file_was_saved_does_not_matter(tmp_path, twin, name, content):
    assert loaded(written(tmp_path, name, content)) == twin


def test_a_legacy_encoding_is_refused_and_not_guessed(tmp_path):
    path = written(tmp_path, "a.ttl", CLEAN.encode("latin-1"))
    with pytest.raises(InputError, match=r"a\.ttl, line 7: .*as UTF-8"):
        loaded(path)


def test_a_folder_loads_its_data_files(tmp_path, kb, twin):
    (tmp_path / "deep").mkdir()
    written(tmp_path, "deep/a.ttl", CLEAN)
    for name in ("README.md", ".hidden.ttl", "~$open.xlsx"):
        written(tmp_path, name, "not data")
    assert "README.md" in kb.load(tmp_path).notes[0]
    assert user_quads(kb) == twin


def test_standard_input(tmp_path):
    result = run("load", tmp_path / "kb", "-", input=gzip.compress(CLEAN.encode()))
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Åsgård" in run("export", tmp_path / "kb").stdout


@pytest.mark.parametrize(
    "text",
    [
        "<a:a> <a:p> <a:b> ; <a:q> <a:c> .",
        '<a:a> <a:p> "x"@en, <a:c> .',
        '<a:a> <a:p> <a:b> .\n_:a <a:p> "x y"^^<a:t> <a:g> .',
        "# two quads\n<a:a> <a:p> <<( <a:a> <a:p> <a:b> )>> _:g .\n<a:a> <a:p> <a:b> .",
    ],
)
def test_turtle_without_prefixes_is_told_from_n_quads(text):
    assert len(loaded(io.StringIO(text))) == 2


def test_relative_iris_get_a_base(kb):
    assert "--base" in kb.load(turtle("<wren> :berths 3 .")).notes[0]
    kb.load(turtle("<lark> :berths 2 ."), base=EX)
    assert select(kb, "SELECT ?s { ?s :berths ?n }") == [("https://oxibelief.invalid/wren",), ("lark",)]


def test_xml_with_entities_and_another_encoding(tmp_path, kb):
    head = (
        f"<?xml version='1.0' encoding='ISO-8859-1'?><!DOCTYPE r [<!ENTITY e '{EX}'><!ENTITY w '&e;wren'>]>"
    )
    body = '<boat:Skiff rdf:about="&w;"><boat:name>Å &lt; <![CDATA[&]]></boat:name></boat:Skiff>'
    kb.load(written(tmp_path, "a.owl", (head + XML % body).encode("latin-1")))
    assert select(kb, "SELECT ?s ?name { ?s a boat:Skiff ; boat:name ?name }") == [("wren", "Å < &")]


@pytest.mark.parametrize(
    "text",
    [
        "<< :wren a :Skiff >> ob:vote true ; ob:by :ana .",
        ":Skiff rdfs:subClassOf [ owl:unionOf ( :Boat [ :name 'x' ] ) ] .",
        "_:g { _:a :says <<( _:b :knows <<( _:a :name '_:a' )>> )>> }",
    ],
)
def test_loading_a_file_again_changes_nothing(kb, text):
    kb.load(turtle(text))
    before = user_quads(kb)
    report = kb.load(turtle(text))
    assert (report.added, report.removed, user_quads(kb)) == (0, 0, before)


def test_blank_nodes_are_shared_within_a_file_and_not_between_files(kb):
    kb.load(turtle("_:x :name '_:x' {| ob:score 0.3 |} ."), turtle("_:x :name 'other' ."))
    assert select(kb, "SELECT (COUNT(DISTINCT ?s) AS ?n) { ?s :name ?o }") == [("2",)]
    assert select(kb, "SELECT ?o ?score { ?s :name ?o {| ob:score ?score |} }") == [("_:x", "0.3")]


GOOD = f"<{EX}a> <{EX}p> <{EX}b> .\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.nt", GOOD * 2 + GOOD.replace("/a", "/a a") + GOOD * 2, r"b\.nt, line 3: .*IRI"),
        ("b.ttl", GOOD * 2 + GOOD.replace("/a", "/a a") + GOOD * 2, r"b\.ttl, line 3: .*IRI"),
        ("b.nt", GOOD + GOOD[:-2] + "\n" + GOOD, r"b\.nt, line 2: "),
        ("b.owl", XML % '<boat:A\n/>\n<boat:A rdf:about="a b"/>\n<boat:A/>', r"b\.owl, line 4: .*IRI"),
        ("b.owl", XML % "<boat:A>", r"b\.owl, line 3: .*mismatched tag"),
        ("b.owl", '<!DOCTYPE r [<!ENTITY x SYSTEM "x.txt">]>' + XML % "&x;", r"x\.txt is external"),
        ("b.json", '{\n"a": }', r"b\.json, line 2: bad JSON"),
        ("b.json", '{"name": "wren"}', 'no "@context"'),
        ("b.json", f'{{"@context": ["{EX}c.json"]}}', f"remote context {EX}c.json.*Download"),
        ("b.ttl.gz", gzip.compress(GOOD.encode())[:-9], r"b\.ttl\.gz cannot be decompressed"),
        ("b.owl", '<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
        ("b.owl", f"Prefix(:=<{EX}>)\nOntology()", "functional syntax"),
        ("b.omn", f"Prefix: : <{EX}>", "Manchester"),
        ("b.obo", "format-version: 1.2", "OBO"),
        ("b.ttl", "<!DOCTYPE html>\n<html></html>", "web page"),
        ("b.xls", b"\xd0\xcf\x11\xe0", "old or password-protected Excel"),
    ],
    ids=lambda value: "",
)
def test_one_bad_file_is_named_and_nothing_is_loaded(tmp_path, kb, name, content, message):
    with pytest.raises(InputError, match=message):
        kb.load(written(tmp_path, "a.nt", GOOD), written(tmp_path, name, content))
    assert user_quads(kb) == set()


def test_a_file_of_prefixes_only(kb):
    kb.load(io.StringIO(f"@prefix boat: <{EX}boat/> ."))
    assert kb.prefixes["boat"] == f"{EX}boat/"


def test_bad_lines_are_skipped_and_listed_on_request(tmp_path):
    lines = [
        f"<{EX}s{number}> <{EX}p> {ending}"
        for number, ending in enumerate(['"a" .', '"b .', "<c", '"d" .'], 1)
    ]
    result = run("load", tmp_path / "kb", written(tmp_path, "dump.nt", "\n".join(lines)), "--skip-bad")
    assert [line.split(", ")[1][:6] for line in result.stderr.splitlines()[:-1]] == ["line 2", "line 3"]
    assert run("export", tmp_path / "kb", "--format", "nt", "--no-annotations").stdout.split("\n")[:-1] == [
        lines[0],
        lines[3],
    ]


def test_triples_that_json_ld_drops_are_reported(kb):
    report = kb.load(io.StringIO(f'{{"@id": "{EX}wren", "{EX}name": "Wren", "colour": "teal"}}'))
    assert "1 left out" in report.notes[0]
    assert "colour" in report.notes[0]


def test_imports_and_unused_owl_are_named(kb):
    text = (
        ":o a owl:Ontology ; owl:imports :here, :away . :a owl:inverseOf :b . :p a owl:TransitiveProperty ."
    )
    notes = kb.load(turtle(text), turtle(":here a owl:Ontology .")).notes
    assert notes == (f"The import <{EX}away> was not fetched. To use it, download it and load it too",)
    text = ":a owl:inverseOf :b ; owl:sameAs :c ; a owl:ReflexiveProperty . :A owl:hasKey (:a), (:a :b) ."
    assert kb.load(turtle(text)).notes == (
        "Kept, but copies statements only with the setting rules=owl-sameas: owl:sameAs (1)",
        "Kept, but nothing is inferred from: owl:ReflexiveProperty (1), owl:hasKey of several properties (1)",
    )
    kb.configure(rules="rdfs")
    assert kb.load(turtle(text)).notes[0].endswith("rules=owl: owl:hasKey (2), owl:inverseOf (1)")
