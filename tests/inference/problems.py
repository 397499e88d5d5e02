"""Small problems and simulated crowds, as the arrays that the engine takes."""

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.inference.engine import Engine
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.program import Claims, Features, GroundProgram, Origin, Said, Votes


def ids(*statements):
    return np.array(statements, np.int32)


def seeds(count):
    return np.random.default_rng(7).integers(0, 2**64, count, np.uint64)


def problem_of(statements, voters, votes=()):
    """Statements of one kind, and rows of (statement, voter, says true). Its arrays may be edited."""
    problem = GroundProgram(
        seed=seeds(statements),
        origin=np.full(statements, Origin.BASE_RATE, np.int8),
        given=np.zeros(statements),
        is_declaration=np.zeros(statements, bool),
        belief=np.zeros(statements),
        verdict=np.zeros(statements, np.int8),
        is_sampled=np.zeros(statements, bool),
        derivations=Derivations(),
        votes=Votes(),
        verdicts=Votes(),
        voter_seed=seeds(voters + 1),  # the last gives the verdicts and the scores
        coverage=np.zeros(voters + 1, np.int8),
        claims=Claims(
            table=Said(),
            has_sources=False,
            triples=np.zeros((statements, 3), np.int32),
            is_plain=np.ones(statements, bool),
            graph_prior=np.full(statements, np.nan),
            voter_terms=np.arange(voters + 1, dtype=np.int32),
            voter_prior=np.full(voters + 1, np.nan),
            identify=lambda terms: terms,
            links=ids(),
        ),
        features=lambda chosen: Features(*np.zeros((4, len(chosen)), np.int32)),
    )
    votes = np.array(votes, np.int32).reshape(-1, 3)
    cast(problem, votes[:, :2], 2 * votes[:, 2] - 1)
    return problem


def by_the_last(problem, table, statements):
    return table.intern(np.column_stack([statements, np.full(len(statements), len(problem.coverage) - 1)]))


def rule_on(problem, statements, verdicts):
    rows = by_the_last(problem, problem.verdicts, statements)
    problem.verdicts.value[rows] = problem.verdict[statements] = verdicts


def give_scores(problem, statements, scores):
    rows = by_the_last(problem, problem.claims.table, statements)
    problem.claims.table.score[rows] = problem.given[statements] = scores
    problem.origin[statements], problem.claims.is_plain[statements] = Origin.SCORE, False


def cast(problem, pairs, value):
    rows = problem.votes.intern(pairs)
    problem.votes.value[rows] = value


def solved(problem, **options):
    engine = Engine(ModelOptions(**options))
    engine.run(problem)
    return engine


def confidences(problem, **options):
    return solved(problem, **options).confidence[: len(problem.origin)]


def mean_reliabilities(engine, voters):
    beta = engine.reliabilities(np.array(voters, np.int32))
    return beta[..., 0] / beta.sum(axis=2)


def simulated_crowd(statements, voters, votes_each, rate=0.7, misleading=0.0, seed=0):
    """The truth, and votes on it. A share of the statements is `misleading`, and fools every voter alike."""
    random = np.random.default_rng(seed)
    truth = random.random(statements) < rate
    looks_true = truth ^ (random.random(statements) < misleading)
    reliability = random.uniform(0.65, 0.95, voters)
    statement = np.repeat(np.arange(statements), votes_each)
    voter = np.argsort(random.random((statements, voters)), axis=1)[:, :votes_each].ravel()
    says = looks_true[statement] == (random.random(len(voter)) < reliability[voter])
    return truth, np.column_stack([statement, voter, says])
