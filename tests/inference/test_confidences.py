"""What the default model makes of votes. All crowds here are simulated."""

import numpy as np
import pytest
from scipy.special import expit, logit

from oxibelief.curation.scores import score
from oxibelief.inference.options import MODELS
from oxibelief.inference.program import Origin
from tests.inference.problems import (
    cast,
    confidences,
    give_scores,
    mean_reliabilities,
    problem_of,
    rule_on,
    simulated_crowd,
    solved,
)


@pytest.mark.parametrize("rate", [0, 0.1, 0.5, 0.9, 1])
def test_unanimous_votes_are_never_inverted(rate):
    random = np.random.default_rng(0)
    truth = random.random(40) < rate
    votes = [(s, voter, truth[s]) for s in range(40) for voter in random.choice(12, 4, replace=False)]
    assert score(confidences(problem_of(40, 12, votes)), truth).accuracy == 1


@pytest.mark.parametrize("people", [1, 3])
def test_people_who_only_flag_errors_are_believed_and_leave_the_rest_alone(people):
    found = confidences(
        problem_of(100_000, people, [(s, voter, 0) for s in range(20) for voter in range(people)])
    )
    assert found[:20].max() < 0.5
    assert found[20:] == pytest.approx(0.8, abs=0.001)


def test_voters_are_not_blamed_for_being_shown_suspect_statements():
    truth, votes = simulated_crowd(1000, 20, 5, rate=0.3)
    problem, sample = problem_of(100_000, 20, votes), np.arange(1000, 1200)
    rule_on(problem, sample, np.where(sample % 5, 1, -1))
    problem.is_sampled[sample] = True
    engine, alone = solved(problem), solved(problem_of(1000, 20, votes))
    assert engine.confidence[2000] == pytest.approx(0.8, abs=0.03)
    assert mean_reliabilities(engine, range(20)) == pytest.approx(
        mean_reliabilities(alone, range(20)), abs=0.04
    )
    assert score(engine.confidence[:1000], truth).accuracy > 0.8


def test_a_little_feedback_moves_a_little():
    problem = problem_of(5, 0)
    rule_on(problem, [0, 1], [-1, 1])
    found = confidences(problem)
    assert found[:2].tolist() == [0, 1] and found[2:] == pytest.approx(0.8, abs=0.03)
    assert 0.85 < confidences(problem_of(1, 1, [(0, 0, 1)]))[0] < 0.99


