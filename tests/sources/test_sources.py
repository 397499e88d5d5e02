"""Source graphs, through the knowledge base. All data is made up."""

from itertools import pairwise, permutations
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit

from oxibelief import KnowledgeBase
from oxibelief.errors import LimitError
from oxibelief.inference.sources import silence
from oxibelief.store import model as store_model
from tests.core.support import confidences, rows, turtle, value

PLACES = """
    :in a owl:TransitiveProperty .
    :map ob:prior 1 .
    :map { :Ulm :in :Swabia . :Swabia :in :Germany . :Bonn :in :Germany . :Lyon :in :France }
"""


def sources(covers=None, **graphs):
    marks = "a ob:Source" + (f" ; ob:covers ob:{covers}" if covers else "")
    return "".join(f":{name} {marks} . :{name} {{ {claims} }}\n" for name, claims in graphs.items())


def collections(defines, also=""):
    """A graph for each row of flags, which says which documents cite :top."""
    links = (" ".join(f":d{n} :cites :top ." for n in np.flatnonzero(row)) for row in defines)
    return {f"s{k}": also + text for k, text in enumerate(links)}


def loaded(text):
    with KnowledgeBase() as kb:
        kb.load(turtle(text))
        return confidences(kb)


def implicit_votes(kb):
    """By statement and source ("*" for all the silent): the amount, negative for a false vote."""
    model, found = kb.model, {}
    for statement in np.flatnonzero(model.closure.facts.holds):
        for share in model.engine.breakdown(model.program(), statement).shares:
            name = (
                "*" if share.voter < 0 else model.terms.text(model.evidence.voters.rows[share.voter, 0])[-2]
            )
            found[model.show(statement), name] = round(share.amount * (1 if share.says_true else -1), 2)
    return found


def test_a_claim_backs_what_it_entails_and_disputes_the_most_general_rival(kb):
    kb.load(
        turtle(PLACES + sources(a=":x :in :Ulm", b=":x :in :Germany", c=":x :in :Lyon", d=":y :in :Bonn"))
    )
    assert implicit_votes(kb) == {
        (":x :in :Ulm", "a"): 1,
        (":x :in :Germany", "a"): 1,
        (":x :in :Lyon", "a"): -1,
        (":x :in :Germany", "b"): 1,
        (":x :in :Lyon", "b"): -1,
        (":x :in :Lyon", "c"): 1,
        (":x :in :Germany", "c"): -1,
        (":y :in :Bonn", "d"): 1,
    }
    found = confidences(kb)
    assert found[":x :in :Lyon"] < found[":x :in :Ulm"] < found[":x :in :Germany"]


def test_both_items_disputes_only_links_between_things_that_the_source_mentions(kb):
    kb.load(turtle(sources("BothItems", a=":p :cites :q", b=":q :cites :p", c=":p :cites :r")))
    false = {key for key, amount in implicit_votes(kb).items() if amount < 0}
    assert false == {(":q :cites :p", "a"), (":p :cites :q", "b")}


def test_everything_disputes_all_that_the_source_omits(kb):
    claims = sources("Everything", a=":x :in :Ulm", b=":x :in :Germany", c=":y :in :Lyon")
    kb.load(turtle(PLACES + claims + ':x rdfs:label "x" .'))
    assert {key: amount for key, amount in implicit_votes(kb).items() if amount < 0} == {
        (":x :in :Ulm", "b"): -1,
        (":x :in :Ulm", "c"): -1,
        (":x :in :Germany", "c"): -1,
        (":y :in :Lyon", "a"): -1,
        (":y :in :Lyon", "b"): -1,
    }
    assert {user.name: user.false_votes for user in kb.users()} == {":a": 1, ":b": 2, ":c": 2}


def test_silence_in_closed_form_equals_silence_spelt_out():
    random = np.random.default_rng(0)
    claimed = random.random((12, 30)) < np.where(random.random(30) < 0.5, 0.7, 0.15)
    # Every source mentions every item, so that the two kinds of coverage mean the same.
    mentions = " ".join(f":d{n} a :Document ." for n in range(30)) + " :top a :Document . "
    graphs = collections(claimed, also=mentions)
    closed, spelt_out = (loaded(sources(covers, **graphs)) for covers in ("Everything", "BothItems"))
    assert closed == pytest.approx(spelt_out, abs=0.005)


