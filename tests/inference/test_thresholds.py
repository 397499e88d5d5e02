"""Each threshold from both sides. It may change how much work is done, and not the answer."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from oxibelief.inference import engine as engine_module
from oxibelief.inference import fixed_point
from oxibelief.inference.anderson import Anderson
from oxibelief.inference.voters import item_response
from oxibelief.inference.voters.drift import SHARED_DRIFT, VOTER_DRIFT, Drift
from oxibelief.inference.voters.factors.latent_trait import CELLS, POINTS
from oxibelief.inference.voters.factors.selection import discounted
from oxibelief.inference.voters.votes import CHECKED, UNANIMOUS
from tests.inference.problems import cast, confidences, ids, problem_of, rule_on, simulated_crowd, solved

JUDGED, VOTERS = 20_000, 200


def moved_by_update(engine, problem, statement):
    """The statements that were solved again, having checked the result against a run from scratch."""
    moved = engine.update(problem, ids(statement)).statements
    assert engine.convergence.converged
    assert np.abs(engine.confidence[: len(problem.origin)] - confidences(problem)).max() < 0.003
    return moved


def crowd_with_a_newcomer():
    """The last voter has judged the first three statements, and the others 300 each."""
    _, votes = simulated_crowd(JUDGED, VOTERS, 3)
    newcomers = [(statement, VOTERS, 1) for statement in range(3)]
    problem = problem_of(2 * JUDGED, VOTERS + 1, np.concatenate([votes, newcomers]))
    return solved(problem), problem


@pytest.mark.parametrize("factor", [0.99, 1.01])
def test_drift_is_noticed_just_past_its_limits(factor):
    drift, voters, votes = Drift(), ids(1, 2), ids(1, 99)
    drift.reset(voters, np.ones((2, 2)))
    drift.measure(voters, 1 + np.array([[factor * VOTER_DRIFT, 0], [0, 0]]), votes)
    assert (drift.voters.tolist(), drift.is_shared()) == ([1] * (factor > 1), False)
    drift.measure(voters, 1 - np.array([[0, factor * SHARED_DRIFT]] * 2), votes)
    assert (drift.voters.tolist(), drift.is_shared()) == ([], factor > 1)


def test_a_voters_other_statements_are_solved_again_only_if_the_voter_moves():
    engine, problem = crowd_with_a_newcomer()
    problem.belief[10] = 0.01
    assert moved_by_update(engine, problem, 10).tolist() == [10]
    cast(problem, [(10, VOTERS)], 1)
    moved = moved_by_update(engine, problem, 10)
    assert {0, 1, 2, 10} <= set(moved.tolist())
    assert len(moved) < JUDGED / 10


@pytest.mark.parametrize(
    ("module", "limit"), [(engine_module, "_MOST_WIDENINGS"), (item_response, "_MOST_MEAN_STEPS")]
)
def test_an_edit_that_takes_too_many_steps_solves_all_feedback_again(module, limit, monkeypatch):
    engine, problem = crowd_with_a_newcomer()
    monkeypatch.setattr(module, limit, 0)
    cast(problem, [(10, VOTERS)], 1)
    assert np.isin(np.arange(JUDGED), moved_by_update(engine, problem, 10)).all()


@pytest.mark.parametrize(("offset", "moved"), [(1e-4, 0), (1e-2, VOTERS + 1)])
def test_voters_are_refitted_only_once_the_populations_mean_is_out(offset, moved):
    model = crowd_with_a_newcomer()[0]._voters.model
    model.mean[1] += offset
    assert len(model.refit_population()) == moved


@pytest.mark.parametrize(("judged", "follow"), [(500, True), (19_000, False)])
def test_statements_without_feedback_follow_what_is_learned_once_it_has_moved(judged, follow):
    # One verdict in n moves the log-odds of a share of 0.8 by 6.25 / n.
    problem = problem_of(20_000, 0)
    rule_on(problem, np.arange(judged), np.where(np.arange(judged) % 5, 1, -1))
    engine = solved(problem)
    rule_on(problem, [1], -1)
    assert len(moved_by_update(engine, problem, 1)) == (20_000 if follow else 1)


def test_a_run_that_is_cut_short_says_so(monkeypatch):
    problem = problem_of(300, 10, simulated_crowd(300, 10, 3)[1])
    needed = solved(problem).convergence.iterations
    for allowed in (needed, needed - 1):
        monkeypatch.setattr(fixed_point, "_MOST_SWEEPS", allowed)
        converged, iterations, residual = solved(problem).convergence
        assert converged == (residual < fixed_point.TOLERANCE) == (allowed == needed)
        assert iterations == allowed


def test_sweeps_past_the_tolerance_would_not_show(monkeypatch):
    problem = problem_of(300, 10, simulated_crowd(300, 10, 3)[1])
    usual = confidences(problem)
    monkeypatch.setattr(fixed_point, "TOLERANCE", 1e-9)
    assert confidences(problem) == pytest.approx(usual, abs=0.001)


@pytest.mark.parametrize(("growth", "extrapolates"), [(-1.9, True), (-2.1, False), (0.9, True), (1.1, False)])
def test_anderson_takes_the_plain_step_if_residuals_leap_or_the_fixed_point_repels(growth, extrapolates):
    anderson, start = Anderson(), np.ones(1)
    guess = anderson.next_guess(start, growth * start)
    expected = 0 if extrapolates else growth**2
    assert anderson.next_guess(guess, growth * guess) == pytest.approx([expected], abs=1e-4)


@pytest.mark.parametrize(("checked", "share"), [(0, 0.0025), (5, 0.3025), (10, 1), (40, 1)])
def test_unanimous_false_votes_count_in_full_once_an_eighth_of_the_votes_are_checked(checked, share):
    counts = np.zeros((1, 3, 2, CELLS))
    counts[0, UNANIMOUS, 0, POINTS], counts[0, CHECKED, 1, POINTS] = 80 - checked, checked
    assert discounted(counts)[0, 0, POINTS] == pytest.approx(share * (80 - checked))


@pytest.mark.parametrize("voters", [4, 8, 16, 400])
def test_the_weight_of_split_votes_is_right_whether_or_not_the_quadrature_resolves_them(voters):
    says, people, trait = np.arange(voters) % 4 > 0, item_response.PEOPLE, np.linspace(-8, 8, 4001)
    problem = problem_of(1, voters, [(0, voter, says[voter]) for voter in range(voters)])
    model = item_response.ItemResponseModel(people, 0.0)
    block = model.gather(problem.votes, ids(0), np.zeros(1, bool), problem.voter_seed)
    curve = expit(people.discrimination * trait)
    likelihood = (curve**3 * (1 - curve)) ** (voters / 4)
    if_false, if_true = (norm.pdf(trait, mean, people.trait_deviation) @ likelihood for mean in (-1, 1))
    found = expit(model.fit(block, is_whole=True).to_truth(0.0)[0])
    assert found == pytest.approx(if_true / (if_true + if_false), abs=0.03)
