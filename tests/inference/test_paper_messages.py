"""The paper's feedback messages against quadrature, and whole posteriors against enumeration."""

from itertools import product

import numpy as np
import pytest
from scipy.special import betaln, expit, logit, roots_jacobi

from oxibelief.inference.program import Origin
from oxibelief.inference.voters.independent import IndependentVoters
from tests.inference.problems import confidences, mean_reliabilities, problem_of, simulated_crowd, solved


def beta_quadrature(alpha, beta):
    points, weights = roots_jacobi(20, beta - 1, alpha - 1)
    return (points + 1) / 2, weights / weights.sum()


def moments(alpha, beta):
    return alpha / (alpha + beta), alpha * (alpha + 1) / ((alpha + beta) * (alpha + beta + 1))


def one_vote(priors, says, chance):
    """The message to the truth, and the beliefs about the reliabilities, after a single vote."""
    problem, model = problem_of(1, 1, [(0, 0, says)]), IndependentVoters(*priors)
    block = model.gather(problem.votes, np.zeros(1, np.int32), np.zeros(1, bool), problem.voter_seed)
    fit = model.fit(block, is_whole=True)
    fit.to_voters(np.array([logit(chance)]))
    fit.commit()
    return fit.to_truth(0.0)[0], model.belief[0]


@pytest.mark.parametrize("says", [0, 1])
@pytest.mark.parametrize("chance", [0, 0.03, 0.5, 0.8, 1])
@pytest.mark.parametrize("parameters", [1, 2])
def test_feedback_messages_match_quadrature(parameters, chance, says):
    priors = np.random.default_rng(int(100 * chance) + says).uniform(0.5, 9, (parameters, 2))
    (on_false, false_weights), (on_true, true_weights) = (
        beta_quadrature(*priors[0]),
        beta_quadrature(*priors[-1]),
    )
    weights = true_weights
    if parameters == 2:
        on_false, weights = on_false[:, None], np.outer(false_weights, true_weights)
    if_true, if_false = (on_true, 1 - on_false) if says else (1 - on_true, on_false)
    tilted = weights * (chance * if_true + (1 - chance) * if_false)

    to_truth, beliefs = one_vote(priors, says, chance)

    assert to_truth == pytest.approx(np.log((weights * if_true).sum() / (weights * if_false).sum()))
    for belief, reliability in ((beliefs[0], on_false), (beliefs[-1], on_true)):
        expected = [(tilted * reliability**power).sum() / tilted.sum() for power in (1, 2)]
        assert moments(*belief) == pytest.approx(expected)


def enumerated(votes, statements, parameters, prior):
    """Sum over all truths, with the Beta(4, 2) reliabilities integrated out exactly."""
    worlds = np.array(list(product([0, 1], repeat=statements)))
    log_weight = np.log(np.where(worlds, prior, 1 - prior)).sum(axis=1)
    for voter in set(votes[:, 1]):
        statement, _, says = votes[votes[:, 1] == voter].T
        truth = worlds[:, statement]
        for applies in [truth == 0, truth == 1] if parameters == 2 else [truth >= 0]:
            log_weight += betaln(
                4 + (applies & (truth == says)).sum(1), 2 + (applies & (truth != says)).sum(1)
            )
    weight = np.exp(log_weight - log_weight.max())
    return weight @ worlds / weight.sum()


@pytest.mark.parametrize("model", ["I1", "I2", "D1", "D2"])
@pytest.mark.parametrize("seed", range(4))
def test_posteriors_are_close_to_enumeration(model, seed):
    _, votes = simulated_crowd(12, 8, 3, seed=seed)
    error = confidences(problem_of(12, 8, votes), model=model, prior=0.7) - enumerated(
        votes, 12, int(model[1]), 0.7
    )
    assert np.abs(error).mean() < 0.015
    assert np.abs(error).max() < 0.05


def test_verdicts_make_reliabilities_conjugate():
    problem = problem_of(5, 1, [(0, 0, 1), (1, 0, 1), (2, 0, 0), (3, 0, 0), (4, 0, 1)])
    problem.verdict[:] = [1, 1, 1, -1, 1]
    engine = solved(problem, model="I2", alpha_u=3, beta_u=1, alpha_u_false=7, beta_u_false=5)
    assert engine.reliabilities(np.zeros(1, np.int32))[0, 1:] == pytest.approx(np.array([[6, 2], [8, 5]]))


def test_thousands_of_votes_on_one_statement_do_not_overflow():
    votes = [(0, voter, voter < 2500) for voter in range(5001)]
    assert confidences(problem_of(1, 5001, votes), model="I1") == pytest.approx(expit(logit(0.8) - np.log(2)))


def test_the_two_parameter_model_finds_who_always_says_true():
    _, votes = simulated_crowd(300, 8, 5)
    votes[votes[:, 1] == 0, 2] = 1
    _, on_true, on_false = mean_reliabilities(solved(problem_of(300, 8, votes), model="I2"), [0])[0]
    assert on_true > 0.95
    assert on_false < 0.15


def test_only_the_deduced_models_use_derivations_and_take_declarations_as_given():
    problem = problem_of(3, 0)
    problem.origin[1:] = Origin.SCHEMA, Origin.DERIVED
    problem.is_declaration[1] = True
    problem.derivations.add(np.array([2]), np.array([[0, 1]]))
    assert confidences(problem, model="I2", prior=0.6) == pytest.approx([0.6, 0.6, 0.6])
    assert confidences(problem, model="D2", prior=0.6) == pytest.approx([0.6, 1, 0.6 + 0.4 * 0.6], abs=1e-4)


def test_voting_is_the_smoothed_share_of_true_votes():
    problem = problem_of(3, 3, [(0, 0, 1), (0, 1, 1), (0, 2, 0), (1, 0, 0)])
    assert confidences(problem, model="voting") == pytest.approx([3 / 5, 1 / 3, 1 / 2])
