"""What feedback on some statements teaches about others, as any user would expect it."""

import numpy as np
import pytest
from scipy.special import expit, logit

from oxibelief import KnowledgeBase
from tests.core.support import turtle
from tests.learning.support import assert_close_to_a_rebuild, facts, rule, share_true, stating, table

MANY = 10_000


def two_kinds(kb, differing):
    good, bad = facts(":p", MANY), facts(":q" if differing == "property" else ":p", MANY, start=MANY)
    if differing == "property":
        kb.load(turtle(stating(good + bad)))
    elif differing == "graph":
        kb.load(turtle(f":good {{ {stating(good)} }} :bad {{ {stating(bad)} }}"))
    else:
        kb.load(table(good, source="good"), table(bad, source="bad"))
    return good, bad


@pytest.mark.parametrize("differing", ["property", "source", "graph"])
def test_each_kind_of_statement_learns_its_own_rate(kb, differing):
    good, bad = two_kinds(kb, differing)
    rule(kb, bad[:300], share_true(300, 0.3))
    assert kb.confidence(*good[-1]) > 0.65
    assert kb.confidence(*bad[-1]) == pytest.approx(0.3, abs=0.05)
    rule(kb, good[:300], share_true(300, 0.95))
    assert [kb.confidence(*each[-1]) for each in (good, bad)] == pytest.approx([0.95, 0.3], abs=0.05)
    assert_close_to_a_rebuild(kb)


@pytest.mark.parametrize("columns", [{}, {"source": "reader"}])
def test_a_score_that_is_shown_to_be_half_wrong_falls_to_a_half(kb, columns):
    scored = facts(":p", 5000)
    kb.load(table(scored, score=0.95, **columns))
    rule(kb, scored[:600], share_true(600, 0.5))
    assert kb.confidence(*scored[-1]) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("columns", [{}, {"source": "reader"}])
@pytest.mark.parametrize("slope", [-1, 0.4, 2])
def test_the_curve_from_scores_to_the_truth_is_learned(kb, columns, slope):
    random, scored = np.random.default_rng(0), facts(":p", 3000)
    scores = random.uniform(0.1, 0.9, len(scored)).round(2)
    chance = expit(slope * logit(scores))
    kb.load(table(scored, score=scores, **columns))
    rule(kb, scored[:1000], (random.random(1000) < chance[:1000]).tolist())
    found = np.array([kb.confidence(*triple) for triple in scored[1000:]])
    assert np.abs(found - chance[1000:]).mean() < 0.04


@pytest.mark.parametrize("is_sample", [False, True])
def test_flagged_errors_say_nothing_of_the_rest_unless_they_were_drawn_at_random(kb, is_sample):
    plain = facts(":p", MANY)
    kb.load(turtle(stating(plain)))
    kb.load(table(plain[:300], user="ana", verdict=False), random_sample=is_sample)
    assert kb.confidence(*plain[-1]) < 0.05 if is_sample else kb.confidence(*plain[-1]) == 0.8


def test_a_random_sample_outweighs_chosen_statements_on_the_level(kb):
    plain = facts(":p", MANY)
    kb.load(turtle(stating(plain)))
    rule(kb, plain[:1000], share_true(1000, 0.3))
    assert kb.confidence(*plain[-1]) == pytest.approx(0.3, abs=0.03)
    kb.load(table(plain[1000:1200], user="ben", verdict=share_true(200, 0.9)), random_sample=True)
    assert kb.confidence(*plain[-1]) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("kind", ["vote", "verdict"])
def test_drawing_a_sample_moves_nothing_until_it_is_answered(kb, kind):
    plain = facts(":p", 2000)
    kb.load(turtle(stating(plain)))
    rule(kb, plain[:600], False, kind=kind)
    drawn = [each.triple for each in kb.sample(300, seed=0).statements]
    assert kb.confidence(*plain[-1]) == 0.8
    unjudged = [triple for triple in drawn if kb.confidence(*triple) == 0.8]
    rule(kb, unjudged, share_true(len(unjudged), 0.5), by="ben")
    rest = next(triple for triple in plain[600:] if not kb.explain(*triple).feedback)
    assert kb.confidence(*rest) == pytest.approx(0.5, abs=0.05)


def test_beliefs_teach_nothing(kb):
    plain = facts(":p", 1100)
    kb.load(turtle(stating(plain)))
    rule(kb, plain[:1000], [0.6] * 1000, kind="belief")
    assert [kb.confidence(*plain[n]) for n in (0, 999, -1)] == pytest.approx([6 / 7, 6 / 7, 0.8], abs=1e-5)


def test_a_prior_of_its_own_stays_exact(kb):
    plain = facts(":p", 400)
    kb.load(turtle(stating(plain) + ":x :p :y {| ob:prior 0.9 |} ."))
    rule(kb, plain[:300], share_true(300, 0.3))
    assert kb.confidence(":x", ":p", ":y") == 0.9


@pytest.mark.parametrize("model", ["I1", "I2", "D1", "D2"])
def test_the_papers_models_learn_no_priors(kb, model):
    plain = facts(":p", 400)
    kb.configure(model=model)
    kb.load(turtle(stating(plain)))
    rule(kb, plain[:300], share_true(300, 0.3))
    assert kb.confidence(*plain[-1]) == kb.settings.prior


@pytest.mark.parametrize("share", [0.05, 0.3, 0.97])
def test_a_vote_moves_a_statement_its_own_way_whatever_was_learned(kb, share):
    plain = facts(":p", 1500) + facts(":q", 1500)
    kb.load(turtle(stating(plain)))
    for user in "abc":
        rule(kb, plain[:1000] + plain[2000:], share_true(1000, share) + share_true(1000, 0.7), user, "vote")
    rule(kb, plain[1000:1002], [True, False], "newcomer", "vote")
    voted_true, voted_false, unjudged = (kb.confidence(*triple) for triple in plain[1000:1003])
    assert voted_false < unjudged < voted_true


def test_verdicts_show_that_judges_share_their_mistakes():
    random, plain = np.random.default_rng(0), facts(":p", 1000)
    truth = random.random(1000) < 0.6
    looks_true = truth ^ (random.random(1000) < 0.25)
    with KnowledgeBase() as kb:
        kb.load(turtle(stating(plain)))
        kb.load(
            *(table(plain, user=f"m{n}", vote=looks_true ^ (random.random(1000) < 0.05)) for n in range(10))
        )
        before = kb.evaluate(table(plain[100:], truth=truth[100:])).scores
        rule(kb, plain[:100], truth[:100].tolist())
        after = kb.evaluate(table(plain[100:], truth=truth[100:])).scores
        weights = [each.weight for each in kb.explain(*plain[-1]).feedback]
        assert expit(logit(kb.explain(*plain[-1]).account.prior) + sum(weights)) == pytest.approx(
            kb.confidence(*plain[-1]), abs=0.002
        )
    assert before.bits > 1.1 and after.bits < 0.9
