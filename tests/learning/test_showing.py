"""What is learned can be seen: in explanations, and as rates with intervals."""

import json

import numpy as np
import pytest
from scipy.special import expit, logit

from oxibelief import KnowledgeBase
from tests.core.support import turtle
from tests.learning.support import facts, rule, share_true, stating, table

RULE = "CONSTRUCT { ?x a :D } WHERE { ?x :p ?y }"


def extracted(kb):
    """One reader's scores tell the truth. The other claims the first half of the same, without scores."""
    random, triples = np.random.default_rng(0), facts(":p", 1000)
    scores = random.uniform(0.1, 0.9, len(triples)).round(2)
    kb.load(
        table(triples, source="scorer", score=scores),
        table(triples[:500], source="lister"),
        covers="everything",
    )
    rule(kb, triples[::2], (random.random(500) < scores[::2]).tolist())
    return triples


def test_an_explanation_adds_up_from_the_terms_of_the_prior(kb):
    triples = extracted(kb)
    kb.vote(*triples[1], True, by="ben")
    for triple in triples[1], triples[3], triples[-1]:
        explanation = kb.explain(*triple)
        account = explanation.account
        weights = [each.weight for each in (*account.prior_parts, *explanation.feedback)]
        assert expit(logit(account.unlearned) + sum(weights)) == pytest.approx(
            explanation.confidence, abs=0.003
        )
        assert ("score", "scorer") in {
            (part.kind, part.about and part.about.name) for part in account.prior_parts
        }
    assert "how the scores from scorer have held up" in "\n".join(explanation.trees()[0].lines())


def test_a_plain_statement_starts_from_the_prior(kb):
    plain = facts(":p", 400)
    kb.load(turtle(stating(plain)))
    assert kb.explain(*plain[-1]).account.prior_parts == () and kb.rates() == []
    rule(kb, plain[:300], share_true(300, 0.3))
    assert kb.explain(*plain[-1]).account.unlearned == pytest.approx(0.8, abs=0.002)
    [rate] = kb.rates()
    assert (rate.kind, rate.name, rate.statements, rate.judged) == ("property", ":p", 400, 300)
    assert rate.rate == pytest.approx((0.3, 0.26, 0.345), abs=0.01)


def test_a_sources_precision_and_the_curve_of_its_scores(kb):
    extracted(kb)
    source, *bands = (rate for rate in kb.rates() if rate.name == "scorer")
    assert (source.kind, source.statements, source.judged) == ("source", 1000, 500)
    assert source.rate.low < 0.5 < source.rate.high
    assert sum(band.statements for band in bands) == 1000 and len(bands) == 5
    for band in bands:
        assert band.rate.mean == pytest.approx((band.lowest_score + band.highest_score) / 2, abs=0.08)
        assert band.rate.high - band.rate.low > source.rate.high - source.rate.low


def test_rates_of_graphs_classes_axioms_and_rules_on_the_command_line(cli, tmp_path):
    given = facts(":p", 50)
    with KnowledgeBase(tmp_path) as kb:
        kb.load(turtle(f':g {{ {stating(given)} :x a :K }} :p rdfs:range :C . :r ob:construct "{RULE}" .'))
        rule(kb, [*given, (":x", "a", ":K")], True)
        rule(kb, given[40:], False)
        rule(kb, [(o, "a", ":C") for _, _, o in given[:40]], share_true(40, 0.25))
        rule(kb, [(s, "a", ":D") for s, _, _ in given[:40]], share_true(40, 0.5))
    found = json.loads(cli("users", tmp_path, "--rates", "--format", "json").stdout)
    assert {(row["kind"], row["name"]): round(row["rate"]["mean"], 2) for row in found} == {
        ("graph", ":g"): 0.8,
        ("property", ":p"): 0.8,
        ("class", ":K"): 1,
        ("axiom", ":p rdfs:range :C"): 0.26,
        ("rule", ":r"): 0.5,
    }
    assert ":p rdfs:range :C" in cli("users", tmp_path).stdout
    assert len(cli("users", tmp_path, "--rates", "--format", "csv").stdout.splitlines()) == 6


def test_review_turns_to_the_kinds_of_statement_that_nobody_has_judged(kb):
    known, large, small = facts(":known", 2000), facts(":large", 2000), facts(":small", 2)
    kb.load(turtle(stating(known + large + small + facts(":other", 2000))))
    rule(kb, known[:300], share_true(300, 0.65))
    queue = kb.review(6)
    assert sorted(item.statement.predicate.name for item in queue) == [":large"] * 3 + [":other"] * 3
    assert queue[0].reach > 5 * queue[-1].reach / 3 > 10


def test_a_poor_property_hides_no_clash_among_other_facts(kb):
    poor = facts(":poor", 100)
    kb.load(turtle(stating(poor) + ":bornIn a owl:FunctionalProperty . :ada :bornIn :Ulm, :Bonn ."))
    rule(kb, poor, share_true(100, 0.2))
    assert len(kb.check().of_kind("functional")) == 1
