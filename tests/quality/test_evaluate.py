import csv
import io
import json
import subprocess
import sys
from math import log2

import numpy as np
import pytest

from oxibelief import KnowledgeBase
from oxibelief.curation.evaluation import Forecast
from oxibelief.errors import InputError
from tests.core.support import contents, turtle

HEADER = "subject,predicate,object,truth\n"

# Priors give confidences that are known without running a model.
FACTS = """
:a :p :x {| ob:prior 0.9 |} .
:b :p :x {| ob:prior 0.6 |} .
:c :p :x {| ob:prior 0.25 |} .
:d :p 3 {| ob:prior 0.25 |} .
"""
ANSWERS = HEADER + ':a,:p,:x,true\n:b,:p,:x,false\n:c,:p,:x,false\n:d,:p,"""03""^^xsd:int",true\n'
BITS = -log2(0.9 * 0.4 * 0.75 * 0.25) / 4


def table(rows):
    return io.StringIO(HEADER + rows)


@pytest.fixture
def store(tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.load(turtle(FACTS))
    return tmp_path / "kb"


@pytest.fixture
def truth(tmp_path):
    (tmp_path / "truth.csv").write_text(ANSWERS)
    return tmp_path / "truth.csv"


def test_scores_match_a_calculation_by_hand(kb):
    kb.load(turtle(FACTS))
    brier = (0.1**2 + 0.6**2 + 0.25**2 + 0.75**2) / 4
    assert kb.evaluate(io.StringIO(ANSWERS)).scores == pytest.approx((0.5, BITS, brier, 2.5 / 4))


def test_the_answers_are_not_evidence(kb):
    kb.load(turtle(FACTS))
    before = contents(kb.store), kb.generation
    kb.evaluate(table(":a,:p,:x,false\n:new,:p,:x,true\n"))
    assert (contents(kb.store), kb.generation) == before


def test_the_baseline_is_smoothed_voting_and_voted_statements_are_also_scored_apart(kb):
    kb.load(turtle(":a :p :x . :b :p :x ."))
    kb.vote_many((":a", ":p", ":x", value, f"user{n}") for n, value in enumerate([True, True, True, False]))
    evaluation = kb.evaluate(table(":a,:p,:x,true\n:b,:p,:x,true\n"))
    assert evaluation.voting.confidence == pytest.approx([4 / 6, 0.5])
    assert list(evaluation.forecast.confidence) == [kb.confidence(s, ":p", ":x") for s in (":a", ":b")]
    assert [result[:3] for result in evaluation.results()] == [
        ("all", "calibrated", 2),
        ("all", "voting", 2),
        ("with votes", "calibrated", 1),
        ("with votes", "voting", 1),
    ]


def test_a_claim_counts_as_a_vote(kb):
    kb.load(turtle(":b :p :x . :atlas a ob:Source . :atlas { :a :p :x }"))
    evaluation = kb.evaluate(table(":a,:p,:x,true\n:b,:p,:x,true\n"))
    assert list(evaluation.has_votes) == [True, False]
    assert evaluation.voting.confidence == pytest.approx([2 / 3, 0.5])


def test_only_statements_of_the_closure_are_scored(kb):
    kb.load(turtle(":Skiff rdfs:subClassOf :Boat . :wren a :Skiff . :gone a :Boat ."))
    kb.update("DELETE DATA { :gone a :Boat }")
    kb.vote(":voted", "a", ":Boat", True, by="ana")
    things = ":wren", ":wren", ":gone", ":voted", ":unheard", ":Skiff"
    evaluation = kb.evaluate(table("".join(f"{thing},a,:Boat,true\n" for thing in things)))
    assert (len(evaluation.forecast), evaluation.outside) == (1, 4)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (":a,:p,:x,true\n:a,:p,:x,false\n", "both true and false"),
        (":a,:p,:x,\n", "no known answers"),
        ("", "no known answers"),
        (":z,:p,:x,true\n", "None of the known answers.*example.org/z"),
        (":a,:p,:x,perhaps\n", "perhaps"),
    ],
)
def test_unusable_answers_are_refused(kb, rows, message):
    kb.load(turtle(FACTS))
    with pytest.raises(InputError, match=message):
        kb.evaluate(table(rows))


def test_an_empty_knowledge_base_is_refused(kb):
    with pytest.raises(InputError, match="None of the known answers"):
        kb.evaluate(io.StringIO(ANSWERS))


