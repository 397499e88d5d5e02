import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy.special import expit, logit

from tests.core.support import confidences, turtle

BOATS = """
:Skiff rdfs:subClassOf :Boat . :Boat rdfs:subClassOf :Vessel {| ob:prior 0.9 |} .
:wren a :Skiff {| ob:score 0.6 |} ; rdfs:label "Zaunkönig"@de, "The Wren"@en-GB .
"""


def premises_of(step):
    for premise in step.premises:
        yield premise
        if premise.step:
            yield from premises_of(premise.step)


def weakest_of(proof):
    return [str(premise.statement) for premise in premises_of(proof.step) if premise.is_weakest]


def random_knowledge_base(random):
    lines = [f":C{a} rdfs:subClassOf :C{b} ." for a, b in random.integers(5, size=(5, 2)) if a != b]
    for thing in range(3):
        lines.append(f":x{thing} a :C{random.integers(5)} {{| ob:prior {random.uniform(0.2, 0.9):.2f} |}} .")
        lines.append(
            f":atlas{thing} {{ :x{random.integers(3)} :in :place{thing % 2} }} :atlas{thing} a ob:Source ."
        )
    for user in range(12):
        triple = f"<< :x{random.integers(3)} a :C{random.integers(5)} >>"
        said = (
            f"ob:vote {str(random.random() < 0.6).lower()}"
            if user % 4
            else f"ob:belief {random.uniform(0.1, 0.9):.2f}"
        )
        lines.append(f"{triple} {said} ; ob:by :user{user % 5} .")
    return "\n".join(lines)


@pytest.mark.parametrize("model", ["calibrated", "D2", "I1", "voting"])
@pytest.mark.parametrize("seed", range(3))
def test_the_parts_account_for_the_confidence(kb, model, seed):
    kb.configure(model=model)
    kb.load(turtle(random_knowledge_base(np.random.default_rng(seed))))
    for triple, confidence in confidences(kb).items():
        explanation = kb.explain(*triple.split())
        counted = [each for each in explanation.feedback if each.value is not None]
        account, weights = explanation.account, [each.weight for each in counted]
        assert explanation.confidence == confidence
        assert account.from_feedback == pytest.approx(sum(weights))
        total = logit(account.with_proofs) + sum(weights) + account.from_consequences
        assert expit(total) == pytest.approx(confidence, abs=0.002), triple
        if not explanation.derivation_count:
            assert account.with_proofs == pytest.approx(account.prior)
        if not explanation.consequence_count:
            assert account.with_feedback == pytest.approx(confidence, abs=0.002)
        json.dumps(asdict(explanation), allow_nan=False)


def test_each_part_has_the_value_worked_out_by_hand(kb):
    kb.load(turtle(BOATS))
    kb.vote(":wren", "a", ":Boat", 0.75, by="ana", kind="belief")
    kb.vote(":wren", "a", ":Vessel", 0.2, by="bo", kind="belief")
    explanation = kb.explain(":wren", "a", ":Boat")
    account = explanation.account
    assert (account.origin, account.prior, account.with_proofs) == ("derived", 0, pytest.approx(0.6))
    assert [(each.kind, each.by.name, each.value) for each in explanation.feedback] == [
        ("belief", "ana", 0.75)
    ]
    assert account.from_feedback == pytest.approx(np.log(3))
    assert account.from_consequences == pytest.approx(np.log((0.9 * 0.2 + 0.1 * 0.8) / 0.8), abs=0.001)
    assert [str(each) for each in explanation.consequences] == [":wren a :Vessel"]
    assert explanation.statement.subject.label == "The Wren"


def test_proofs_come_strongest_first_with_the_weakest_premise_marked(kb):
    kb.load(turtle(BOATS + ":moors rdfs:domain :Vessel . :wren :moors :quay {| ob:prior 0.7 |} ."))
    proofs = kb.explain(":wren", "a", ":Vessel").proofs
    assert [proof.step.rule for proof in proofs] == ["domainRule", "subClassRule"]
    assert list(map(weakest_of, proofs)) == [[":wren :moors :quay"], [":wren a :Skiff"]]


def test_a_refuted_step_is_the_weakest_though_it_is_derived(kb):
    kb.load(turtle(BOATS))
    kb.vote(":wren", "a", ":Boat", False, by="ana", kind="verdict")
    assert weakest_of(kb.explain(":wren", "a", ":Vessel").proofs[0]) == [":wren a :Boat"]
    refuted = kb.explain(":wren", "a", ":Boat")
    assert (refuted.confidence, refuted.account.known, refuted.account.with_feedback) == (0, False, 0)


def test_a_cycle_is_explained_without_going_round_it(kb):
    kb.load(
        turtle(
            ":steers rdfs:subPropertyOf :pilots . :pilots rdfs:subPropertyOf :steers . :ana :steers :wren ."
        )
    )
    (proof,) = kb.explain(":ana", ":pilots", ":wren").proofs
    assert [(str(each.statement), each.step) for each in proof.step.premises] == [
        (":steers rdfs:subPropertyOf :pilots", None),
        (":ana :steers :wren", None),
    ]
    asserted = kb.explain(":ana", ":steers", ":wren")
    assert (asserted.derivation_count, asserted.proofs) == (1, ())


