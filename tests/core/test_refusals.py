"""A change that a limit refuses leaves the model as it was, so the next change does not pay for it."""

import random

import numpy as np
import pytest

from oxibelief import KnowledgeBase, LimitError
from oxibelief.arrays.table import Table
from oxibelief.inference.sources import silence
from oxibelief.store import model
from oxibelief.store.evidence import description
from oxibelief.store.publishing import writer
from tests.core.support import contents, turtle
from tests.core.test_editing import assert_equals_a_rebuild, random_edit

PAST_A_LIMIT = {
    "derivations": ":near a owl:TransitiveProperty ."
    + "".join(f":n{n} :near :n{n + 1} ." for n in range(200)),
    "a reifier of its own": ":r ob:vote true ."
    + "".join(f":r rdf:reifies <<( :x{n} a :C0 )>> ; ob:by :u{n} ." for n in range(40)),
    "ob:Everything": "".join(
        f"GRAPH :s{n} {{ :s{n} a ob:Source ; ob:covers ob:BothItems . "
        f":a :q :b{n} . :c :q :b{n}, :b{n + 1}, :a, :b0, :b1, :b2 }}"
        for n in range(60)
    ),
}
BESIDE_IT = """DELETE WHERE { :x0 ?p ?o } ; DELETE DATA { :C0 rdfs:subClassOf :C1 . :g0 a ob:Source } ;
INSERT DATA { :g1 ob:prior 0.3 . :g2 a ob:Source . :x1 a :C1, :C2, :C3 {| ob:vote false ; ob:by :u0 |} ."""


def tables(value):
    """The plain contents of everything below `value`."""
    if isinstance(value, Table):
        columns = {name: getattr(value, name).tobytes() for name in value.columns}
        inner = [tables(each) for each in vars(value).values() if isinstance(each, Table)]
        return value.size, value.rows.tobytes(), columns, inner
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if hasattr(value, "__dict__"):
        return {name: tables(each) for name, each in vars(value).items() if "engine" not in name}
    return value


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_refused_change_leaves_no_trace(kb, monkeypatch, limit, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(description, "_MOST_PAIRS", 0)
    monkeypatch.setattr(silence, "MOST_OMISSIONS", 100)
    kb.configure(max_derivations=0)
    for _ in range(30):
        random_edit(kb, chance)
    kept = kb.model
    for _ in range(2):
        with monkeypatch.context() as patch:
            patch.setattr(model, "SMALL_STORE", 0)
            patch.setattr(model, "_LARGE_SHARE", 1)
            before = tables(kept), contents(kb.store), kb.generation
            with pytest.raises(LimitError, match=limit):
                kb.update(f"{BESIDE_IT} {PAST_A_LIMIT[limit]} }}")
            assert kb.model is kept
            assert (tables(kept), contents(kb.store), kb.generation) == before
            for _ in range(6):
                random_edit(kb, chance)
        assert_equals_a_rebuild(kb)


def test_a_large_load_that_inference_refuses_is_not_begun(tmp_path, monkeypatch):
    monkeypatch.setattr(silence, "MOST_OMISSIONS", 100)
    monkeypatch.setattr(writer, "ATOMIC_QUADS", 10)
    with KnowledgeBase(tmp_path) as kb, pytest.raises(LimitError):
        kb.load(turtle(PAST_A_LIMIT["ob:Everything"]))
    with KnowledgeBase(tmp_path) as kb:
        assert kb.status().statements == 0


def test_changes_that_each_pass_a_limit_cannot_lock_a_store_together(kb, monkeypatch):
    monkeypatch.setattr(description, "_MOST_PAIRS", 400)
    monkeypatch.setattr(description, "_PAIRS_EACH", 0)
    for reifier in (":r1", ":r2"):
        said = "".join(f"; rdf:reifies <<( :x{n} :p :y )>> ; ob:by {reifier}u{n} " for n in range(20))
        kb.update(f"INSERT DATA {{ {reifier} ob:vote true {said} }}")
    assert (kb.refresh(), kb.status().votes) == (0, 800)