def test_people_can_overturn_a_score_but_not_a_prior():
    problem = problem_of(4, 10, [(voter // 5, voter, 0) for voter in range(10)])
    give_scores(problem, [0, 2, 3], [1, 0, 0.4])
    problem.origin[1], problem.given[1] = Origin.PRIOR, 1
    engine = solved(problem)
    assert engine.confidence[0] < 0.5
    assert engine.confidence[1:4] == pytest.approx([1, 0.05, 0.4])
    assert engine.contradictions(problem).tolist() == [1]


def test_a_fully_judged_set_learns_its_base_rate():
    truth, votes = simulated_crowd(3000, 20, 5, rate=0.2)
    assert solved(problem_of(3000, 20, votes)).base_rate == pytest.approx(truth.mean(), abs=0.05)


def test_shared_mistakes_do_not_make_it_overconfident():
    truth, votes = simulated_crowd(2000, 30, 12, rate=0.6, misleading=0.08)
    ours, papers = (
        score(confidences(problem_of(2000, 30, votes), model=m), truth) for m in ("calibrated", "I2")
    )
    assert ours.accuracy > papers.accuracy - 0.005
    assert ours.bits < 0.6 * papers.bits


def test_hundreds_of_weak_votes_on_each_statement_add_up():
    random = np.random.default_rng(0)
    truth = random.random(60) < 0.7
    says = truth[:, None] == (random.random((60, 300)) < 0.65)
    votes = np.column_stack([*np.indices(says.shape).reshape(2, -1), says.ravel()])
    assert score(confidences(problem_of(60, 300, votes)), truth).bits < 0.15


def test_careless_voters_are_found_out_and_do_no_harm():
    truth, votes = simulated_crowd(600, 12, 4, rate=0.6)
    habits = [np.ones(600), np.zeros(600), np.random.default_rng(1).integers(0, 2, 600), ~truth]
    careless = [np.column_stack([range(600), np.full(600, 12 + n), says]) for n, says in enumerate(habits)]
    engine = solved(problem_of(600, 16, np.concatenate([votes, *careless])))
    rates = mean_reliabilities(engine, range(12, 16))[:, 1:]
    assert rates == pytest.approx(np.array([[1, 0], [0, 1], [0.5, 0.5], [0, 0]]), abs=0.2)
    assert (
        score(engine.confidence[:600], truth).bits
        < score(confidences(problem_of(600, 12, votes)), truth).bits
    )


def test_reliabilities_are_the_shares_of_right_votes_on_known_statements():
    truth, votes = simulated_crowd(400, 5, 3)
    problem = problem_of(400, 5, votes)
    problem.verdict[:] = 2 * truth - 1
    statement, _, says = votes[votes[:, 1] == 0].T
    right, is_true = says == truth[statement], truth[statement]
    expected = [right.mean(), right[is_true].mean(), right[~is_true].mean()]
    assert mean_reliabilities(solved(problem), [0])[0] == pytest.approx(expected, abs=0.02)


def test_votes_on_triples_outside_the_closure_inform_reliabilities():
    _, votes = simulated_crowd(200, 6, 5)
    votes[votes[:, 1] == 0, 2] = 1
    problem = problem_of(200, 6, votes)
    problem.origin[:] = Origin.ABSENT
    assert mean_reliabilities(solved(problem), [0])[0, 2] < 0.2


@pytest.mark.parametrize("model", MODELS)
def test_ids_and_order_change_nothing(model):
    _, votes = simulated_crowd(200, 15, 4)
    random, problem = np.random.default_rng(0), problem_of(200, 15, votes)
    statement, voter, rows = random.permutation(200), random.permutation(15), random.permutation(votes)
    shuffled = problem_of(200, 15, np.column_stack([statement[rows[:, 0]], voter[rows[:, 1]], rows[:, 2]]))
    shuffled.seed[statement], shuffled.voter_seed[voter] = problem.seed, problem.voter_seed[:15]
    assert np.array_equal(confidences(shuffled, model=model)[statement], confidences(problem, model=model))


@pytest.mark.parametrize("model", MODELS)
def test_withdrawn_votes_leave_no_trace(model):
    _, votes = simulated_crowd(100, 8, 3)
    gone = (votes[:, 1] == 0) | (votes[:, 0] < 10)
    problem = problem_of(100, 8, votes)
    cast(problem, votes[gone, :2], 0)
    expected = confidences(problem_of(100, 8, votes[~gone]), model=model)
    assert confidences(problem, model=model) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("model", MODELS)
def test_clashing_certainties_are_reported_and_give_no_nan(model):
    problem = problem_of(4, 2, [(statement, voter, voter) for statement in range(4) for voter in range(2)])
    problem.origin[:2], problem.given[:2] = Origin.PRIOR, [0, 1]
    problem.verdict[:], problem.belief[2] = [1, -1, 1, 1], -np.inf
    engine = solved(problem, model=model)
    assert np.isfinite(engine.confidence[:4]).all()
    assert np.isfinite(engine.reliabilities(np.arange(2, dtype=np.int32))).all()
    assert engine.contradictions(problem).tolist() == [0, 1, 2]


@pytest.mark.parametrize("model", MODELS)
def test_a_breakdown_accounts_for_the_confidence(model):
    _, votes = simulated_crowd(60, 8, 4)
    problem = problem_of(60, 8, votes)
    problem.belief[:5] = 0.7
    engine = solved(problem, model=model)
    for statement in range(10):
        parts = engine.breakdown(problem, statement)
        log_odds = logit(parts.forward) + sum(share.weight for share in parts.shares) + parts.belief
        assert expit(log_odds + parts.from_consequences) == pytest.approx(
            engine.confidence[statement], abs=1e-3
        )
        assert {(s.voter, s.says_true) for s in parts.shares} == {
            (v, y) for s, v, y in votes if s == statement
        }
        assert all((share.weight > 0) == share.says_true for share in parts.shares)


def test_one_more_vote_says_less_where_many_have_agreed():
    problem = problem_of(2, 20, [(0, voter, 1) for voter in range(20)])
    (agreed_true, agreed_false), (if_true, if_false) = solved(problem).next_vote(
        problem, np.arange(2, dtype=np.int32)
    )
    assert 0 < agreed_true - agreed_false < (if_true - if_false) / 3


def test_scores():
    found = score(np.array([1, 0.5, 0.5, 0.2]), np.array([False, True, False, False]))
    assert found == pytest.approx((0.5, (np.log2(1e6) + 2 - np.log2(0.8)) / 4, (1 + 0.5 + 0.04) / 4, 0.5))
