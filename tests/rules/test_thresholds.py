"""On both sides of every limit the method may differ, and the answer may not."""

from random import Random

import numpy as np
import pytest

from oxibelief.inference.rules import (
    bdd,
    circuit,
    compilation,
    metropolis,
    planner,
    queries,
    sampling,
    worlds,
)
from oxibelief.inference.rules.lineage import HUB
from tests.rules.programs import Program, Solved, ring, star

EXACT, SAMPLED = 1e-6, 0.02


@pytest.mark.parametrize(("size", "method"), [(HUB, "exact"), (HUB + 1, "messages"), (600, "messages")])
def test_conclusions_of_a_hub_go_together(size, method):
    program, (hub,), conclusions, (of_hub, each, both) = star(size)
    pair = program.atom(conclusions[:2])
    solved = Solved(program)
    assert solved.confidence[[hub, conclusions[5], pair]] == pytest.approx([of_hub, each, both], abs=EXACT)
    assert solved.all_hold(*conclusions[3:5]) == pytest.approx(both, abs=EXACT)
    assert solved.any_holds(*conclusions[3:5]) == pytest.approx(2 * each - both, abs=EXACT)
    assert solved.method(pair) == method


@pytest.mark.parametrize(("steps", "method"), [(1024, "messages"), (16, "sampling")])
def test_so_they_do_when_their_diagram_is_too_large(steps, method, monkeypatch):
    monkeypatch.setattr(planner, "GENEROUS", planner.GENEROUS._replace(query_steps=steps))
    program, _, conclusions, (_, each, both) = star(100)
    five = program.atom(conclusions[:5])
    solved = Solved(program)
    assert solved.confidence[five] == pytest.approx(each * (both / each) ** 4, abs=0.005)
    assert solved.method(five) == method


@pytest.mark.parametrize("steps", [1 << 16, 4])
def test_and_so_do_those_of_hubs_that_are_only_linked(steps, monkeypatch):
    monkeypatch.setattr(planner, "GENEROUS", planner.GENEROUS._replace(query_steps=steps))
    program = Program()
    hubs = [program.atom(own=0.5) for _ in range(3)]
    ends = [program.atom([hub], weight=(-1) ** n * 0.1) for n in range(HUB + 2) for hub in hubs]
    program.atom(hubs[:2], weight=2)
    program.atom(hubs[1:], weight=-3)
    pair = program.atom([ends[0], ends[2]])
    (holds, mass), solved = program.enumerated(), Solved(program)
    assert solved.confidence == pytest.approx(holds @ mass, abs=0.005)
    assert abs(solved.confidence[pair] - solved.confidence[ends[0]] * solved.confidence[ends[2]]) > 0.01


@pytest.mark.parametrize(("most", "method", "within"), [(100, "exact", EXACT), (99, "sampling", SAMPLED)])
def test_two_hubs_that_share_their_conclusions(most, method, within, monkeypatch):
    monkeypatch.setattr(planner, "MOST_ROUND_HUBS", most)
    program, hubs, conclusions, (of_hub, each, both) = star(100, hubs=2, weight=-0.02)
    solved = Solved(program)
    assert solved.confidence[[*hubs, conclusions[0]]] == pytest.approx([of_hub, of_hub, each], abs=within)
    assert solved.all_hold(*conclusions[:2]) == pytest.approx(both, abs=within)
    assert (solved.method(hubs[0]), solved.converged) == (method, True)


@pytest.mark.parametrize("hubs", [compilation._MOST_LIFTED, compilation._MOST_LIFTED + 1])
def test_many_hubs(hubs):
    program, shared, conclusions, (of_hub, each, _) = star(60, hubs=hubs, weight=-0.02)
    assert Solved(program).confidence[[shared[0], conclusions[0]]] == pytest.approx(
        [of_hub, each], abs=SAMPLED
    )


@pytest.mark.parametrize(("most", "method", "within"), [(5, "exact", EXACT), (4, "sampling", 0.01)])
def test_a_loop(most, method, within):
    program, expected = ring(5, Random(0))
    solved = Solved(program, max_knot_statements=most)
    assert solved.confidence[:5] == pytest.approx(expected(), abs=within)
    found, error = solved.breakdown(0)[-2:]
    assert found == method
    assert error is None if method == "exact" else 0.0005 < error < 0.005


