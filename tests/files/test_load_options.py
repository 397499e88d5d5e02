"""Graphs, priors, sources, scores and new versions."""

import io
import random

import pyoxigraph
import pytest

from oxibelief.errors import InputError
from tests.core.support import HEADER as PREFIXES
from tests.core.support import turtle
from tests.files.helpers import EX, run, select, user_quads, written

GRAPHS = "SELECT ?g ?s { GRAPH ?g { ?s :p ?o } }"


def votes(kb, subject):
    return select(
        kb,
        f"SELECT (ob:votes({subject}, :p, :o, true) AS ?y) (ob:votes({subject}, :p, :o, false) AS ?n) {{}}",
    )[0]


def test_a_prior_is_stored_on_the_files_graph_and_replaces_the_earlier_one(tmp_path, kb):
    path = written(tmp_path, "my places.ttl", PREFIXES + ":a :p :o .")
    for prior in (1, 0.25):
        kb.load(path, prior=prior)
        assert kb.confidence(":a", ":p", ":o") == prior
    assert select(kb, GRAPHS) == [("urn:oxibelief:file:my%20places.ttl", "a")]


def test_a_prior_reaches_a_files_named_graphs(kb):
    kb.load(turtle(":g { :a :p :o . :g ob:prior 0.9 }"), prior=0.5)
    assert kb.confidence(":a", ":p", ":o") == 0.5


def test_loading_a_source_again_replaces_what_it_said(kb):
    kb.load(turtle(":a :p :o . :atlas ob:covers ob:BothItems ."), source=":atlas", prior=0.7)
    kb.load(turtle(":b :p :o ."), source=":atlas")
    assert select(kb, GRAPHS) == [("atlas", "b")]
    assert kb.query("ASK { GRAPH :atlas { :atlas a ob:Source ; ob:prior 0.7 ; ob:covers ob:BothItems } }")


def test_graphs_as_sources_replaces_only_those_in_the_file(kb):
    kb.load(turtle(":g { :a :p :o } :h { :b :p :o } :c :p :o ."), graphs_as_sources=True)
    kb.load(turtle(":g { :d :p :o }"), graphs_as_sources=True)
    assert select(kb, "SELECT ?s { ?s :p :o }") == [("b",), ("c",), ("d",)]
    assert select(kb, "SELECT ?g { GRAPH ?g { ?g a ob:Source } }") == [("g",), ("h",)]


@pytest.mark.parametrize(
    "text",
    [
        ":a :p :o {| :sure 0.3 |} .",
        ':a :p :o . [] a rdf:Statement ; rdf:subject :a ; rdf:predicate :p ; rdf:object :o ; :sure "0.3" .',
        ":a :p :o . [] a owl:Axiom ; owl:annotatedSource :a ; owl:annotatedProperty :p ; "
        "owl:annotatedTarget :o ; :sure 3e-1 .",
    ],
)
def test_scores_from_a_property_of_the_data(kb, text):
    kb.load(turtle(f"{text} :other :sure 7 ."), score_from=":sure")
    assert kb.confidence(":a", ":p", ":o") == pytest.approx(0.3)
    assert select(kb, "SELECT ?s { ?s ?p ?o }") == [("a",), ("other",)]


def test_a_score_on_an_unasserted_triple_is_reported(kb):
    report = kb.load(turtle("<< :a :p :o >> :sure 0.3 ."), score_from=":sure")
    assert "score that nothing asserts: 1, such as :a :p :o" in report.notes[0]


def test_a_table_of_scored_triples(kb):
    kb.load(io.StringIO("head\trelation\ttail\tconfidence\n:a\t:p\t:o\t0.3\n:b\t:p\t:o\t\n"), graph=":llm")
    assert kb.confidence(":a", ":p", ":o") == pytest.approx(0.3)
    assert select(kb, GRAPHS) == [("llm", "a"), ("llm", "b")]


