"""The files that mappers and extractors write: SSSOM, alignments, KGX and plain names."""

import json

import pytest

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.knowledge_base import KnowledgeBase
from tests.files.helpers import EX, run, select, table, written

SKOS = "http://www.w3.org/2004/02/skos/core#"
METADATA = f"curie_map:\n  NO: {EX}no/\n  b: {EX}b_\nmapping_set_id: {EX}set\n"
MAPPINGS = """\
subject_id|subject_label|predicate_id|predicate_modifier|object_id|mapping_justification|mapping_tool|confidence
NO:1|"the ""first""\"|skos:exactMatch||b:1|semapv:LexicalMatching|lex|0.8
NO:1||skos:exactMatch||b:1|semapv:ManualMappingCuration||
NO:2||skos:exactMatch|Not|b:1|semapv:LexicalMatching|lex|0.75
NO:3||skos:exactMatch||sssom:NoTermFound|semapv:LexicalMatching|lex|1
""".replace("|", "\t")
EMBEDDED = "".join(f"# {line}\n" for line in METADATA.splitlines()) + MAPPINGS


def claims(kb):
    query = """SELECT ?g ?s ?p ?o ?score { GRAPH ?g { ?g a ob:Source . ?s ?p ?o
        FILTER(?s != ?g && ?p NOT IN (rdf:reifies, ob:score, ob:belief, ob:vote))
        OPTIONAL { ?r rdf:reifies <<( ?s ?p ?o )>> ; ob:score ?score } } }"""
    lines = (" ".join(filter(None, row)) for row in select(kb, query))
    return sorted(line.replace(v.SOURCE_NAMESPACE, "").replace(SKOS, "") for line in lines)


@pytest.mark.parametrize("is_embedded", [True, False])
def test_a_mapping_set(kb, tmp_path, is_embedded):
    kb.load(table("PREFIX b: <urn:other:> b:a b:p b:c ."))
    written(tmp_path, "m.sssom.yml", METADATA)
    path = written(tmp_path, "m.sssom.tsv", EMBEDDED if is_embedded else MAPPINGS)
    kb.load(path)
    assert claims(kb) == ["lex no/1 exactMatch b_1 0.8", "set no/1 exactMatch b_1"]
    assert select(kb, "SELECT ?s ?belief { << ?s ?p ?o >> ob:belief ?belief }") == [("no/2", "0.25")]
    assert kb.load(path).added == 0


def test_a_mapping_set_that_was_retyped(kb):
    kb.load(table(EMBEDDED.replace("subject_id", " Subject ID").replace("\n", "\r")))
    assert claims(kb) == ["lex no/1 exactMatch b_1 0.8", "set no/1 exactMatch b_1"]


def test_a_mapping_set_goes_out_rescored_and_comes_back(kb, tmp_path):
    kb.load(table(EMBEDDED), table(f"<urn:x:a> <{SKOS}closeMatch> <{EX}c/d> . <urn:x:a> <urn:p> <urn:b> ."))
    kb.vote("NO:1", "skos:exactMatch", "b:1", True, by="ana", kind="verdict")
    kb.export(tmp_path / "out.sssom.tsv")
    lines = [line for line in (tmp_path / "out.sssom.tsv").read_text().splitlines() if line[0] != "#"]
    assert len(lines) == 4
    assert 'NO:1\t"the ""first"""\tskos:exactMatch\t\tb:1\tsemapv:UnspecifiedMatching\t1.0' in lines
    assert "NO:2\t\tskos:exactMatch\tNot\tb:1\tsemapv:UnspecifiedMatching\t0.75" in lines
    with KnowledgeBase() as copy:
        copy.export(tmp_path / "empty.sssom.tsv")
        copy.load(tmp_path / "out.sssom.tsv", tmp_path / "empty.sssom.tsv")
        assert [claim.rsplit(" ", 1)[0] for claim in claims(copy)] == [
            "Oxibelief no/1 exactMatch b_1",
            "Oxibelief urn:x:a closeMatch c/d",
        ]


def alignment(*cells):
    maps = "".join(
        f'\n<map><Cell><entity1 rdf:resource="&e;a"/>{second}<measure rdf:datatype="xsd:float">.5</measure>'
        f"<relation>{relation}</relation></Cell></map>"
        for second, relation in cells
    )
    return (
        f'<?xml version="1.0"?><!DOCTYPE rdf:RDF [<!ENTITY e "{EX}">]><rdf:RDF xmlns:rdf="{v.RDF}" '
        f'xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment"><Alignment>{maps}</Alignment></rdf:RDF>'
    )


