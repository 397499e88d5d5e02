"""The guarantees, by simulation on arrays and against exact formulas."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, gammainccinv
from scipy.stats import binom, hypergeom, poisson

from benchmarks.audit import Simulation, simple_width
from oxibelief.auditing import design
from oxibelief.auditing.interval import checks_to_halve, share_true
from oxibelief.auditing.precision import curve_of, need, risk, top_part

DRAWS = 60
MISSES = 7  # of 60 draws. Intervals of 95% miss more often one time in a hundred


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def graph(rng, size=3000):
    """Confidences that rank well, and truths that follow them."""
    confidence = expit(rng.normal(0, 5, size))
    return confidence, rng.random(size) < confidence


def checked(confidence, truth, rng, size=200):
    simulation = Simulation(confidence, truth, rng)
    simulation.judge(simulation.draw(size))
    return simulation


def flat(size, checks, errors, rng):
    simulation = Simulation(np.full(size, 0.8), np.ones(size, bool), rng)
    drawn = simulation.draw(checks)
    simulation.truth[drawn[:errors]] = False
    simulation.judge(drawn)
    return simulation.survey()


def test_each_statement_is_drawn_as_often_as_its_recorded_probability(rng):
    confidence = np.sort(graph(rng, 60)[0])[::-1]
    probability = design.probabilities(confidence, np.zeros(60), np.ones(60, bool), 15)
    draws = [design.draw(probability, rng) for _ in range(3000)]
    assert {len(set(drawn)) for drawn in draws} == {15}
    assert np.bincount(np.concatenate(draws)) / 3000 == pytest.approx(probability, abs=0.03)


@pytest.mark.parametrize("errors", [0, 3, 7, 14])
def test_one_stratum_of_a_large_graph_is_close_to_the_exact_mid_p_interval(errors, rng):
    def low(hits):
        tail = lambda share: binom.sf(hits, 14, share) + binom.pmf(hits, 14, share) / 2 - 0.025  # noqa: E731
        return brentq(tail, 0, 1) if hits else 0

    exact = 1 - errors / 14, low(14 - errors), 1 - low(errors)
    assert share_true(flat(20_000, 14, errors, rng)) == pytest.approx(exact, abs=0.015)


def test_the_top_part_gets_no_more_checks_than_the_interval_can_spare(rng):
    confidence = np.where(np.arange(4000) < 1000, 0.91, 0.4)
    truth = rng.random(4000) < confidence
    shares = np.array([share_true(checked(confidence, truth, rng).survey()) for _ in range(10)])
    assert (shares[:, 2] - shares[:, 1]).mean() < 1.02 * simple_width(truth.mean(), 200)


@pytest.mark.parametrize("errors", [0, 1, 4])
def test_the_promise_for_a_simple_sample_is_the_hypergeometric_bound(errors, rng):
    false = np.arange(errors, 400)
    most = false[hypergeom.cdf(errors, 1000, false, 150) > risk(np.array(errors))].max()
    [promised] = curve_of(flat(1000, 150, errors, rng)).promised
    assert promised == pytest.approx(1 - (most - errors) / (1000 - errors), abs=1.5e-3)


def test_all_the_bounds_together_fail_at_most_one_time_in_ten():
    """Errors arrive as a Poisson process, at the very rate that the precision allows."""
    passes_at = gammainccinv(np.arange(1, 2001), risk(np.arange(2000.0)))
    still_open, failed = np.eye(1, 2001)[0], 0.0
    for errors, step in enumerate(np.diff(passes_at, prepend=0)):
        still_open = np.convolve(still_open, poisson.pmf(np.arange(30), step))[:2001]
        failed += still_open[errors]
        still_open[errors] = 0
    assert 0.095 < failed <= 0.1


def test_a_graph_that_just_misses_the_precision_is_rarely_exported(rng):
    confidence, truth = rng.random(20_000), np.arange(20_000) % 100 >= 6
    exports = [checked(confidence, truth, rng).export(0.95) for _ in range(DRAWS)]
    assert sum(chosen is not None and truth[chosen].mean() < 0.95 for chosen in exports) <= DRAWS / 10


def test_good_confidences_narrow_the_interval_and_more_checks_halve_it(rng):
    simulation = checked(*graph(rng), rng)
    _, low, high = share_true(simulation.survey())
    assert high - low < 2 * 1.96 * np.sqrt(0.25 / 500)
    simulation.judge(simulation.draw(checks_to_halve(200, 3000)))
    _, new_low, new_high = share_true(simulation.survey())
    assert new_high - new_low == pytest.approx((high - low) / 2, rel=0.25)


@pytest.mark.parametrize("learns", [False, True])
def test_the_estimated_precision_and_recall_are_unbiased_even_if_confidences_fall_later(learns, rng):
    confidence, truth = graph(rng)
    errors = []
    for _ in range(20):
        simulation = checked(confidence, truth, rng)
        if learns:
            simulation.confidence = np.where(truth | (rng.random(3000) < 0.3), confidence, 0)
        curve = curve_of(survey := simulation.survey())
        for at in np.searchsorted(-curve.threshold, [-0.95, -0.5, -0.05]):
            part = truth[survey.place[top_part(survey, curve.threshold[at])]]
            errors.append((curve.precision[at] - part.mean(), curve.recall[at] - part.sum() / truth.sum()))
    assert np.abs(np.reshape(errors, (20, -1)).mean(axis=0)).max() < 0.015


def test_the_checks_that_a_refusal_asks_for_are_enough(rng):
    confidence = np.where(np.arange(8000) < 400, 0.999, 0.01) - rng.random(8000) / 1000
    simulation = checked(confidence, confidence > 0.5, rng)
    assert simulation.export(0.95) is None
    more = need(curve_of(simulation.survey()), 0.95)
    simulation.judge(simulation.draw(more.checks, simulation.confidence >= more.threshold))
    assert more.checks < 150
    assert simulation.export(0.95).sum() > 350


def leaves_half_of_the_false_blank(simulation, rng):
    drawn = simulation.draw(200)
    simulation.judge(drawn[simulation.truth[drawn] | (rng.random(200) < 0.5)])


def stops_halfway(simulation, rng):
    simulation.judge(simulation.draw(200)[:100])


def deletes_what_was_found_false(simulation, rng):
    simulation.judge(drawn := simulation.draw(200))
    simulation.is_present[drawn] = simulation.truth[drawn]


def deletes_a_bad_source_too(simulation, rng):
    deletes_what_was_found_false(simulation, rng)
    simulation.is_present &= simulation.truth | (np.arange(len(simulation.truth)) % 2 == 0)


def loads_false_statements_and_draws_again(simulation, rng):
    simulation.is_present &= simulation.truth | (np.arange(len(simulation.truth)) % 2 == 0)
    simulation.judge(simulation.draw(130))
    simulation.is_present[:] = True
    simulation.judge(simulation.draw(70))


def draws_again_from_a_good_source(simulation, rng):
    simulation.judge(simulation.draw(100))
    simulation.judge(simulation.draw(200, simulation.truth & (np.arange(len(simulation.truth)) % 2 == 0)))


def confirms_statements_by_choice(simulation, rng):
    true = np.flatnonzero(simulation.truth)
    simulation.judge(true[:300])
    simulation.judge(simulation.draw(200))
    simulation.judge(true[300:900])


@pytest.mark.parametrize(
    "habit",
    [
        leaves_half_of_the_false_blank,
        stops_halfway,
        deletes_what_was_found_false,
        deletes_a_bad_source_too,
        loads_false_statements_and_draws_again,
        draws_again_from_a_good_source,
        confirms_statements_by_choice,
    ],
)
def test_the_guarantees_hold_with_overconfidence_for_a_user_who(habit, rng):
    confidence, truth = graph(rng, 1200)
    truth &= rng.random(1200) < 0.85
    misses = failures = widths = 0
    for _ in range(DRAWS):
        simulation = Simulation(confidence, truth, rng)
        habit(simulation, rng)
        _, low, high = share_true(simulation.survey())
        misses += not low <= truth[simulation.is_present].mean() <= high
        failures += (chosen := simulation.export(0.87)) is not None and truth[chosen].mean() < 0.87
        widths += high - low
    assert widths / DRAWS < 0.42
    assert misses <= MISSES
    assert failures <= DRAWS / 10
