import pandas as pd
import pytest

from oxibelief import Ballot

TRIPLE = ["subject", "predicate", "object"]


def facts(predicate, count, start=0):
    return [(f":s{n}", predicate, f":o{n}") for n in range(start, start + count)]


def table(triples, **columns):
    return pd.DataFrame(triples, columns=TRIPLE).assign(**columns)


def share_true(count, share):
    """So many answers, spread evenly."""
    return [int((n + 1) * share) > int(n * share) for n in range(count)]


def rule(kb, triples, answers, by="ana", kind="verdict"):
    answers = [answers] * len(triples) if isinstance(answers, bool) else answers
    kb.vote_many([Ballot(*triple, answer, by, kind) for triple, answer in zip(triples, answers, strict=True)])


def stating(triples):
    return " ".join(f"{' '.join(triple)} ." for triple in triples)


def assert_close_to_a_rebuild(kb):
    kept = kb.tables.confidence[kb.tables.holds].copy()
    names = kb.tables.triple_texts(kb.tables.holds.nonzero()[0].astype("int32")).to_pylist()
    kb.refresh()
    fresh = kb.tables.triple_texts(kb.tables.holds.nonzero()[0].astype("int32")).to_pylist()
    found = dict(zip(fresh, kb.tables.confidence[kb.tables.holds].tolist(), strict=True))
    assert kept.tolist() == pytest.approx([found[name] for name in names], abs=0.01)