@pytest.mark.parametrize(("if_valid", "if_not"), [(0.19, 0.05), (0.08, 0.02)])
def test_a_communitys_rates_are_learned(kb, if_valid, if_not):
    random = np.random.default_rng(0)
    valid = random.random(200) < 0.5
    defines = random.random((250, 200)) < np.where(valid, if_valid, if_not)
    kb.load(turtle(sources("Everything", **collections(defines))))
    users = kb.users()
    assert np.mean([user.on_true.mean for user in users]) == pytest.approx(if_valid, rel=0.15)
    assert np.mean([1 - user.on_false.mean for user in users]) == pytest.approx(if_not, rel=0.15)
    right = [((kb.confidence(f":d{n}", ":cites", ":top") or 0) > 0.5) == valid[n] for n in range(200)]
    assert np.mean(right) > 0.96


def test_collections_that_barely_overlap_still_rank_by_their_claims(kb):
    random = np.random.default_rng(0)
    valid = random.random(2000) < 0.5
    defines = random.random((100, 2000)) < np.where(valid, 0.01, 0.001)
    kb.load(turtle(sources("Everything", **collections(defines))))
    claims = defines.sum(axis=0)
    found = [
        np.mean([kb.confidence(f":d{n}", ":cites", ":top") for n in np.flatnonzero(claims == c)])
        for c in (1, 2, 3)
    ]
    assert 0.5 < found[0] < found[1] < found[2]
    assert kb.model.engine.convergence.converged


def test_the_first_communitys_rates_give_the_papers_beliefs(kb):
    many = 1e6
    rates = {"alpha_u": 0.19, "beta_u": 0.81, "alpha_u_false": 0.95, "beta_u_false": 0.05}
    kb.configure(model="I2", prior=0.5, **{name: many * rate for name, rate in rates.items()})
    kb.load(turtle(":a :elaboratesOn :b , :c ."))
    kb.vote(":a", ":elaboratesOn", ":b", True, by="observer")
    kb.vote(":a", ":elaboratesOn", ":c", False, by="observer")
    assert [round(kb.confidence(":a", ":elaboratesOn", o), 2) for o in (":b", ":c")] == [0.79, 0.46]


def test_beliefs_combine_by_pearls_formula_in_any_order_and_can_be_undone(kb):
    triple, beliefs = (":a", ":elaboratesOn", ":b"), {"ana": 0.79, "ben": 0.46, "cleo": 0.3}
    kb.load(turtle(":a :elaboratesOn :b {| ob:prior 0.6 |} ."))
    for order in permutations(beliefs):
        chance = 0.6
        for name in order:
            kb.vote(*triple, 0.99, by=name, kind="belief")
            kb.vote(*triple, beliefs[name], by=name, kind="belief")
            chance *= beliefs[name] / (beliefs[name] * chance + (1 - beliefs[name]) * (1 - chance))
            assert kb.confidence(*triple) == pytest.approx(chance, abs=1e-5)
        for name in order:
            kb.vote(*triple, None, by=name, kind="belief")
        assert kb.confidence(*triple) == pytest.approx(0.6)


def test_partial_lists_of_children_do_not_refute_each_other_while_birthplaces_do():
    random, graphs = np.random.default_rng(0), dict.fromkeys("abcde", "")
    for person in range(30):
        for name in graphs:
            graphs[name] += " ".join(f":p{person} :child :c{n} ." for n in random.choice(4, 2, replace=False))
            graphs[name] += f" :p{person} :bornIn {':Wrong' if name == 'abcde'[person % 5] else ':Right'} . "
    found = loaded(sources(**graphs))
    assert min(c for triple, c in found.items() if ":child" in triple) > 0.75
    assert min(c for triple, c in found.items() if ":Right" in triple) > 0.9
    assert max(c for triple, c in found.items() if ":Wrong" in triple) < 0.3


def test_one_claim_is_one_piece_of_evidence_however_much_it_entails(kb):
    classes = [":Skiff", *(f":Class{n}" for n in range(7))]
    alone = loaded(sources(a=":wren a :Skiff"))[":wren rdf:type :Skiff"]
    kb.load(
        turtle(
            "".join(f"{a} rdfs:subClassOf {b} ." for a, b in pairwise(classes)) + sources(a=":wren a :Skiff")
        )
    )
    assert [kb.confidence(":wren", "rdf:type", name) for name in classes] == pytest.approx(
        [alone] * 8, abs=1e-4
    )
    kb.vote(":wren", "rdf:type", ":Skiff", False, by="ana", kind="verdict")
    assert [kb.confidence(":wren", "rdf:type", name) for name in classes] == [0] * 8


def test_spelling_out_what_a_claim_entails_adds_nothing():
    others = {"b": ":x :in :Germany", "c": ":x :in :Lyon"}
    terse, wordy = (
        loaded(PLACES + sources(a=a, **others)) for a in (":x :in :Ulm", ":x :in :Ulm , :Germany")
    )
    assert wordy == pytest.approx(terse, abs=1e-5)


