"""Stores that version 0.1 wrote open whole. `old_stores/make.py` says how they were made."""

import tarfile
from pathlib import Path

import pytest
from pyoxigraph import NamedNode, Store, parse

from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v

COMPUTED_FROM_NUMBERS = (v.BELIEFS, v.STATE, f"<{v.VIEW_NAMESPACE}")


def unpacked(name, folder):
    with tarfile.open(Path(__file__).with_name("old_stores") / "stores.tar.xz") as tar:
        for member in tar:
            if member.isfile() and member.name.startswith(name):
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(tar.extractfile(member).read())
    (expected := Store()).extend(parse(path=folder / f"{name}.nq"))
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
        assert confidences(store) == pytest.approx(confidences(expected), abs=0.01)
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
