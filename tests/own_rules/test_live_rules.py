"""Rules that are added, changed and removed in a store that is in use."""

import random

import pytest

from oxibelief import KnowledgeBase
from tests.core.support import confidences, graph, turtle
from tests.own_rules.swrl import HEADER, imp

DATA = """
:ana :livesIn :Lerwick ; :parentOf :ben, :cy . :ben :parentOf :ana ; :livesIn :Ulm .
:Lerwick :within :Shetland . :Shetland :within :Scotland .
<< :ana :livesIn :Scotland >> ob:vote true ; ob:by :eve .
"""
HOMES = "CONSTRUCT { ?x :livesIn ?z } WHERE { ?x :livesIn ?y . ?y :within ?z }"
PARTS = [
    f':homes ob:construct "{HOMES}" .',
    ":homes ob:strength 0.9 .",
    ':kin ob:construct "CONSTRUCT { ?a :siblingOf ?b ; a :Child } { [] :parentOf ?a, ?b FILTER(?a!=?b) }" .',
    ":kin ob:strength 0.5 .",
    ':noLoops ob:forbid "ASK { ?x :parentOf/:parentOf ?x }" .',
    ":noLoops ob:strength 0.7 .",
    ":Child rdfs:subClassOf :Person .",
]


def test_a_rule_and_a_constraint_give_the_confidences_of_the_model(kb):
    kb.load(turtle(DATA.replace("ob:vote true", "ob:belief 0.5") + " ".join(PARTS)))
    found = confidences(kb)
    assert found[":ana :livesIn :Shetland"] == pytest.approx(0.8 * 0.8 * 0.9, abs=0.005)
    assert found[":ana :livesIn :Scotland"] == pytest.approx(0.8 * (0.8 * 0.9) ** 2, abs=0.005)
    assert found[":ben :parentOf :ana"] == pytest.approx((0.16 + 0.64 * 0.3) / (1 - 0.64 * 0.7), abs=0.005)


def test_edits_to_rules_equal_a_fresh_load(kb):
    rng, present = random.Random(1), set()
    kb.load(turtle(DATA))
    for _ in range(14):
        part = rng.choice(PARTS)
        kb.update(f"{'DELETE' if part in present else 'INSERT'} DATA {{ {part} }}")
        present ^= {part}
        with KnowledgeBase() as fresh:
            fresh.load(turtle(DATA + " ".join(sorted(present))))
            assert confidences(kb) == pytest.approx(confidences(fresh), abs=1e-5)
            assert graph(kb, "derivations") == graph(fresh, "derivations")
    assert kb.refresh() == 0


def test_a_rule_follows_its_prefix(kb):
    kb.load(turtle(f"<a:x> <a:livesIn> <a:y> . <a:y> <a:within> <a:z> . {PARTS[0]}"))
    kb.update("""WITH ob:settings DELETE { : ob:prefix "" } INSERT { <a:> ob:prefix "" } WHERE {}""")
    assert graph(kb, "inferred") == {"<a:x> <a:livesIn> <a:z>"}


def test_swrl_applies_under_owl_while_it_is_enabled(kb):
    kb.configure(rules="rdfs")
    report = kb.load(turtle(HEADER + DATA + imp(":parentOf(?x,?y) ^ :livesIn(?y,:Ulm) -> :Proud(?x)")))
    assert "apply only with the setting rules=owl" in " ".join(report.notes)
    assert kb.confidence(":ana", "a", ":Proud") is None
    kb.configure(rules="owl")
    assert kb.confidence(":ana", "a", ":Proud") == pytest.approx(0.64)
    assert {found for triple, found in confidences(kb).items() if "swrl" in triple or "_:" in triple} == {1}
    kb.update(
        "DELETE { ?atom ?p :Proud } INSERT { ?atom ?p :Glad } WHERE { ?atom ?p :Proud ; swrl:argument1 [] }"
    )
    assert graph(kb, "inferred") == {":ana rdf:type :Glad"}
    kb.update("INSERT { ?rule swrla:isRuleEnabled false } WHERE { ?rule a swrl:Imp }")
    assert (graph(kb, "inferred"), kb.refresh()) == (set(), 0)


def test_on_the_command_line(cli, tmp_path):
    folder, data, rule = tmp_path / "kb", tmp_path / "data.ttl", tmp_path / "homes.rq"

    def homes():
        return cli("query", folder, "SELECT ?p { :ana :livesIn ?p } ORDER BY ?p").stdout.split()[1:]

    data.write_bytes(turtle(DATA).read())
    rule.write_text(HOMES)
    assert cli("load", folder, rule, data).exit_code == 0
    assert homes() == [":Lerwick", ":Scotland", ":Shetland"]
    rule.write_text(HOMES.replace("?z }", "?w }", 1))
    refusal = cli("load", folder, rule)
    assert (refusal.exit_code, "homes.rq" in refusal.stderr, len(homes())) == (1, True, 3)
    rule.write_text(HOMES.replace(":within", ":within/:within"))
    assert "replaces the rule" in cli("load", folder, rule).stderr
    assert homes() == [":Lerwick", ":Scotland"]
    with KnowledgeBase(folder) as kb:
        assert kb.refresh() == 0