def test_a_source_does_not_dispute_what_its_own_hierarchy_entails(kb):
    kb.load(turtle(sources(a=":wren a :Skiff . :Skiff rdfs:subClassOf :Boat", b=":wren a :Boat")))
    assert min(implicit_votes(kb).values()) > 0


def test_a_lone_claim_has_its_score_or_the_prior():
    claims = " ".join(f":s{n} :p :o ." for n in range(300)) + ":x :in :Ulm {| ob:score 0.3 |}"
    found = loaded(sources(a=claims) + ":x :q :y .")
    assert [found[each] for each in (":x :in :Ulm", ":s0 :p :o", ":x :q :y")] == [0.3, 0.8, 0.8]


def test_sources_votes_beliefs_and_verdicts_work_together(kb):
    graphs = {name: " ".join(f":s{n} :in :{name}Town ." for n in range(20)) for name in "ab"}
    kb.load(turtle(sources(**graphs)))
    assert kb.confidence(":s19", ":in", ":aTown") == pytest.approx(kb.confidence(":s19", ":in", ":bTown"))
    with kb.batch():
        for n in range(10):
            kb.vote(f":s{n}", ":in", ":aTown", True, by="judge", kind="verdict")
            kb.vote(f":s{n}", ":in", ":bTown", False, by="judge", kind="verdict")
        kb.vote(":s18", ":in", ":bTown", True, by="ana")
        kb.vote(":s17", ":in", ":bTown", 0.9, by="bot", kind="belief")
    assert value(kb, "ob:reliability(:a)") > value(kb, "ob:reliability(:b)") + 0.3
    believed, voted, plain = (kb.confidence(f":s{n}", ":in", ":bTown") for n in (17, 18, 19))
    assert plain < 0.4 < 0.7 < kb.confidence(":s19", ":in", ":aTown")
    assert voted > plain
    assert believed == pytest.approx(expit(logit(plain) + logit(0.9)), abs=1e-4)


def test_too_many_omissions_are_refused(kb, monkeypatch):
    monkeypatch.setattr(silence, "MOST_OMISSIONS", 50)
    with pytest.raises(LimitError, match="ob:Everything"):
        kb.load(turtle(sources("BothItems", **{f"s{n}": f":x :in :town{n}" for n in range(8)})))
    assert confidences(kb) == {}
    kb.load(turtle(sources("BothItems", **{f"s{n}": f":x :in :town{n}" for n in range(7)})))
    assert len(implicit_votes(kb)) == 7


def test_the_example_ranks_documents_by_the_communitys_confidence(kb):
    kb.load(Path(__file__).parents[2] / "ontologies" / "collections.trig")
    found = rows(
        kb,
        "SELECT ?c ?d { ?d :elaboratesOn :OnTides BIND(ob:confidence(?d, :elaboratesOn, :OnTides) AS ?c) }",
    )
    assert found[0][1] == ":SailorsKnots"
    assert {document for _, document in found[2:]} == {":TideTables", ":LunarPull"}


@pytest.mark.parametrize("covers", ["SameProperty", "BothItems", "Everything"])
def test_edits_to_sources_and_hierarchies_stay_close_to_a_rebuild(kb, covers, monkeypatch):
    monkeypatch.setattr(store_model, "SMALL_STORE", 0)
    random, towns = np.random.default_rng(0), [":Ulm", ":Swabia", ":Germany", ":Bonn", ":Lyon"]
    graphs = {
        name: " ".join(
            f":x{n} :in {towns[n % 5 if random.random() < 0.7 else random.integers(5)]} ." for n in range(40)
        )
        for name in "abcd"
    }
    kb.load(turtle(PLACES + sources(covers, **graphs) + " ".join(f":y{n} :p :z ." for n in range(2000))))
    for update in (
        "INSERT DATA { GRAPH :a { :new :in :Ulm . :x1 :in :Lyon } }",
        "INSERT DATA { << :x2 :in :Germany >> ob:vote false ; ob:by :ana }",
        "INSERT DATA { :unrelated :p :z }",
        "DELETE DATA { GRAPH :map { :Swabia :in :Germany } }",
        "INSERT DATA { :x3 :in :France }",
        "INSERT DATA { << :x4 :in :Lyon >> ob:verdict false ; ob:by :ana }",
        "DELETE DATA { :b a ob:Source }",
        "DROP GRAPH :c",
    ):
        kb.update(update)
        problem, rebuilt = kb.model.program(), type(kb.model.engine)(kb.settings.model_options)
        rebuilt.run(problem)
        holds = np.flatnonzero(kb.model.closure.facts.holds)
        assert kb.model.engine.confidence[holds] == pytest.approx(rebuilt.confidence[holds], abs=0.007)
    assert {user.name for user in kb.users()} == {":a", ":d", ":ana"}
