"""What the user's RDF means."""

import pytest

from oxibelief import InputError, LimitError
from tests.core.support import confidences, contents, graph, rows, turtle, value

FORMS = [
    "<< :a :p 3 >> {} .",
    ":r rdf:reifies <<( :a :p 03 )>> ; {} .",
    "[] a rdf:Statement ; rdf:subject :a ; rdf:predicate :p ; rdf:object 3 ; {} .",
    ":g {{ [] a owl:Axiom ; owl:annotatedSource :a ; owl:annotatedProperty :p ; "
    'owl:annotatedTarget "3"^^xsd:int ; {} }}',
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("feedback", "expected"),
    [
        ("ob:prior 0.3", 0.3),
        ("ob:prior 0.3, 0.6 ; ob:score 0.9", 0.6),
        ("ob:score 0.3", 0.3),
        ("ob:score 1", 0.95),
        ("ob:score 0", 0.05),
        ("ob:prior 0.5 ; ob:belief 0.2 ; ob:by :bot", 0.2),
        ("ob:verdict false", 0),
        ("ob:verdict true ; rdfs:comment 'checked'", 1),
    ],
)
def test_every_form_of_reifier_carries_every_kind_of_feedback(kb, form, feedback, expected):
    kb.load(turtle(":a :p 3 ." + form.format(feedback)))
    assert confidences(kb) == {":a :p 3": pytest.approx(expected, abs=1e-4)}


def test_a_reification_without_an_ob_property_is_data_until_it_gets_one(kb):
    kb.load(turtle(":r rdf:subject :a ; rdf:predicate :p ; rdf:object :b ."))
    assert len(graph(kb, "statements")) == 3
    kb.update("INSERT DATA { :r ob:vote true }")
    assert (len(graph(kb, "statements")), len(graph(kb, "annotations"))) == (0, 4)
    kb.update("DELETE DATA { :r ob:vote true }")
    assert (len(graph(kb, "statements")), len(graph(kb, "annotations"))) == (3, 0)


@pytest.mark.parametrize(
    ("reports", "true", "false"),
    [
        (
            [
                "true ; ob:at '2020-01-02T00:00:00Z'^^xsd:dateTime",
                "false ; ob:at '2020-01-01T00:00:00Z'^^xsd:dateTime",
            ],
            1,
            0,
        ),
        (
            [
                "true ; ob:at '2020-01-01T12:00:00+05:00'^^xsd:dateTime",
                "false ; ob:at '2020-01-01T08:00:00Z'^^xsd:dateTime",
            ],
            0,
            1,
        ),
        (["true", "false ; ob:at '1900-01-01'^^xsd:date"], 0, 1),
        (["true", "false"], 0, 0),
        (["true", "true"], 1, 0),
    ],
)
def test_an_author_has_one_vote_and_the_latest_wins(kb, reports, true, false):
    kb.load(
        turtle(":a :p :b ." + "".join(f"<< :a :p :b >> ob:by :ana ; ob:vote {said} ." for said in reports))
    )
    assert (value(kb, "ob:votes(:a, :p, :b, true)"), value(kb, "ob:votes(:a, :p, :b, false)")) == (
        true,
        false,
    )


def test_a_name_is_one_user_by_every_route(kb):
    kb.load(turtle(':a :p :b {| ob:vote true ; ob:by "Ana Ø" |} .'))
    kb.vote(":a", ":p", ":b", False, by="Ana Ø")
    assert value(kb, "ob:votes(:a, :p, :b)") == value(kb, "ob:votes(:a, :p, :b, false)") == 1
    assert (
        value(kb, 'ob:reliability("Ana Ø")')
        == value(kb, "ob:reliability(<urn:oxibelief:user:Ana%20%C3%98>)")
        > 0
    )


