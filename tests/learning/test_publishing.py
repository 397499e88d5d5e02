"""The learned rates are in ob:beliefs, and as current as all else there."""

import pytest

from oxibelief import KnowledgeBase
from oxibelief.store.publishing import idling
from tests.core.support import as_if_killed, rows, turtle
from tests.learning.support import facts, rule, share_true, stating, table

RATES = "SELECT ?s ?rate ?low ?high { ?s ob:rate ?rate ; ob:rateLow ?low ; ob:rateHigh ?high }"


def published(kb):
    return sorted(tuple(float(term.value) for term in list(row)[1:]) for row in kb.query(RATES))


def assert_current(kb):
    found, expected = published(kb), sorted(tuple(rate.rate) for rate in kb.rates())
    assert sum(found, ()) == pytest.approx(sum(expected, ()), abs=0.00056) and found


@pytest.mark.parametrize("is_shared", [False, True])
def test_rates_follow_edits_and_go_with_their_evidence(tmp_path, monkeypatch, is_shared):
    monkeypatch.setattr(idling, "PAUSE_SECONDS", 3600)
    plain = facts(":p", 60)
    with KnowledgeBase(tmp_path / "kb") as kb:
        if is_shared:
            assert kb.store is not None
        kb.load(turtle(stating(plain)))
        rule(kb, plain[:30], share_true(30, 0.3))
        assert_current(kb)
        assert [row[0] for row in rows(kb, RATES)] == [":p"]
        rule(kb, plain[30:50], share_true(20, 0.9))
        copy = as_if_killed(kb, tmp_path / "copy")
        assert_current(kb)
        before = published(kb)
        assert (kb.refresh(), published(kb)) == (0, before)
        kb.update("CLEAR ALL")
        assert published(kb) == []
    with KnowledgeBase(copy) as kb:
        assert published(kb) == before


def test_a_sources_bands_of_scores(kb):
    triples = facts(":p", 20)
    kb.load(table(triples, source="scorer", score=[0.2, 0.9] * 10))
    assert_current(kb)
    bands = "SELECT ?x ?y { ?source ob:rate [] ; ob:scoreBand [ ob:lowestScore ?x ; ob:highestScore ?y ] }"
    assert sorted(tuple(term.value for term in row) for row in kb.query(bands)) == [
        ("0.2",) * 2,
        ("0.9",) * 2,
    ]