@pytest.mark.parametrize("keep", [False, True])
def test_next_weeks_extraction(tmp_path, keep):
    folder = tmp_path / "kb"
    week1 = ":a :p :o {| ob:score 0.8 |} . :b :p :o {| ob:score 0.6 |} . :c :p :o . :d :p :o . :e :p :o ."
    ballots = (
        "subject,predicate,object,user,vote\n:b,:p,:o,ana,1\n:c,:p,:o,ana,0\n:d,:p,:o,ana,1\n:e,:p,:o,bo,1"
    )
    run("load", folder, written(tmp_path, "1.ttl", PREFIXES + week1), "--graph", ":llm")
    run(
        "load",
        folder,
        written(tmp_path, "v.csv", ballots),
        written(tmp_path, "e.ttl", PREFIXES + ":e :p :o ."),
    )
    week2 = written(tmp_path, "2.ttl", PREFIXES + ":a :p :o {| ob:score 0.4 |} . :d :p :o .")

    result = run("load", folder, week2, "--graph", ":llm", "--replace", *["--keep-confirmed"] * keep)

    assert result.stdout == ":b :p :o\n"
    rows = [line.split(",") for line in run("export", folder, "--format", "csv").stdout.splitlines()[1:]]
    by_subject = {row[0].strip('"').removeprefix(EX): row for row in rows}
    assert sorted(by_subject) == (["a", "b", "d", "e"] if keep else ["a", "d", "e"])
    assert float(by_subject["a"][3]) == pytest.approx(0.4)
    everything = run("export", folder, "--format", "nq").stdout
    assert (everything.count("<urn:oxibelief:vote>"), everything.count("<urn:oxibelief:score>")) == (4, 1)


def test_feedback_inside_a_replaced_graph_is_kept_but_not_its_scores(kb):
    kb.load(turtle(":a :p :o {| ob:score 0.9 ; ob:vote true ; ob:by :ana |} ."), graph=":g")
    kb.load(turtle(":a :p :o {| ob:score 0.2 |} ."), graph=":g", replace=True)
    assert votes(kb, ":a") == ("1", "0")
    assert select(kb, "SELECT ?score { ?r ob:score ?score }") == [("0.2",)]


def test_feedback_given_anew_in_the_new_version_replaces_the_old(kb):
    kb.load(turtle(":a :p :o {| ob:vote true ; ob:by :bot |} {| ob:vote true ; ob:by :ana |} ."), graph=":g")
    for _ in range(2):
        report = kb.load(turtle(":a :p :o {| ob:vote false ; ob:by :bot |} ."), graph=":g", replace=True)
        assert votes(kb, ":a") == ("1", "1")
    assert report.added == report.removed == 0


def test_a_kept_vote_does_not_follow_its_reifiers_name_to_another_triple(kb):
    kb.load(turtle(":a :p :o ~ :r1 {| ob:vote true ; ob:by :ana |} ."), graph=":g")
    kb.load(turtle(":a :p :o . :b :p :o ~ :r1 {| ob:score 0.5 |} ."), graph=":g", replace=True)
    assert (votes(kb, ":a"), votes(kb, ":b")) == (("1", "0"), ("0", "0"))


def test_feedback_given_anew_replaces_only_its_share_of_a_reifier(kb):
    shared = "[] rdf:reifies <<( :a :p :o )>>, <<( :b :p :o )>> ; ob:vote true ; ob:by 'ana', 'bo' ."
    kb.load(turtle(f":a :p :o . :b :p :o . {shared}"), graph=":g")
    for _ in range(2):
        new = ":a :p :o {| ob:vote false ; ob:by <urn:oxibelief:user:ana> |} . :b :p :o ."
        report = kb.load(turtle(new), graph=":g", replace=True)
        assert (votes(kb, ":a"), votes(kb, ":b")) == (("1", "1"), ("2", "0"))
    assert report.added == report.removed == 0


