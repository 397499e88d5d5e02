"""Stores that version 0.1 wrote open whole. `old_stores/make.py` says how they were made."""

import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from pyoxigraph import NamedNode, RdfFormat, Store, parse

from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from oxibelief.store.manager import StoreManager
from tests.core.support import turtle
from tests.core.test_editing import rebuilt

COMPUTED_FROM_NUMBERS = (v.BELIEFS, v.STATE, f"<{v.VIEW_NAMESPACE}")


def unpacked(name, folder):
    with tarfile.open(Path(__file__).with_name("old_stores") / "stores.tar.xz") as tar:
        for member in tar:
            if member.isfile() and member.name.startswith(name):
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(tar.extractfile(member).read())
    (expected := Store()).extend(parse(path=folder / f"{name}.nq"))
    expected.update(f"INSERT DATA {{ GRAPH {v.SETTINGS} {{ {v.SETTINGS} {v.ob('rules')} 'rdfs' }} }}")
    return folder / name, expected


def quads(store):
    return {str(quad) for quad in store if not str(quad.graph_name).startswith(COMPUTED_FROM_NUMBERS)}


def confidences(store):
    query = f"SELECT ?t ?c {{ GRAPH {v.BELIEFS} {{ ?r {v.REIFIES} ?t ; {v.CONFIDENCE} ?c }} }}"
    return {triple: float(confidence.value) for triple, confidence in store.query(query)}


@pytest.mark.parametrize("name", ["closed", "mid-load", "mid-batch"])
def test_a_store_of_the_first_release_opens_whole(tmp_path, name):
    folder, expected = unpacked(name, tmp_path)
    assert (folder / "oxibelief" / "model.cache").exists()
    assert (folder / "oxibelief" / "journal.npz").exists() == (name != "closed")

    with KnowledgeBase(folder) as kb:
        store, status = kb.reader().store, kb.status()
        assert quads(store) == quads(expected)
        # Sources are now weighed otherwise, so their claims must read as in a new store.
        before = confidences(expected)
        with rebuilt(SimpleNamespace(store=expected)) as fresh:
            claims = {t: c for t, c in confidences(fresh.store).items() if t.predicate.value.endswith("flag")}
        assert len(claims) == 3 and confidences(store) == pytest.approx(before | claims, abs=0.01)
        assert (kb.settings.max_knot_statements, kb.settings.prior, kb.settings.views) == (
            100,
            0.7,
            "0.5,0.9",
        )
        assert (status.votes, status.verdicts, status.sources) == (3, 1, 2)
        assert store.contains_named_graph(NamedNode("http://example.org/empty"))
        likely = {triple for triple, confidence in confidences(store).items() if confidence >= 0.9}
        assert {
            quad.triple
            for quad in store.quads_for_pattern(None, None, None, NamedNode(f"{v.VIEW_NAMESPACE}0.9"))
        } == likely
        kb.configure(prior=0.6)
        assert kb.refresh() == 0
    assert sorted(file.name for file in (folder / "oxibelief").iterdir()) == ["saved", "seal"]


INVERSE = ":tows owl:inverseOf :towedBy ."
TOWED = "ASK { :wren :towedBy [] }"


def test_a_migration_that_dies_half_way_is_finished_and_is_not_repeated(tmp_path, monkeypatch):
    folder, expected = unpacked("mid-batch", tmp_path)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(StoreManager, "_recover", lambda _: sys.exit())
        KnowledgeBase(folder)
    with KnowledgeBase(folder) as kb:
        assert quads(kb.reader().store) == quads(expected)
        assert kb.query("ASK { GRAPH ob:state { ?store ob:formatVersion 2 } }")
        kb.load(turtle(INVERSE))
        assert not kb.query(TOWED)
        kb.configure(rules=None)
    with KnowledgeBase(folder) as kb:
        assert kb.query(TOWED)


def test_a_plain_oxigraph_store_gets_owl():
    (store := Store()).load(turtle(f"{INVERSE} :tern :tows :wren ."), RdfFormat.TRIG)
    with KnowledgeBase(store) as kb:
        kb.load(turtle(""))
        assert kb.query(TOWED)


@pytest.mark.parametrize(
    ("data", "chosen", "rules"), [("", None, "rdfs"), ("", "owl", "owl"), (":a :p :b .", None, "owl")]
)
def test_an_export_of_the_first_release_gives_its_rules_only_to_a_new_store(kb, data, chosen, rules):
    export = f"ob:state {{ ob:state ob:formatVersion 1 }} {INVERSE} :tern :tows :wren ."
    kb.load(turtle(data))
    kb.configure(rules=chosen)
    assert "made under rules=rdfs" in " ".join(kb.load(turtle(export)).notes)
    assert (kb.settings.rules, bool(kb.query(TOWED))) == (rules, rules == "owl")
    assert kb.load(turtle(export)).added == 0
