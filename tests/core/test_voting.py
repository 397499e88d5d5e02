import random
from io import StringIO

import pytest
import rdflib
from pyoxigraph import Literal, NamedNode

from oxibelief import Ballot, InputError, KnowledgeBase
from tests.core.support import confidences, graph, turtle, value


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
        (Ballot(":a", ":p", ":b", "false", "ana"), "must be True, False or None"),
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