ULM = "SELECT (ob:confidence(?node, :city, :Ulm) AS ?c) { ?node :city :Ulm } ORDER BY ?c"
FRIENDS = "_:x :knows _:y ; :city :Ulm . _:y :knows _:x ; :name 'Y' ."


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        (":b :addr [ :city :Ulm ] .", ":z :p :o . :b :addr [ :city :Ulm ] .", True),
        (":b :addr [ :city :Ulm ] .", ":b :addr [ :city :Bonn ], [ :city :Ulm ] .", True),
        (":b :addr [ :city :Ulm ] .", ":b :addr [ :city :Ulm ; :zip 1 ] .", True),
        (
            ":b :addr [ :city :Ulm {| ob:score 0.7 |} ] .",
            ":b :addr [ :city :Ulm {| ob:score 0.9 |} ] .",
            True,
        ),
        (":b :has [ :age 3 ; :addr [ :city :Ulm ] ] .", ":b :has [ :age 4 ; :addr [ :city :Ulm ] ] .", True),
        (":b :route ( 1 [ :city :Ulm ] ) .", ":b :route ( 1 [ :city :Ulm ] 3 ) .", True),
        (FRIENDS, f"[] :name 'Z' . {FRIENDS} _:y :age 3 .", True),
        (":b :addr [ :city :Ulm ] .", ":c :addr [ :city :Ulm ] .", False),
        (":b :addr [ :city :Ulm ; :zip 1 ] .", ":b :addr [ :city :Ulm ; :zip 2 ] .", False),
        ("[] :name 'A' ; :addr [ :city :Ulm ] .", "[] :name 'B' ; :addr [ :city :Ulm ] .", False),
    ],
)
def test_a_blank_node_keeps_its_feedback_in_the_next_version_unless_it_is_another(kb, old, new, kept):
    kb.load(turtle(old), graph=":g")
    ((node,),) = kb.query("SELECT ?node { ?node :city :Ulm }")
    kb.vote(node, ":city", ":Ulm", False, by="ana", kind="verdict")
    kb.load(turtle(new), graph=":g", replace=True)
    ((confidence,),) = select(kb, ULM)
    assert (confidence == "0") == kept
    for replace in (True, False):
        report = kb.load(turtle(new), graph=":g", replace=replace)
        assert report.added == report.removed == 0


def test_another_file_in_the_same_graph_has_blank_nodes_of_its_own(kb):
    for text in ("[] a :Click . :a :p :o .", "[] a :Click .", "[] a :Click . :a :p :o . :b :p :o ."):
        kb.load(turtle(text), graph=":g")
    assert len(select(kb, "SELECT ?s { ?s a :Click }")) == 3


@pytest.mark.parametrize("seed", range(12))
def test_a_replaced_graph_is_its_new_version_whatever_blank_nodes_it_keeps(kb, seed):
    def shape(text):
        dataset = pyoxigraph.Dataset(pyoxigraph.parse(PREFIXES + text, pyoxigraph.RdfFormat.TURTLE))
        dataset.canonicalize(pyoxigraph.CanonicalizationAlgorithm.UNSTABLE)
        return dataset

    chance = random.Random(seed)
    terms = [":a", *(f"_:n{number}" for number in range(8))]
    triples = [f"{chance.choice(terms)} :{chance.choice('pq')} {chance.choice(terms)} ." for _ in range(12)]
    versions = [" ".join(chance.sample(triples, 9)) for _ in range(3)]
    for text in [*versions, *versions]:
        kb.load(turtle(text), graph=":g", replace=True)
        assert shape("".join(f"{s} {p} {o} ." for s, p, o, _ in user_quads(kb))) == shape(text)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (":a :p :o .", {"replace": True}, "needs --graph"),
        ("", {"replace": True, "graph": ":g"}, "holds no triples"),
        (":a :p :o .", {"keep_confirmed": True}, "needs --replace"),
        (":a :p :o .", {"graph": "ob:feedback"}, "own graphs"),
        (":a :p :o .", {"graph": "llm"}, "not an IRI"),
        (":a :p :o .", {"graph": ":g", "source": ":s"}, "only one"),
        (":a :p :o .", {"graphs_as_sources": True}, "no named graphs"),
        (":a :p :o .", {"prior": float("nan")}, "from 0 to 1"),
        (":a :p :o .", {"base": "here"}, "not an absolute IRI"),
        (":a :p :o .", {"format": "hdt"}, "not a known format"),
        (":a :p :o {| :sure 0.3 |} .", {"score_from": ":shure"}, "has the property"),
        (":a :p :o {| :sure 85 |} .", {"score_from": ":sure"}, "score of <<.*'85' is not a probability"),
    ],
)
def test_options_that_cannot_be_meant_are_refused(kb, text, options, message):
    with pytest.raises(InputError, match=message):
        kb.load(turtle(text), **options)
    assert user_quads(kb) == set()
