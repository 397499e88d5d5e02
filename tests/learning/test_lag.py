"""Votes on a large graph: how many it takes to teach, and how far the priors then lag behind edits."""

import numpy as np
import pytest

from oxibelief.inference.learning import lag, learner
from tests.learning.support import assert_close_to_a_rebuild, facts, rule, share_true, table


@pytest.mark.parametrize(("size", "most", "needed"), [(20_000, 2000, 25), (20_000, 80, 20)])
def test_votes_teach_once_they_are_enough_for_the_graph(kb, monkeypatch, size, most, needed):
    monkeypatch.setattr(learner, "ENOUGH_VOTES", most)
    plain, answers = facts(":p", size), share_true(4 * needed, 0.3)
    kb.load(table(plain))
    rule(kb, plain[: needed - 1], answers[: needed - 1], kind="vote")
    assert kb.confidence(*plain[-1]) == 0.8
    rule(kb, plain[needed - 1 : needed], answers[needed - 1 : needed], kind="vote")
    after_enough = kb.confidence(*plain[-1])
    assert after_enough < 0.79
    assert_close_to_a_rebuild(kb)
    rule(kb, plain[: 4 * needed], answers, kind="vote")
    assert kb.confidence(*plain[-1]) < after_enough - 0.05
    assert_close_to_a_rebuild(kb)


@pytest.mark.parametrize(("kind", "is_sample"), [("verdict", False), ("vote", True)])
def test_verdicts_and_votes_on_a_random_sample_teach_however_few(kb, kind, is_sample):
    plain = facts(":p", 20_000)
    kb.load(table(plain))
    kb.load(table(plain[:20], user="ana", **{kind: share_true(20, 0.3)}), random_sample=is_sample)
    assert kb.confidence(*plain[-1]) < 0.77


@pytest.mark.parametrize("large", [0, lag.LARGE])
def test_priors_stay_close_to_a_rebuild_after_single_votes(kb, monkeypatch, large):
    monkeypatch.setattr(lag, "LARGE", large)
    random, scored = np.random.default_rng(0), facts(":p", 600) + facts(":q", 600, start=600)
    kb.load(table(scored, score=random.uniform(0.05, 0.95, len(scored)).round(2)))
    for count, at in enumerate(random.permutation(len(scored))[:120], 1):
        kb.vote(*scored[at], bool(random.random() < (0.3 if at < 600 else 0.9)), by=f"u{count % 3}")
        if count % 40 == 0:
            assert_close_to_a_rebuild(kb)
