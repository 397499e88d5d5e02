"""Tables of several sources' claims, and tables that judge a random sample."""

from io import StringIO

import pytest

from oxibelief import InputError, KnowledgeBase
from tests.files.helpers import EX, table


@pytest.fixture
def kb():
    with KnowledgeBase() as kb:
        kb.load(StringIO(f"PREFIX : <{EX}> :wren :is :small ."))
        yield kb


def select(kb, query):
    return sorted(tuple(term.value.split(":")[-1].split("/")[-1] for term in row) for row in kb.query(query))


def claims(kb):
    return select(kb, "SELECT ?g ?o { GRAPH ?g { ?g a ob:Source . :wren :is ?o } }")


def scores(kb):
    return select(kb, "SELECT ?g ?score { GRAPH ?g { ?r rdf:reifies ?triple ; ob:score ?score } }")


def test_each_source_keeps_its_own_claims_and_scores(kb):
    lines = "source,s,p,o,score", "a b,:wren,:is,:red,0.9", ":c,:wren,:is,:red,0.9", "d,:wren,:is,:red,"
    kb.load(table(*lines), covers="everything")
    assert claims(kb) == [("a%20b", "red"), ("c", "red"), ("d", "red")]
    assert scores(kb) == [("a%20b", "0.9"), ("c", "0.9")]
    assert kb.query("ASK { GRAPH ?g { <urn:oxibelief:source:d> ob:covers ob:Everything } }")
    again = kb.load(table(*lines))
    assert (again.added, again.removed, again.notes) == (0, 0, ())


def test_a_second_table_adds_to_a_source_unless_it_replaces_it(kb):
    kb.load(table("source,s,p,o", "a,:wren,:is,:red", "b,:wren,:is,:red"), covers="both-items")
    report = kb.load(table("source,s,p,o", "a,:wren,:is,:old"))
    assert claims(kb) == [("a", "old"), ("a", "red"), ("b", "red")]
    assert "--replace" in report.notes[0]
    kb.load(table("source,s,p,o", "a,:wren,:is,:new"), replace=True)
    assert claims(kb) == [("a", "new"), ("b", "red")]
    assert select(kb, "SELECT ?c { GRAPH ?g { ?g ob:covers ?c } }") == [("BothItems",)] * 2


def test_coverage_and_scores_of_one_named_source(kb):
    for covers in ("everything", "same-property"):
        kb.load(table("s,p,o,score", ":wren,:is,:red,0.9"), source=":a", covers=covers)
    assert scores(kb) == [("a", "0.9")]
    assert select(kb, "SELECT ?c { GRAPH ?g { ?g ob:covers ?c } }") == [("SameProperty",)]


def test_a_sheet_stays_one_random_sample_while_it_is_filled_in(kb):
    drawn = "SELECT ?o ?sample { GRAPH ob:feedback { ?r rdf:reifies <<( ?s ?p ?o )>> ; ob:drawnIn ?sample } }"
    lines = "s,p,o,user,verdict", ":wren,:is,:small,ana,yes", ":wren,:is,:red,ana,"
    kb.load(table("s,p,o", ":wren,:is,:small", ":wren,:is,:red"), table(*lines), random_sample=True)
    before = select(kb, drawn)
    assert [judged for judged, _ in before] == ["red", "small"]
    kb.load(table(*lines[:2], lines[2] + "no"), random_sample=True)
    assert select(kb, drawn) == before


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("", {"covers": "everything"}, "needs sources"),
        ("a", {"covers": "all"}, "must be one of"),
        ("a", {"random_sample": True}, "votes or verdicts"),
        ("ob:feedback", {}, "line 2: bad source"),
    ],
)
def test_options_that_cannot_apply_are_refused(kb, source, options, cause):
    with pytest.raises(InputError, match=cause):
        kb.load(table("source,s,p,o", f"{source},:wren,:is,:red"), **options)


def test_a_load_says_why_one_sided_verdicts_leave_the_rest_alone(kb):
    def verdicts(user, answer, first=0):
        return table(
            "s,p,o,user,verdict", *(f":s{n},:p,:o,{user},{answer(n)}" for n in range(first, first + 300))
        )

    kb.load(table("s,p,o", *(f":s{n},:p,:o" for n in range(10_000))))
    (note,) = kb.load(verdicts("ana", lambda _: False)).notes
    assert "unjudged ones: 300. ana nearly always gives one answer" in note
    assert "--random-sample" in note
    assert kb.confidence(":s9999", ":p", ":o") == pytest.approx(0.8, abs=0.001)
    assert kb.load(verdicts("ana", lambda _: False), random_sample=True).notes == ()
    assert kb.confidence(":s9999", ":p", ":o") < 0.05
    assert kb.load(verdicts("bo", lambda n: n % 2, first=300)).notes == ()
