import random
from io import StringIO

import pytest
import rdflib
from pyoxigraph import Literal, NamedNode

from oxibelief import Ballot, InputError, KnowledgeBase
from tests.core.support import confidences, graph, rows, turtle, value


def facts(count):
    return turtle("".join(f":s{n} :p :o ." for n in range(count)))


def test_a_repeated_vote_changes_nothing_and_a_changed_one_replaces_it(kb):
    kb.load(facts(1))
    kb.vote(":s0", ":p", ":o", False, by="ana")
    doubted = kb.confidence(":s0", ":p", ":o")
    kb.vote(":s0", ":p", ":o", False, by="ana")
    assert kb.confidence(":s0", ":p", ":o") == doubted < 0.8
    kb.vote(":s0", ":p", ":o", True, by="ana")
    assert 0.8 < kb.confidence(":s0", ":p", ":o") < 0.99
    assert value(kb, "ob:votes(:s0, :p, :o)") == 1


def test_a_withdrawn_vote_leaves_no_trace_wherever_it_was_written(kb):
    kb.load(
        turtle(":g { :a :p :b {| ob:vote false ; ob:by 'ana', 'bo' |} {| ob:vote false ; ob:by 'ana' |} }")
    )
    kb.vote(":a", ":p", ":b", True, by="ana")
    kb.vote(":a", ":p", ":b", None, by="ana")
    assert (value(kb, "ob:votes(:a, :p, :b, false)"), value(kb, "ob:reliability('ana')")) == (1, None)
    kb.vote(":a", ":p", ":b", None, by="bo")
    assert confidences(kb) == {":a :p :b": 0.8}
    assert graph(kb, "feedback") == graph(kb, "annotations") == set()


def test_withdrawing_a_vote_keeps_the_rest_of_its_reifier(kb):
    kb.load(turtle(":a :p :b {| ob:vote false ; ob:score 0.4 ; ob:by 'ana' |} ."))
    kb.vote(":a", ":p", ":b", None, by="ana")
    assert confidences(kb) == {":a :p :b": 0.4}


def feedback_in_force(kb):
    explanations = {name: kb.explain(f":{name}", ":p", ":o") for name in "abc"}
    return {
        (name, each.kind, each.by.text, each.value, each.at)
        for name, explanation in explanations.items()
        for each in explanation.feedback
        if each.kind != "claim"  # a score, which stays
    }


def shared_reifier(chance):
    subjects = chance.sample([":a", ":b", ":c"], chance.randint(1, 3))
    pointers = chance.choice(
        [
            "rdf:reifies " + ", ".join(f"<<( {subject} :p :o )>>" for subject in subjects),
            f"a rdf:Statement ; rdf:subject {', '.join(subjects)} ; rdf:predicate :p ; rdf:object :o",
        ]
    )
    says = chance.sample(["ob:vote false", "ob:belief 0.3", "ob:verdict true"], chance.randint(1, 2))
    extras = ["ob:by :ana", "ob:by 'bo'", "ob:by :cy", "ob:score 0.4", 'ob:at "2020-01-01T00:00:00Z"']
    parts = [pointers, *says, *chance.sample(extras, chance.randint(0, 4))]
    return f"{chance.choice([':g', ':h', ''])} {{ [] {' ; '.join(parts)} }}"


@pytest.mark.parametrize("seed", range(25))
def test_withdrawing_takes_only_that_feedback_off_a_shared_reifier(kb, seed):
    chance = random.Random(seed)
    kb.load(turtle(f":a :p :o . :b :p :o . :c :p :o . {shared_reifier(chance)} {shared_reifier(chance)}"))
    scores = "SELECT ?s { ?r ob:score [] { ?r rdf:reifies <<( ?s :p :o )>> } UNION { ?r rdf:subject ?s } }"
    scored, expected = rows(kb, scores), feedback_in_force(kb)
    while expected:
        gone = chance.sample(sorted(expected, key=str), min(chance.choice([1, 1, 2, 4]), len(expected)))
        kb.vote_many(Ballot(f":{s}", ":p", ":o", None, by, kind) for s, kind, by, *_ in gone)
        expected -= set(gone)
        assert feedback_in_force(kb) == expected
    assert (rows(kb, scores), len(confidences(kb))) == (scored, 3)


