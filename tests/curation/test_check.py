import json

import pytest
from pyoxigraph import RdfFormat, Store

from oxibelief import KnowledgeBase
from oxibelief.inference.results import Convergence
from tests.core.support import HEADER, turtle

TOWNS = ":builtIn rdfs:range :Person . " + "".join(f":boat{n} :builtIn :town{n} . " for n in range(6))
AXIOM = (":builtIn", "rdfs:range", ":Person")


def found(kb):
    return {
        section.kind: [str(each.statement) for each in section.findings] for section in kb.check().sections
    }


def deny(kb, *triples):
    kb.vote_many((*triple.split(), False, user) for triple in triples for user in ("ana", "bo", "cy"))


def test_exceptions_point_to_an_axiom_and_a_verdict_on_it_clears_the_facts(kb):
    kb.load(turtle(TOWNS))
    deny(kb, *(f":town{n} a :Person" for n in range(6)))
    assert found(kb) == {"suspect_axiom": [" ".join(AXIOM)]}
    first = kb.review(1)[0]
    assert (str(first.statement), first.exceptions) == (" ".join(AXIOM), 6)

    kb.vote(*AXIOM, False, by="ana", kind="verdict")
    for n in range(6):
        assert kb.confidence(f":boat{n}", ":builtIn", f":town{n}") == pytest.approx(
            kb.status().base_rate, abs=0.001
        )
    assert found(kb) == {}


def test_blame_passes_through_derived_premises_and_confirmed_consequences_lighten_it(kb):
    kb.load(turtle(TOWNS + ":Person rdfs:subClassOf :Agent . :ana a :Person ."))
    deny(kb, ":town0 a :Agent", ":town1 a :Agent")
    kb.vote(":ana", "a", ":Agent", True, by="bo")
    assert [(str(each.statement), each.message) for each in kb.check().of_kind("suspect_axiom")] == [
        (" ".join(AXIOM), "Its consequences: 2 voted down, 0 voted up"),
        (":Person rdfs:subClassOf :Agent", "Its consequences: 2 voted down, 1 voted up"),
    ]


def test_a_few_exceptions_among_many_confirmations_do_not_put_an_axiom_first(kb):
    kb.load(turtle(TOWNS + ":Person rdfs:subClassOf :Agent ."))
    kb.vote_many((f":town{n}", "a", ":Agent", n > 1, "ana") for n in range(6))
    assert {each.message for each in kb.check().of_kind("suspect_axiom")} == {
        "Its consequences: 2 voted down, 4 voted up"
    }
    assert kb.review(1)[0].exceptions == 0


def test_an_axiom_is_not_blamed_for_a_fact_that_is_voted_down_too(kb):
    kb.load(turtle(TOWNS))
    deny(kb, ":town0 a :Person", ":boat0 :builtIn :town0")
    assert found(kb) == {}


@pytest.mark.parametrize("model", ["calibrated", "D1"])
def test_verdicts_that_contradict_the_rules_come_with_the_derivation_between_them(kb, model):
    kb.configure(model=model)
    kb.load(
        turtle("""
        :Skiff rdfs:subClassOf :Boat {| ob:prior 1 |} . :Boat rdfs:subClassOf :Vessel {| ob:verdict true |} .
        :wren a :Skiff {| ob:verdict true |} . << :wren a :Vessel >> ob:verdict false .
        :tern a :Skiff . << :tern a :Vessel >> ob:verdict false .
        """)
    )
    (finding,) = kb.check().of_kind("contradiction")
    axiom, between = finding.proof.step.premises
    assert list(map(str, (finding.statement, axiom.statement, between.statement))) == [
        ":wren a :Vessel",
        ":Boat rdfs:subClassOf :Vessel",
        ":wren a :Boat",
    ]
    assert str(between.step.premises[1].statement) == ":wren a :Skiff"


