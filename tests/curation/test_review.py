import csv
import io
import itertools
import json

import numpy as np
import pytest

from oxibelief import InputError, KnowledgeBase
from oxibelief.store import model
from tests.core.support import turtle, value


def offered(kb, limit=50, **options):
    return [str(item.statement) for item in kb.review(limit, **options)]


def test_a_doubtful_axiom_with_many_consequences_comes_before_a_lone_fact(kb):
    boats = "".join(f":boat{n} a :Skiff {{| ob:prior 1 |}} .\n" for n in range(1000))
    kb.load(
        turtle(f":Skiff rdfs:subClassOf :Boat {{| ob:prior 0.9 |}} . {boats} :a :b :c {{| ob:prior 0.5 |}} .")
    )
    axiom, fact = kb.review()  # the thousand consequences ask the axiom's question again
    assert (str(axiom.statement), axiom.reach) == (":Skiff rdfs:subClassOf :Boat", 1001)
    assert (str(fact.statement), fact.reach) == (":a :b :c", 1)


def test_the_value_of_a_lone_fact_is_the_entropy_that_a_vote_is_expected_to_remove(kb):
    def entropy(p):
        return -p * np.log2(p) - (1 - p) * np.log2(1 - p)

    kb.load(turtle(":a :b :c {| ob:prior 0.7 |} ."))
    (item,) = kb.review()
    assert value(kb, "ob:reviewValue(:a, :b, :c)") == item.value
    after = []
    for vote in (True, False):
        kb.vote(":a", ":b", ":c", vote, by="ana")
        after.append(kb.confidence(":a", ":b", ":c"))
    says_true = (0.7 - after[1]) / (after[0] - after[1])
    expected = entropy(0.7) - says_true * entropy(after[0]) - (1 - says_true) * entropy(after[1])
    assert item.value == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("seed", range(5))
def test_the_reach_of_each_link_of_a_tree_is_its_sum_of_squared_correlations(kb, seed):
    random = np.random.default_rng(seed)
    parents, chances = [random.integers(n + 1) for n in range(8)], random.uniform(0.3, 0.95, 8).round(2)
    links = "".join(f":p{n + 1} :in :p{parents[n]} {{| ob:prior {chances[n]} |}} .\n" for n in range(8))
    kb.load(turtle(f":in a owl:TransitiveProperty . {links}"))

    paths = [[n] for n in range(8)]
    for path in paths:
        paths += [[*path, parents[path[-1]] - 1]] if parents[path[-1]] else []
    worlds = np.array(list(itertools.product([False, True], repeat=8)))
    holds = np.array([worlds[:, path].all(axis=1) for path in paths])
    covariance = np.cov(holds, aweights=np.where(worlds, chances, 1 - chances).prod(axis=1))
    exact = (covariance**2 / np.outer(*2 * [covariance.diagonal()])).sum(axis=1)

    for n in range(8):
        kb.load(turtle(f":lone :as :p{n} {{| ob:prior {chances[n]} |}} ."))
        ratio = value(
            kb, f"ob:reviewValue(:p{n + 1}, :in, :p{parents[n]}) / ob:reviewValue(:lone, :as, :p{n})"
        )
        openness = -chances[n] * np.log2(chances[n]) - (1 - chances[n]) * np.log2(1 - chances[n])
        assert ratio == pytest.approx(1 + (exact[n] - 1) * openness, rel=0.02)


@pytest.mark.parametrize(
    "hierarchy",
    [
        ":A rdfs:subClassOf :B . :B rdfs:subClassOf :C . :C rdfs:subClassOf :D .",
        ":A rdfs:subClassOf :B, :C . :B rdfs:subClassOf :D . :C rdfs:subClassOf :D .",
        ":A rdfs:subClassOf :B . :B rdfs:subClassOf :A, :C ."
        ":C rdfs:subClassOf :B, :D . :D rdfs:subClassOf :A .",
    ],
    ids=["chain", "diamond", "cycles"],
)
def test_statements_that_stand_or_fall_together_count_once_each_and_are_asked_once(kb, hierarchy):
    kb.load(turtle(f"{hierarchy} :x a :A {{| ob:prior 0.5 |}} . :y a :A {{| ob:prior 0.7 |}} ."))
    items = [item for item in kb.review() if item.statement.confidence < 1]
    assert [(str(item.statement), item.reach) for item in items] == [(":x a :A", 4), (":y a :A", 4)]