def test_reifiers_keep_the_names_that_earlier_stores_have(kb):
    kb.vote(":a", ":p", '"é"', True, by="ana")
    kb.load(
        StringIO("subject,predicate,object,user,belief,time\n:a,:p,:b,bo,80%,2026-01-02\n:a,:p,:b,cy,0.1,")
    )
    assert rows(kb, "SELECT ?by ?r { ?r ob:by ?by }") == [
        ("ana", "<urn:oxibelief:feedback:56d6a7b41a5b58c423fe9a137103a214>"),
        ("bo", "<urn:oxibelief:feedback:e9cd552c3fe36feb2ce0af294a41517b>"),
        ("cy", "<urn:oxibelief:feedback:147f8a5be8357b51f97043e48d4e5dd0>"),
    ]


def test_a_vote_wins_over_one_dated_in_the_future(kb):
    kb.load(
        turtle(":a :p :b {| ob:vote false ; ob:by :ana ; ob:at '2999-01-01T00:00:00Z'^^xsd:dateTime |} .")
    )
    kb.vote(":a", ":p", ":b", True, by=":ana")
    assert value(kb, "ob:votes(:a, :p, :b, true)") == 1


def test_every_spelling_of_a_literal_reaches_one_statement(tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.load(turtle(':wren :berths "03"^^xsd:int .'))
        spellings = [
            '"03"^^xsd:int',
            "3",
            3,
            Literal("+3", datatype=NamedNode(rdflib.XSD.long)),
            rdflib.Literal(3),
        ]
        for user, spelling in enumerate(spellings):
            kb.vote(rdflib.URIRef("http://example.org/wren"), ":berths", spelling, True, by=f"user{user}")
    with KnowledgeBase(tmp_path) as kb:
        assert value(kb, "ob:votes(:wren, :berths, 3)") == 5
        calls = ['ob:confidence(:wren, :berths, "03"^^xsd:int)', "ob:confidence(<<( :wren :berths 03 )>>)"]
        assert {value(kb, call) for call in calls} == {kb.confidence(":wren", ":berths", 3)}


@pytest.mark.parametrize(
    ("ballot", "message"),
    [
        (Ballot(":a", ":p", ":b", "false", "ana"), 'must be True, False, "unsure" or None'),
        (Ballot(":a", ":p", ":b", 2, "ana", "belief"), "from 0 to 1"),
        (Ballot(":a", ":p", ":b", True, "ana", "hunch"), "one of vote, belief, verdict"),
        (Ballot("nope:a", ":p", ":b", True, "ana"), "prefix 'nope:'"),
        (Ballot('"a"', ":p", ":b", True, "ana"), "must be an IRI"),
        (Ballot(":a", ":p", ":b", True, " "), "name is empty"),
    ],
)
def test_one_bad_ballot_refuses_them_all(kb, ballot, message):
    with pytest.raises(InputError, match=message):
        kb.vote_many([Ballot(":a", ":p", ":b", True, "bo"), ballot])
    assert kb.status().votes == 0


@pytest.mark.parametrize("model", ["calibrated", "I1", "I2", "D1", "D2", "voting"])
@pytest.mark.parametrize("share_true", [0.5, 1])
def test_unanimous_votes_are_never_inverted_and_order_changes_nothing(model, share_true):
    chance = random.Random(7)
    truth = [chance.random() < share_true for _ in range(40)]
    lines = [f":s{n},:p,:o,u{user},{truth[n]}\n" for n in range(40) for user in chance.sample(range(12), 4)]
    results = []
    for _ in range(2):
        chance.shuffle(lines)
        with KnowledgeBase() as kb:
            kb.configure(model=model)
            kb.load(facts(40), StringIO("subject,predicate,object,user,vote\n" + "".join(lines)))
            results.append(confidences(kb))
    assert results[0] == results[1]
    assert [results[0][f":s{n} :p :o"] > 0.5 for n in range(40)] == truth


def test_a_few_flagged_errors_leave_unrelated_statements_alone(kb):
    kb.load(facts(100_000))
    kb.vote_many(Ballot(f":s{n}", ":p", ":o", False, "ana") for n in range(20))
    assert kb.confidence(":s0", ":p", ":o") < 0.75
    assert kb.confidence(":s99999", ":p", ":o") == pytest.approx(0.8, abs=0.001)


def test_two_refutations_among_five_do_not_condemn_the_rest(kb):
    kb.load(facts(5))
    kb.vote_many(Ballot(f":s{n}", ":p", ":o", False, "ana", "verdict") for n in range(2))
    assert [kb.confidence(f":s{n}", ":p", ":o") > 0.75 for n in range(5)] == [False] * 2 + [True] * 3


def test_people_can_overturn_a_score_of_one(kb):
    kb.load(turtle(":a :p :b {| ob:score 1 |} ."))
    kb.vote_many(Ballot(":a", ":p", ":b", False, f"u{n}") for n in range(5))
    assert kb.confidence(":a", ":p", ":b") < 0.5