def test_a_true_verdict_that_no_proof_can_meet_is_a_contradiction(kb):
    kb.load(turtle(":A rdfs:subClassOf :B . :x a :A {| ob:prior 0 |} . << :x a :B >> ob:belief 1 ."))
    assert found(kb) == {"contradiction": [":x a :B"]}


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("disputed", ":a :b :c {| ob:verdict true ; ob:by :ana |} {| ob:verdict false ; ob:by :bo |} ."),
        ("disputed", ":a :b :c {| ob:verdict true ; ob:by :ana |} {| ob:belief 0 ; ob:by :bo |} ."),
        ("tie", ":a :b :c {| ob:vote true ; ob:by :ana |} {| ob:vote false ; ob:by :ana |} ."),
        ("opposed", ":a :b :c {| ob:prior 1 |} {| ob:vote false |} ."),
        ("opposed", ":a :b :c {| ob:prior 1 |} {| ob:verdict false |} ."),
        ("opposed", ":a :b :c {| ob:prior 0 |} {| ob:belief 0.9 |} ."),
        ("opposed", ":g { :a :b :c } :g ob:prior 0 . << :a :b :c >> ob:verdict true ."),
        ("outside", "<< :a :b :c >> ob:vote true ."),
    ],
)
def test_troubled_feedback_is_reported_once(kb, kind, text):
    kb.load(turtle(text + ":d :e :f {| ob:prior 1 ; ob:vote true |} ."))
    assert found(kb) == {kind: [":a :b :c"]}
    assert kb.explain(":a", ":b", ":c").statement.triple[0] == "<http://example.org/a>"


@pytest.mark.parametrize("rules", ["owl", "rdfs"])
def test_probable_members_of_disjoint_classes_clash(kb, rules):
    kb.configure(rules=rules)
    kb.load(
        turtle("""
        :Boat owl:disjointWith :Person . :Person owl:disjointWith :Boat . :Skiff rdfs:subClassOf :Boat .
        :wren a :Skiff, :Person . :tern a :Boat . :tern a :Person {| ob:score 0.2 |} . :ana a :Person .
        """)
    )
    (clash,) = kb.check().of_kind("disjoint")
    assert str(clash.statement) in (":wren a :Skiff", ":wren a :Person")
    assert {":wren a :Boat", ":wren a :Person"} <= set(map(str, (clash.statement, *clash.related)))
    assert clash.related[-1].predicate.name == "owl:disjointWith"
    kb.vote(":wren", "a", ":Person", False, by="ana", kind="verdict")
    assert found(kb) == {}


@pytest.mark.parametrize("rules", ["owl", "rdfs"])
def test_probable_values_of_a_functional_property_clash_unless_they_are_the_same_thing(kb, rules):
    kb.configure(rules=rules)
    kb.load(
        turtle("""
        :port a owl:FunctionalProperty . :berth rdfs:subPropertyOf :port . :Ness owl:sameAs :Naze .
        :wren :port :Ness {| ob:prior 0.9 |} ; :berth :Holm ; :tows :auk, :tern .
        :tern :port :Ness, :Naze . :auk :port :Ness . :auk :port :Holm {| ob:prior 0.4 |} .
        """)
    )
    (clash,) = kb.check().of_kind("functional")
    assert list(map(str, (clash.statement, *clash.related))) == [
        ":wren :berth :Holm",
        ":wren :port :Ness",
        ":wren :port :Holm",
        ":port a owl:FunctionalProperty",
    ]


def test_what_other_tools_wrote_is_reported():
    store = Store()
    store.load(HEADER + ":a :b :c ~ :note {| ob:belief 7 |} .", RdfFormat.TURTLE)
    with KnowledgeBase(store) as kb:
        (invalid,) = kb.check().of_kind("invalid_value")
        assert invalid.message.startswith("ob:belief must be a number from 0 to 1, but is 7")
        store.load(HEADER + ":a :b :d, :e .", RdfFormat.TURTLE)
        assert "added 2 and removed 0" in kb.check().of_kind("direct_writes")[0].message
        kb.refresh()
        assert not kb.check().of_kind("direct_writes")


def test_a_run_that_did_not_converge_is_reported(kb):
    kb.model.engine.convergence = Convergence(converged=False, iterations=200, residual=0.03)
    assert [each.message for each in kb.check().of_kind("not_converged")] == [
        "After 200 iterations, values still moved by 0.03"
    ]


def test_the_command_counts_all_lists_some_and_fails_only_when_strict(cli, tmp_path):
    store, votes = tmp_path / "kb", tmp_path / "votes.ttl"
    votes.write_bytes(turtle(":a :b :c .").read())
    cli("load", store, votes)
    clean = cli("check", store, "--strict")
    assert (clean.exit_code, clean.stdout) == (0, "No problems found.\n")

    votes.write_bytes(turtle("".join(f"<< :a :b {n} >> ob:vote true . " for n in range(130))).read())
    cli("load", store, votes)
    result = cli("check", store)
    assert result.exit_code == 0
    assert result.stdout.startswith("Feedback on triples outside the closure (130).")
    assert result.stdout.endswith("and 30 more\n")
    strict = cli("check", store, "--strict", "--format", "json")
    (section,) = json.loads(strict.stdout)["sections"]
    assert (strict.exit_code, section["kind"], section["count"], len(section["findings"])) == (
        1,
        "outside",
        130,
        100,
    )