@pytest.mark.parametrize("seed", range(5))
def test_curves_agree_with_counting(seed):
    random = np.random.default_rng(seed)
    confidence = random.integers(21, size=200) / 20  # many ties, and values on every edge of a band
    truth = random.random(200) < confidence
    forecast = Forecast(confidence, truth)

    thresholds = [2, *sorted(set(confidence), reverse=True)]
    kept = [[np.mean(confidence[kind] >= level) for level in thresholds] for kind in (~truth, truth)]
    false, true = forecast.roc()
    np.testing.assert_allclose([false, true], kept)
    assert np.trapezoid(true, false) == pytest.approx(forecast.scores.auc)

    assert sum(band.statements for band in forecast.calibration()) == 200
    for low, high, *summary in forecast.calibration():
        inside = (confidence >= low) & ((confidence < high) | (high == 1))
        assert summary == pytest.approx([inside.sum(), confidence[inside].mean(), truth[inside].mean()])


def test_every_format_gives_the_same_scores(cli, store, truth):
    shown = [line.split() for line in cli("evaluate", store, truth).stdout.splitlines()]
    assert ["all", "calibrated", "4", "0.500", f"{BITS:.3f}", "0.249", "0.625"] in shown
    assert ["0.2-0.3", "2", "0.250", "0.500"] in shown
    as_csv = next(csv.DictReader(io.StringIO(cli("evaluate", store, truth, "--format", "csv").stdout)))
    as_json = json.loads(cli("evaluate", store, "-", "--format", "json", stdin=ANSWERS).stdout)
    assert float(as_csv["bits"]) == as_json["scores"][0]["bits"] == pytest.approx(BITS)


def test_the_advice_on_a_missing_column_works(cli, store, truth):
    expected = cli("evaluate", store, truth).stdout
    truth.write_text(ANSWERS.replace("truth", "gold"))
    assert "--column truth=HEADER" in cli("evaluate", store, truth).stderr
    assert cli("evaluate", store, truth, "--column", "truth=gold").stdout == expected


def test_remarks_go_to_standard_error_and_an_undefined_auc_is_null(cli, store, truth):
    with KnowledgeBase(store) as kb:
        kb.vote(":a", ":p", ":x", True, by="cy", kind="verdict")
    truth.write_text(HEADER + ":a,:p,:x,true\n:y,:p,:x,true\n:z,:p,:x,true\n")
    result = cli("evaluate", store, truth, "--format", "json", "--plot", truth.with_suffix(".png"))
    document = json.loads(result.stdout)
    assert (document["outside"], document["with_verdict"], document["scores"][0]["auc"]) == (2, 1, None)
    assert "neither asserted nor derived: 2" in result.stderr
    assert "verdict, which flatters it: 1" in result.stderr


@pytest.mark.parametrize(
    ("name", "start"), [(None, b"\x89PNG"), ("plot.SVG", b"<?xml"), ("plot.pdf", b"%PDF")]
)
def test_plot_is_written_in_the_format_of_its_name(cli, store, truth, monkeypatch, name, start):
    monkeypatch.chdir(truth.parent)
    assert cli("evaluate", store, truth, "--plot", *filter(None, [name])).exit_code == 0
    assert truth.with_name(name or "evaluation.png").read_bytes().startswith(start)


@pytest.mark.parametrize(("name", "message"), [("truth.csv", "must end in"), ("no/plot.png", "cannot be")])
def test_a_bad_name_for_the_plot_is_refused(cli, store, truth, name, message):
    result = cli("evaluate", store, truth, "--plot", truth.parent / name)
    assert (result.exit_code, result.stdout, truth.read_text()) == (1, "", ANSWERS)
    assert message in result.stderr


def test_without_matplotlib_only_plotting_fails(store, truth):
    program = "import sys; sys.modules['matplotlib'] = None; from oxibelief.cli import main; main()"
    plain, plotting = (
        subprocess.run(
            [sys.executable, "-c", program, "evaluate", store, truth, *options],
            capture_output=True,
            text=True,
            cwd=truth.parent,
        )
        for options in ([], ["--plot"])
    )
    assert (plain.returncode, plotting.returncode) == (0, 1)
    assert plotting.stderr == "Error: Plots need matplotlib. Install it with: pip install 'oxibelief[plot]'\n"
