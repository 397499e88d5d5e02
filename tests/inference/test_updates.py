"""Updates against runs from scratch."""

import numpy as np
import pytest

from oxibelief.inference.program import Origin
from tests.core.support import saved_and_loaded
from tests.inference.problems import (
    cast,
    confidences,
    give_scores,
    ids,
    mean_reliabilities,
    problem_of,
    rule_on,
    simulated_crowd,
    solved,
)


def edit(problem, random):
    """Make one random change, and return the statement."""
    statement, kind = random.integers(len(problem.origin)), random.random()
    if kind < 0.7:
        cast(problem, [(statement, random.integers(len(problem.coverage)))], random.choice([1, -1]))
    elif kind < 0.8:
        problem.votes.value[problem.votes.rows[:, 0] == statement] = 0
    elif kind < 0.9:
        rule_on(problem, [statement], random.integers(-1, 2))
        problem.belief[statement] = random.normal()
    elif kind < 0.95:
        give_scores(problem, [statement], random.random())
    else:
        problem.origin[statement] = random.choice([Origin.ABSENT, Origin.BASE_RATE])
    return statement


@pytest.mark.parametrize("model", ["calibrated", "I1", "I2", "voting"])
@pytest.mark.parametrize("statements", [3000, 30_000])
def test_edits_stay_close_to_a_run_from_scratch_and_report_what_moved(model, statements):
    random = np.random.default_rng(0)
    problem = problem_of(statements, 60, simulated_crowd(2500, 50, 3, misleading=0.05)[1])
    engine = solved(problem, model=model)
    for step in range(120):
        before = engine.confidence[:statements].copy()
        moved = engine.update(problem, ids(edit(problem, random)))
        assert np.isin(np.flatnonzero(engine.confidence[:statements] != before), moved.statements).all()
        if step % 20 == 19:
            error = engine.confidence[:statements] - confidences(problem, model=model)
            assert np.abs(error[problem.origin != Origin.ABSENT]).max() < 0.007
            assert engine.convergence.converged
            engine = saved_and_loaded(engine)


def test_a_vote_in_a_large_store_moves_little_else():
    problem = problem_of(50_000, 40, simulated_crowd(30_000, 40, 3)[1])
    engine, sizes = solved(problem), []
    for statement in range(20):
        cast(problem, [(statement, statement)], -1)
        sizes.append(len(engine.update(problem, ids(statement)).statements))
    assert np.median(sizes) == 1


@pytest.mark.parametrize("model", ["calibrated", "I2"])
def test_a_voter_who_withdraws_everything_and_returns_starts_afresh(model):
    _, votes = simulated_crowd(3000, 30, 4)
    problem = problem_of(3000, 31, votes)
    engine, theirs = solved(problem, model=model), [(statement, 30) for statement in range(30)]
    for pairs, value in ((theirs, -1), (theirs, 0), (theirs[:3], 1)):
        cast(problem, pairs, value)
        assert 30 in engine.update(problem, ids(*range(30))).voters
        assert engine.vote_totals(ids(30)).tolist() == [
            [len(pairs) * (value == 1), len(pairs) * (value == -1)]
        ]
    expected = mean_reliabilities(solved(problem, model=model), [30])
    assert mean_reliabilities(engine, [30]) == pytest.approx(expected, abs=0.005)
