from itertools import product

import numpy as np
import pytest

from oxibelief import InputError, KnowledgeBase
from oxibelief.curation.sharing import worth_after
from oxibelief.store.disk import holds
from tests.core.support import turtle

FLEET = " ".join(f":boat{number} :in :Ness ." for number in range(12))
WREN = ":boat0", ":in", ":Ness"


def names(items):
    return {str(item.statement) for item in items}


def test_unsure_takes_the_place_of_a_vote_counts_for_nothing_and_is_not_asked_again(kb):
    kb.load(turtle(FLEET))
    before = kb.confidence(*WREN)
    kb.vote(*WREN, False, by="ana")
    kb.vote(*WREN, "unsure", by="ana")
    kb.vote(*WREN, "unsure", by="cy", kind="verdict")
    assert kb.confidence(*WREN) == pytest.approx(before, abs=1e-4)
    assert kb.status().votes == kb.status().verdicts == len(kb.users()) == 0
    assert [(each.value, each.is_unsure) for each in kb.explain(*WREN).feedback] == [(None, True)] * 2
    assert len(kb.review(by="ana")) == 11
    assert [str(item.statement) for item in kb.review(by="bo") if item.unsure == 2] == [" ".join(WREN)]
    kb.vote(*WREN, None, by="ana")
    assert len(kb.review(by="ana")) == 12


def test_others_see_a_comment_until_it_is_replaced_or_withdrawn(kb):
    kb.load(turtle(FLEET + '<< :boat0 :in :Ness >> ob:comment "Undated" ; ob:by "ana" .'))
    before = kb.confidence(*WREN)
    kb.comment(*WREN, 'Sold, says "the\nregister"', by="ana")
    kb.vote(*WREN, "unsure", by="bo", comment=":boat1")
    said = ['ana: Sold, says "the\nregister"', "bo: :boat1"]
    assert list(map(str, kb.explain(*WREN).comments)) == said
    assert [list(map(str, item.comments)) for item in kb.review(by="ana") if item.comments] == [said]
    kb.comment(*WREN, None, by="ana")
    assert list(map(str, kb.explain(*WREN).comments)) == said[1:] and kb.confidence(*WREN) == before
    with pytest.raises(InputError, match="some text"):
        kb.vote(*WREN, True, by="cy", comment=" ")
    assert kb.status().votes == 0


def test_reviewers_get_different_statements_while_there_are_enough(kb):
    kb.load(turtle(FLEET))
    first = names(kb.review(5))
    ana, bo, cy = (kb.review(5, by=name) for name in ("ana", "bo", "cy"))
    assert names(ana) == first == names(kb.review(5)) and not names(ana) & names(bo)
    assert [item.held_by for item in cy] == [0, 0, 1, 1, 1] and cy[2].value < cy[1].value
    assert len(names([*ana, *bo, *cy])) == 12


def test_a_second_opinion_is_asked_where_it_is_worth_more(kb):
    kb.load(turtle(FLEET + ":Ness a :A . :A rdfs:subClassOf :B, :C, :D, :E ."))
    ana, bo = kb.review(3, by="ana"), kb.review(3, by="bo")
    assert names(ana) & names(bo) == {":Ness a :A"}


def test_a_hold_ends_with_its_answer_its_time_or_the_next_batch(kb, monkeypatch):
    def held():
        return sum(item.held_by for item in kb.review(by="bo", hold_hours=0))

    kb.load(turtle(FLEET))
    kb.review(4, by="ana", hold_hours=48)
    skipped = [item.statement.triple for item in kb.review(5, holder="tab")]
    assert held() == 9
    batch = kb.review(2, holder="tab", by="cy", without=skipped)
    assert held() == 6 and not {item.statement.triple for item in batch} & set(skipped)
    kb.vote(*batch[0].statement.triple, "unsure", by="cy")
    assert held() == 5
    now = holds.time()
    monkeypatch.setattr(holds, "time", lambda: now + 3600)
    assert held() == 4


def test_sheets_differ_from_one_command_to_the_next(cli, tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.load(turtle(FLEET))

    def sheet(name):
        lines = cli("review", tmp_path, "--limit", 4, "--by", name, "--format", "csv").stdout.splitlines()
        return {line.split(",")[0] for line in lines[1:]}

    ana = sheet("ana")
    cli("review", tmp_path, "--limit", 1, "--by", "ana")
    cli("refresh", tmp_path)
    (tmp_path / "oxibelief/holds/damaged.json").write_text("[1,")
    assert len(ana | sheet("bo") | sheet("cy")) == 12 and sheet("ana") == ana


def test_the_worth_of_a_later_vote_is_that_of_enumerating_the_votes():
    def information(votes, chance, says_true):
        total = 0.0
        for answers in product((True, False), repeat=votes):
            given = np.array([np.where(answers, p, 1 - p).prod() for p in says_true])
            joint = given * (chance, 1 - chance)
            total += (joint * np.log(given / joint.sum())).sum()
        return total

    random = np.random.default_rng(1)
    votes, chance, says_true = np.arange(1, 6), random.random(5), random.random((5, 2))
    expected = [
        (information(count + 1, *case) - information(count, *case)) / information(1, *case)
        for count, *case in zip(votes, chance, says_true, strict=True)
    ]
    assert worth_after(votes, chance, says_true) == pytest.approx(expected)
