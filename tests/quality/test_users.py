import csv
import io
import json

import numpy as np
import pytest
from scipy import stats

from benchmarks import simulation
from oxibelief import KnowledgeBase
from oxibelief.curation import plots
from oxibelief.curation.users import Habit
from tests.core.support import rows, turtle

ODD_ONES = {
    "user0": (0.97, 0.03, Habit.SAYS_TRUE),
    "user1": (0.03, 0.97, Habit.SAYS_FALSE),
    "user2": (0.1, 0.1, Habit.SAYS_OPPOSITE),
    "user3": (0.5, 0.5, None),
}


def load_crowd(kb, odd_ones, share_true=0.7):
    """Twelve simulated users judge 200 statements. All but the odd ones are right nine times in ten."""
    random = np.random.default_rng(0)
    truth = simulation.unrelated_statements(random.random(200) < share_true)
    users = simulation.crowd(random, 12).assign(on_true=0.9, on_false=0.9)
    for name, (on_true, on_false, _) in odd_ones.items():
        users.loc[users.user == name, ["on_true", "on_false"]] = on_true, on_false
    votes = simulation.even_votes(random, truth, users, 12)
    kb.load(simulation.n_triples(truth.to_numpy()), votes)
    return votes


def habits(kb):
    return {report.name: report.habit for report in kb.users() if report.habit}


@pytest.mark.parametrize("model", ["calibrated", "I2", "D2"])
def test_biased_and_contrary_users_are_marked_and_nobody_else(kb, model):
    kb.configure(model=model)
    load_crowd(kb, ODD_ONES)
    assert habits(kb) == {name: habit for name, (_, _, habit) in ODD_ONES.items() if habit}


@pytest.mark.parametrize("share_true", [0.04, 0.96])
def test_agreeing_with_a_lopsided_truth_is_no_habit(kb, share_true):
    load_crowd(kb, {}, share_true)
    assert habits(kb) == {}


def test_a_few_votes_make_no_habit(kb):
    votes = load_crowd(kb, {})
    kb.load(votes[:5].assign(user="newcomer", vote=False))
    assert habits(kb) == {}


def test_reports_count_the_votes_and_agree_with_sparql(kb):
    votes = load_crowd(kb, ODD_ONES)
    for report in kb.users():
        own = votes.vote[votes.user == report.name]
        assert (report.kind, report.true_votes, report.false_votes) == ("person", own.sum(), (~own).sum())
        calls = " ".join(
            f"(STR(ob:reliability({report.user}{side})) AS ?r{n})"
            for n, side in enumerate(["", ", true", ", false"])
        )
        (published,) = rows(kb, f"SELECT {calls} {{}}")
        means = report.reliability.mean, report.on_true.mean, report.on_false.mean
        assert means == pytest.approx([float(text.strip('"')) for text in published], abs=1e-5)


def test_with_known_truths_the_interval_is_that_of_the_exact_posterior(kb):
    kb.configure(model="I1")
    kb.load(turtle("".join(f":s{n} :p :x {{| ob:verdict true ; ob:by :cy |}} ." for n in range(20))))
    kb.vote_many((f":s{n}", ":p", ":x", n < 15, "ana") for n in range(20))
    posterior = stats.beta(kb.settings.alpha_u + 15, kb.settings.beta_u + 5)
    (ana,) = kb.users()
    assert ana.reliability == pytest.approx((posterior.mean(), *posterior.interval(0.9)), abs=1e-3)


def test_sources_are_listed_and_those_without_a_vote_are_not(kb):
    kb.load(turtle(":atlas a ob:Source . :atlas { :a :p :x . :b :p :x }"))
    kb.vote_many([(":a", ":p", ":x", True, "ana"), (":a", ":p", ":x", True, "bo")])
    kb.vote(":a", ":p", ":x", None, by="bo")
    assert [(report.name, report.kind, report.votes) for report in kb.users()] == [
        (":atlas", "source", 2),
        ("ana", "person", 1),
    ]


def test_the_plot_has_a_dot_at_each_user_and_names_the_marked(kb):
    load_crowd(kb, ODD_ONES)
    reports = kb.users()
    (axes,) = plots.users_figure(reports).axes
    dots = sorted(tuple(dot) for group in axes.collections for dot in group.get_offsets())
    assert dots == sorted((report.on_true.mean, report.on_false.mean) for report in reports)
    assert {text.get_text() for text in axes.texts} == set(habits(kb))


def test_names_stay_text_in_every_output(cli, tmp_path):
    name = "=$\\oops{$\x1b[2J"
    with KnowledgeBase(tmp_path / "kb") as kb:
        votes = load_crowd(kb, {})
        kb.load(votes[votes.user == "user0"].assign(user=name, vote=True))
    shown = cli("users", tmp_path / "kb", "--plot", tmp_path / "users.svg").stdout
    (line,) = (line for line in shown.splitlines() if line.endswith("nearly always true"))
    assert line.split()[:4] == ["=$\\oops{$\\x1b[2J", "person", "200", "0"]
    assert "\x1b" not in (tmp_path / "users.svg").read_text()
    as_csv = csv.DictReader(io.StringIO(cli("users", tmp_path / "kb", "--format", "csv").stdout))
    assert f"'{name}" in {row["name"] for row in as_csv}
    as_json = json.loads(cli("users", tmp_path / "kb", "--format", "json").stdout)
    assert {row["name"]: row["habit"] for row in as_json}[name] == "nearly always true"


def test_a_store_without_votes_has_no_users(cli, tmp_path):
    KnowledgeBase(tmp_path / "kb").close()
    result = cli("users", tmp_path / "kb", "--format", "json", "--plot", tmp_path / "users.png")
    assert (result.exit_code, json.loads(result.stdout)) == (0, [])
    assert "Nobody has voted yet" in result.stderr