def test_what_is_known_is_never_offered_and_undoubted_axioms_come_last(kb):
    kb.load(
        turtle("""
        :A rdfs:subClassOf :B . :x a :A {| ob:prior 0.99 |} . :a :b :sure {| ob:prior 1 |} .
        :a :b :ruled {| ob:verdict true |} . << :a :b :absent >> ob:vote true .
        """)
    )
    assert offered(kb) == [":x a :A", ":A rdfs:subClassOf :B"]
    assert value(kb, "ob:reviewValue(:a, :b, :ruled)") == 0
    assert value(kb, "ob:reviewValue(:a, :b, :absent)") is None


def test_a_user_is_not_asked_twice_unless_they_withdraw(kb):
    kb.load(turtle(":a :b :c, :d ."))
    kb.vote(":a", ":b", ":c", False, by="ana")
    assert offered(kb, by="ana") == [":a :b :d"]
    assert sorted(offered(kb, by="bo")) == [":a :b :c", ":a :b :d"]
    kb.vote(":a", ":b", ":c", None, by="ana")
    assert len(offered(kb, by="ana")) == 2


@pytest.mark.parametrize("small_problem", [0, model.SMALL_STORE])
def test_values_follow_every_kind_of_change(kb, monkeypatch, small_problem):
    monkeypatch.setattr(model, "SMALL_STORE", small_problem)
    kb.load(turtle(":x a :A . " + "".join(f":other :is {n} . " for n in range(100))))
    seen = [value(kb, "ob:reviewValue(:x, rdf:type, :A)")]
    for change in (
        lambda: kb.update("INSERT DATA { :A rdfs:subClassOf :B }"),
        lambda: kb.vote(":x", "a", ":A", True, by="ana"),
        lambda: kb.update("DELETE DATA { :A rdfs:subClassOf :B }"),
        lambda: kb.configure(prior=0.6),
    ):
        change()
        seen.append(value(kb, "ob:reviewValue(:x, rdf:type, :A)"))
    assert len(set(seen)) == 5


def test_the_order_of_loading_does_not_show():
    lines = [":A rdfs:subClassOf :B .", *(f":x{n} a :A ; :is {n} ." for n in range(20))]
    batches = []
    for order in (lines, lines[::-1]):
        with KnowledgeBase() as kb:
            for line in order:
                kb.load(turtle(line))
            batches.append(offered(kb, 30))
    assert batches[0] == batches[1]


def test_a_model_without_rules_gives_no_credit_for_consequences(kb):
    kb.configure(model="I1")
    kb.load(turtle(":A rdfs:subClassOf :B . :x a :A ."))
    assert {item.reach for item in kb.review()} == {1}


def test_an_empty_store_has_nothing_to_review_and_a_limit_must_be_positive(kb):
    assert kb.review() == []
    with pytest.raises(InputError, match="at least 1"):
        kb.review(0)


def test_a_sheet_runs_no_formula_and_loads_once_filled_in(cli, tmp_path):
    store, facts, sheet = tmp_path / "kb", tmp_path / "facts.ttl", tmp_path / "sheet.csv"
    risky = r"""
        :a rdfs:label "=1+1" ; :is "@SUM(A1)", -5, "two\nlines, \"quoted\""@en, [] .
        :Å rdfs:label "\t+cmd|x" .
    """
    facts.write_bytes(turtle(risky).read())
    cli("load", store, facts)
    written = cli("review", store, "--format", "csv", "--by", "-ana").stdout
    assert written.startswith('\ufeff"subject","predicate"')  # for Excel, and for Gnumeric
    header, *rows = csv.reader(io.StringIO(written[1:]))
    assert header[:5] == ["subject", "predicate", "object", "user", "vote"]
    assert len(rows) == 6
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))]

    with sheet.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, rows[0], *([*row[:4], "false", *row[5:]] for row in rows[1:])])
    assert cli("load", store, sheet).exit_code == 0
    (left,) = json.loads(cli("review", store, "--format", "json", "--by", "-ana").stdout)
    assert left["statement"]["object"]["text"] == rows[0][2]
    assert cli("review", store).stdout.count("0 for, 1 against") == 5