@pytest.mark.parametrize("size", [planner.SMALL_PROGRAM // 2, planner.SMALL_PROGRAM // 2 + 1])
def test_a_small_and_a_large_program(size):
    program, expected = ring(size, Random(1))
    error = np.abs(Solved(program).confidence[:size] - expected())
    assert error.mean() < 0.004
    assert error.max() < 0.03


def test_very_many_sampled_variables_keep_fewer_worlds(monkeypatch):
    monkeypatch.setattr(worlds, "MOST_KEPT", 1)
    program, expected = ring(200, Random(2))
    solved = Solved(program, max_knot_statements=0)
    assert solved.confidence[:200] == pytest.approx(expected(), abs=0.05)
    assert solved.breakdown(0).standard_error > 0.005


@pytest.mark.parametrize("size", [planner.SMALL_COMPONENT // 2, planner.SMALL_COMPONENT // 2 + 1])
def test_an_edit_in_a_sampled_component_stays_near_itself_once_that_is_large(size, monkeypatch):
    monkeypatch.setattr(planner, "GENEROUS", planner.THRIFTY)
    sampled, part = [], sampling._Part
    monkeypatch.setattr(sampling, "_Part", lambda *given: sampled.append(len(given[1])) or part(*given))
    program, expected = ring(size, Random(3))
    solved = Solved(program, max_knot_statements=0)
    for atom, weight in (7, 4), (8, -3), (size + 20, 3), (7, -2):
        program.weight[atom], sampled[:] = weight, []
        assert len(solved.update([atom])) < 100
        assert solved.confidence[:size] == pytest.approx(expected(), abs=0.03)
        assert sum(sampled) < 100 if 2 * size > planner.SMALL_COMPONENT else sampled == [size]


@pytest.mark.parametrize(
    ("chances", "column", "value"), [([0.5] * 16, "weight", -20), ([0.9999] + [0.05] * 15, "own", 0)]
)
@pytest.mark.parametrize("weight", [2, -2])
def test_a_factors_other_proofs_are_sampled_again_only_once_they_matter(
    weight, chances, column, value, monkeypatch
):
    for module in planner, sampling:
        monkeypatch.setattr(module, "SMALL_COMPONENT", 0)
    # Its proofs do not compile, so no message tells of the change.
    monkeypatch.setattr(planner, "THRIFTY", planner.THRIFTY._replace(steps_per_premise=0))
    program, chances = Program(), np.array(chances)
    facts = [program.atom(own=chance) for chance in chances]
    for _ in range(2):
        program.atom(*([fact] for fact in facts), weight=weight / 2)
    solved, freed, part = Solved(program, max_knot_statements=0), [], sampling._Part
    monkeypatch.setattr(sampling, "_Part", lambda *given: freed.append(given[2]) or part(*given))
    for fact in facts[:-1]:
        getattr(program, column)[fact], chances[fact] = value, 0
        solved.update([fact])
        none = np.prod(1 - chances)
        expected = chances / (1 - none + none * np.exp(-weight))
        assert solved.confidence[facts] == pytest.approx(expected, abs=SAMPLED)
    assert facts[-1] not in freed[0]


def test_drift_that_goes_on_has_the_whole_component_sampled_again(monkeypatch):
    monkeypatch.setattr(sampling, "SMALL_COMPONENT", 0)
    monkeypatch.setattr(sampling, "LOCAL_ROUNDS", 0)
    program, expected = ring(40, Random(4))
    solved = Solved(program, max_knot_statements=0)
    program.weight[3] = 5
    solved.update([3])
    assert solved.confidence[3] == Solved(program, max_knot_statements=0).confidence[3]
    assert solved.confidence[:40] == pytest.approx(expected(), abs=SAMPLED)


def one_of_two_is_wrong(prior):
    """The messages blame one hub alone, and the chains move the blame only through the world with neither."""
    program = Program()
    hubs = [program.atom(own=prior) for _ in range(2)]
    for _ in range(HUB + 8):
        program.atom([*hubs, program.atom(own=0.9)], weight=-2)
    return program, hubs


def test_slow_variables_are_swept_until_they_mix(monkeypatch):
    monkeypatch.setattr(planner, "MOST_ROUND_HUBS", 0)
    program, hubs = one_of_two_is_wrong(0.98)
    solved = Solved(program, max_knot_statements=0)
    assert solved.confidence[hubs] == pytest.approx([0.98 / 1.98] * 2, abs=0.05)
    assert solved.converged


def test_and_reported_if_they_never_do(monkeypatch):
    monkeypatch.setattr(planner, "MOST_ROUND_HUBS", 0)
    monkeypatch.setattr(sampling, "MOST_WORK", 0)
    assert not Solved(one_of_two_is_wrong(0.98)[0], max_knot_statements=0).converged


def in_the_balance(hubs, for_it, against):
    """Hubs with strong evidence both ways, so that no chain moves between their all holding and not.

    Returns the program, and the posterior of a hub.
    """
    program, total, prior = Program(), 0, 0.7 ** (1 / hubs)
    shared = [program.atom(own=prior) for _ in range(hubs)]
    for _ in range(100):
        evidence = against if total > 0 else for_it
        own, weight, bound = (
            evidence.get("own", 0),
            np.exp(evidence["weight"]),
            1 - evidence.get("exception", 0),
        )
        holds = own + (1 - own) * bound * 0.5
        total += np.log((holds * weight + 1 - holds) / (own * weight + 1 - own))
        program.atom([*shared, program.atom(own=0.5)], **evidence)
    together = 1 / (1 + 3 / 7 * np.exp(-total))
    return program, together + (1 - together) * (prior - 0.7) / 0.3


@pytest.mark.parametrize("most", [0, 4096])
def test_hubs_in_the_balance_are_exact_under_any_setting(most):
    program, expected = in_the_balance(2, {"weight": 1.5}, {"weight": -3})
    assert Solved(program, max_knot_statements=most).confidence[0] == pytest.approx(expected, abs=EXACT)


def test_and_are_reported_where_they_are_too_many_to_compile(monkeypatch):
    monkeypatch.setattr(planner, "MOST_ROUND_HUBS", 0)
    monkeypatch.setattr(sampling, "MOST_WORK", 3_000_000)
    assert not Solved(in_the_balance(2, {"weight": 1.5}, {"weight": -3})[0]).converged


def test_but_chains_do_move_them_if_the_conclusions_have_excuses(monkeypatch):
    monkeypatch.setattr(planner, "MOST_ROUND_HUBS", 0)
    program, expected = in_the_balance(2, {"weight": 20, "own": 0.5}, {"weight": -20, "exception": 0.5})
    assert Solved(program).confidence[0] == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("readings", [metropolis.MOST_READINGS, 1])
def test_variables_flipped_singly_and_in_blocks(readings, monkeypatch):
    monkeypatch.setattr(metropolis, "MOST_READINGS", readings)
    program, expected = ring(6, Random(5))
    assert Solved(program, max_knot_statements=0).confidence[:6] == pytest.approx(expected(), abs=SAMPLED)


@pytest.mark.parametrize("proofs", [circuit._NARROW, circuit._NARROW + 1, 300])
def test_a_sampled_conclusion_with_many_proofs(proofs):
    program = Program()
    facts = [program.atom(own=1 - 0.5 ** (1 / proofs)) for _ in range(proofs)]
    twins = [program.atom(*([fact] for fact in facts), weight=weight) for weight in (2, -1)]
    solved = Solved(program, max_knot_statements=0)
    assert solved.confidence[twins] == pytest.approx([np.e / (1 + np.e)] * 2, abs=0.01)


@pytest.mark.parametrize("proofs", [queries._WIDE, queries._WIDE + 1])
def test_many_proofs_that_share_a_premise_do_not_make_a_certainty(proofs):
    program = Program()
    shared = program.atom(own=0.9)
    conclusion = program.atom(*([shared] for _ in range(proofs)))
    certain = program.atom(*([program.atom(own=0.9)] for _ in range(proofs)))
    assert Solved(program).confidence[[conclusion, certain]] == pytest.approx([0.9, 1], abs=1e-12)


@pytest.mark.parametrize(("pairs", "method"), [(8, "exact"), (bdd.WIDEST.bit_length() + 1, "sampling")])
def test_proofs_too_wide_to_compile(pairs, method):
    program = Program()
    left, right = ([program.atom(own=0.25) for _ in range(pairs)] for _ in range(2))
    never = program.atom([*left, program.atom()])  # read first, it parts each pair in the order of variables
    some = program.atom(*zip(left, right, strict=True))
    either = program.atom([never], [some, program.atom([never], own=1)], weight=1)
    both = program.atom([either, program.atom([never], own=0.5)], weight=-1e-9)
    solved, odds = Solved(program), ((1 - 0.25**2) ** -pairs - 1) * np.e
    assert solved.confidence[[either, both]] == pytest.approx(
        np.array([1, 0.5]) * odds / (1 + odds), abs=0.01
    )
    assert solved.method(either) == method


@pytest.mark.parametrize("size", [bdd.WIDEST // 4, 2 * bdd.WIDEST])
def test_a_long_and_narrow_diagram_is_not_too_wide(size):
    program, prior = Program(), 1 / size
    rivals = [program.atom(own=prior) for _ in range(size)]
    some = program.atom(*([rival] for rival in rivals), weight=2)
    solved, none = Solved(program), (1 - prior) ** size
    assert solved.confidence[some] == pytest.approx(1 - none / (none + (1 - none) * np.e**2), abs=EXACT)
    assert solved.method(some) == "exact"