def test_4500_derivations_give_a_short_answer(cli, tmp_path):
    facts = "".join(
        f":boat{n} :builtIn :Ness {{| ob:prior {0.9 if n == 77 else 0.3} |}} .\n" for n in range(4500)
    )
    (tmp_path / "boats.ttl").write_bytes(turtle(f":builtIn rdfs:range :Town . {facts}").read())
    cli("load", tmp_path / "kb", tmp_path / "boats.ttl")
    lines = cli("explain", tmp_path / "kb", ":Ness", "a", ":Town").stdout.splitlines()
    assert len(lines) <= 15
    assert "4,500 derivations" in lines[2]
    assert "0.900  :boat77 :builtIn :Ness  ← weakest" in lines[5]
    assert len(cli("explain", tmp_path / "kb", ":builtIn", "rdfs:range", ":Town").stdout.splitlines()) <= 15


def test_a_long_proof_is_cut_short_but_still_names_its_weakest_premise(kb):
    chain = "".join(f":C{n} rdfs:subClassOf :C{n + 1} .\n" for n in range(40))
    kb.load(turtle(f"{chain} :x a :C0 {{| ob:prior 0.3 |}} ."))
    (proof,) = kb.explain(":x", "a", ":C40").proofs
    assert len(list(premises_of(proof.step))) == 16
    assert (proof.is_complete, str(proof.weakest)) == (False, ":x a :C0")


def test_sources_ties_and_dates_are_shown(kb):
    kb.load(
        turtle("""
        :atlas { :wren :in :Ness } :almanac { :wren :in :Holm } :atlas a ob:Source . :almanac a ob:Source .
        << :wren :in :Ness >> ob:vote true, false ; ob:by :ana .
        << :wren :in :Ness >> ob:vote true ; ob:by :bo ; ob:at "2020-02-03T05:00:00+01:00"^^xsd:dateTime .
        """)
    )
    explanation = kb.explain(":wren", ":in", ":Ness")
    assert {(each.by.name, each.kind, each.value, each.at) for each in explanation.feedback} == {
        (":atlas", "claim", True, None),
        (":almanac", "silence", False, None),
        (":ana", "vote", None, None),
        (":bo", "vote", True, "2020-02-03T04:00:00Z"),
    }
    assert [graph.name for graph in explanation.graphs] == [":atlas"]


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        (":wrne a :Boat", ":wren a :Boat"),
        (":wren a :vessel", ":wren a :Vessel"),
        ("<https://example.com/wren> a :Skiff", ":wren a :Skiff"),
        (":Boat rdfs:subClassOf :Skiff", ":Skiff rdfs:subClassOf :Boat"),
        (":wren :berths 4", ":wren :berths 3"),
    ],
)
def test_a_triple_outside_the_closure_gets_near_matches(kb, asked, meant):
    kb.load(turtle(BOATS + ":wren :berths 3 . :tern a :Skiff . :auk a :Skiff ."))
    explanation = kb.explain(*asked.split())
    assert (explanation.confidence, explanation.account) == (None, None)
    assert str(explanation.near_matches[0]) == meant


def test_feedback_outside_the_closure_is_shown_even_in_an_empty_store(kb):
    assert kb.explain(":a", ":b", '""').near_matches == ()
    kb.vote(":a", ":b", ":c", True, by="ana")
    explanation = kb.explain(":a", ":b", ":c")
    assert [(each.by.name, each.value, each.weight) for each in explanation.feedback] == [("ana", True, None)]
    assert explanation.near_matches == ()


def test_the_command_prints_a_tree_or_json_and_obeys_no_escape_codes(cli, tmp_path):
    (tmp_path / "boats.ttl").write_bytes(
        turtle(BOATS + r':Boat rdfs:label "\u001b[2J[red]" . :wren :trim -5 .').read()
    )
    store = tmp_path / "kb"
    cli("load", store, tmp_path / "boats.ttl")
    assert cli("explain", store, ":wren", "a", ":Boat").stdout.splitlines()[:4] == [
        r"0.600  :wren a :Boat  (The Wren is a \x1b[2J[red])",
        "├─ Prior 0.000: it is not asserted",
        "├─ With its 1 derivation 0.600",
        "│  └─ by subclass",
    ]
    answer = json.loads(cli("explain", store, ":wren", ":trim", "-5", "--format", "json").stdout)
    assert (answer["statement"]["confidence"], answer["account"]["origin"]) == (0.8, "base_rate")
    assert "is outside the closure" in cli("explain", store, ":wren", "a", ":Bot").stdout
    refused = cli("explain", store, "wren", "a", ":Boat")
    assert (refused.exit_code, refused.stdout) == (1, "")