def test_an_alignment(kb, tmp_path):
    plain, nested = '<entity2 rdf:resource="&e;b"/>', '<entity2><Class rdf:about="&e;c"/></entity2>'
    complex_ = '<entity2><Class><or><Class rdf:about="&e;c"/></or></Class></entity2>'
    cells = (
        (plain, "="),
        (nested, "&lt;"),
        (plain, "HasInstance"),
        (plain, "?"),
        (plain, "~"),
        (complex_, "="),
    )
    report = kb.load(written(tmp_path, "matcher.rdf", alignment(*cells)), skip_bad=True)
    assert claims(kb) == [
        "matcher a broadMatch c 0.5",
        "matcher a exactMatch b 0.5",
        f"matcher b {v.RDF}type a 0.5",
    ]
    assert "line 6: bad predicate: the relation '~'" in report.skipped[0]
    assert "line 7: bad object: it is an expression" in report.skipped[1]


def test_two_matchers_files_of_one_name_are_not_one_source(kb, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        written(tmp_path / folder, "x.rdf", alignment(('<entity2 rdf:resource="&e;b"/>', "=")))
    with pytest.raises(InputError, match="would both be the source 'x'"):
        kb.load(tmp_path)


@pytest.mark.parametrize("name", ["edges.tsv", "edges.jsonl", "list.jsonl", "graph.json"])
def test_kgx_edges(tmp_path, name):
    keys = (
        "subject",
        "predicate",
        "object",
        "negated",
        "primary_knowledge_source",
        "aggregator_knowledge_source",
    )
    rows = [
        ("G:1", "biolink:treats", "HP:2", False, [], ["x", "y"]),
        ("G:1", "biolink:treats", "Z:3", False, ["p"], ["x"]),
        ("G:1", "biolink:treats", "Z:4", True, ["p"], []),
    ]
    records = [dict(zip(keys, row, strict=True)) for row in rows]
    lines = [keys, *(["|".join(cell) if type(cell) is list else str(cell) for cell in row] for row in rows)]
    content = {
        "edges.tsv": "\n".join(map("\t".join, lines)),
        "edges.jsonl": "\n".join(map(json.dumps, records)),
        "list.jsonl": json.dumps(records, indent=1),
        "graph.json": json.dumps({"nodes": [{"id": "G:1"}], "edges": records}),
    }
    result = run("load", tmp_path / "kb", written(tmp_path, name, content[name]), "--prefix", f"G={EX}g")
    assert "that nothing declares: Z." in result.stderr
    with KnowledgeBase(tmp_path / "kb") as kb:
        assert [claim.replace("https://w3id.org/biolink/vocab/", "") for claim in claims(kb)] == [
            "p g1 treats https://bioregistry.io/Z:3",
            *(f"{source} g1 treats http://purl.obolibrary.org/obo/HP_2" for source in "xy"),
        ]
        assert kb.query("ASK { << G:1 biolink:treats Z:4 >> ob:vote false }")


def test_plain_names_become_iris_with_labels_that_votes_reach(kb):
    rows = "Wych  elm,grows in,North Wales,0.6", "Wych elm,a,Tree/shrub,0.9", "1984,date,1949-06-08,1"
    kb.load(table("subject,predicate,object,score", *rows), base=EX, source="llm")
    assert claims(kb) == [
        "llm 1984 date 1949-06-08 1",
        "llm Wych_elm grows_in North_Wales 0.6",
        f"llm Wych_elm {v.RDF}type Tree%2Fshrub 0.9",
    ]
    assert kb.confidence(":North_Wales", "rdfs:label", "North Wales") == 1
    vote = {"s": "Wych elm", "p": "grows in", "o": "North Wales", "user": "ana", "verdict": False}
    kb.load(table(json.dumps([vote])), base=EX)
    assert kb.confidence(":Wych_elm", ":grows_in", ":North_Wales") == 0


def test_known_answers_can_have_plain_names(tmp_path):
    options = "--base", EX, "--header"
    run("load", tmp_path / "kb", "-", *options, "s,p,o", input="Wych elm,grows in,Kent")
    scored = run(
        "evaluate",
        tmp_path / "kb",
        "-",
        "--format=json",
        *options,
        "s,p,o,truth",
        input="Wych elm,grows in,Kent,1",
    )
    assert json.loads(scored.stdout)["scores"][0]["statements"] == 1


@pytest.mark.parametrize("write", [json.dumps, lambda texts: "\n".join(map(json.dumps, texts))])
def test_triples_that_are_listed_under_their_texts(kb, write):
    found = [["Oak", "in", "Kent"], ["Elm", "in", "Fife"]], [], [["Ash", "in", "Kent"]]
    report = kb.load(table(write([{"text": "…", "triples": each} for each in found])), base=EX, source="llm")
    assert claims(kb) == ["llm Ash in Kent", "llm Elm in Fife", "llm Oak in Kent"]
    assert report.notes == ("Keys of the input that were not used: 'text'",)


def test_a_base_leaves_text_alone_in_a_table_of_iris(kb):
    kb.load(table("s,p,o", ":a,:p,North Wales"), base=EX)
    assert kb.confidence(":a", ":p", '"North Wales"') is not None