def test_feedback_without_an_author_is_by_its_graph(kb):
    kb.load(turtle(":a :p :b {| ob:vote true |} . :g { << :a :p :b >> ob:vote true }"))
    assert rows(kb, "SELECT ?user { ?user ob:reliability ?r }") == [(":g",), ("ob:defaultGraph",)]


def test_feedback_adds_no_triple_and_counts_once_the_triple_appears(kb):
    kb.vote(":a", ":p", ":b", False, by="ana")
    assert (kb.confidence(":a", ":p", ":b"), kb.status().votes_outside_closure) == (None, 1)
    kb.update("INSERT DATA { :a :p :b }")
    assert kb.confidence(":a", ":p", ":b") < 0.75


def test_a_graphs_prior_follows_its_changes(kb):
    kb.load(
        turtle(
            ":g { :a :p :b . :c :p :d {| ob:score 0.5 |} } "
            ":h { :a :p :b } :g ob:prior 0.3 . :h ob:prior 0.2 ."
        )
    )
    assert confidences(kb) == {":a :p :b": 0.3, ":c :p :d": 0.5}
    kb.update("DELETE WHERE { :g ob:prior ?p }")
    assert kb.confidence(":a", ":p", ":b") == 0.2
    kb.update("DROP GRAPH :h")
    assert kb.confidence(":a", ":p", ":b") == 0.8


def test_schema_is_certain_and_data_is_not(kb):
    schema = """:A a owl:Class ; rdfs:label 'A' ; owl:unionOf (:B :C) .
        :B rdfs:subClassOf :D ; owl:disjointWith :C ."""
    kb.configure(rules="rdfs")
    kb.load(turtle(schema))
    assert set(confidences(kb).values()) == {1}
    kb.load(turtle(":x a owl:NamedIndividual ; owl:sameAs :y ; :likes (:y) ."))
    assert sorted(confidences(kb).values()) == [0.8] * 5 + [1] * 9
    kb.update("DELETE WHERE { :A a ?class ; owl:unionOf ?list }")
    assert sorted(confidences(kb).values()) == [0.8] * 10 + [1] * 2
    assert kb.refresh() == 0


@pytest.mark.parametrize(
    ("feedback", "message"),
    [
        ("ob:vote 'maybe'", 'ob:vote must be true or false, but is "maybe" on <<( :a :p :b )>>'),
        ("ob:prior 1.5", "ob:prior must be a number from 0 to 1"),
        ("ob:belief 'NaN'^^xsd:double", "ob:belief must be a number from 0 to 1"),
        ("ob:vote true ; ob:at 'Tuesday'", "ob:at must be an xsd:dateTime"),
        ("ob:vote true ; ob:by ''", "ob:by must be an IRI or a name"),
    ],
)
def test_a_value_that_makes_no_sense_is_refused(kb, feedback, message):
    before = contents(kb.store)
    with pytest.raises(InputError) as refusal:
        kb.load(turtle(f":a :p :b {{| {feedback} |}} ."))
    assert message in str(refusal.value)
    assert contents(kb.store) == before


def test_a_reifier_that_multiplies_out_to_millions_of_reports_is_refused(kb):
    many = "".join(f":r rdf:reifies <<( :a :p {n} )>> ; ob:by :user{n} ." for n in range(1500))
    with pytest.raises(LimitError, match="a reifier of its own"):
        kb.load(turtle(f":r ob:vote true . {many}"))
    assert kb.status().votes == 0


def test_a_confidence_in_the_data_is_pointed_out_and_never_passes_for_the_plugins(kb):
    report = kb.load(turtle(":a :p :b {| ob:confidence 0.1 ; ob:vtoe true |} ."))
    assert "ob:confidence is kept, but is not evidence. Did you mean ob:score?" in report.notes
    assert any("ob:vtoe" in note and "ob:vote?" in note for note in report.notes)
    assert rows(kb, "SELECT (STR(?c) AS ?text) { :a :p :b {| ob:confidence ?c |} }") == [('"0.8"',)]
