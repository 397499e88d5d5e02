"""An image of an open store has every finished write, whatever RocksDB is doing meanwhile."""

import os
import threading
from itertools import count

import pytest
from pyoxigraph import Literal, NamedNode, Quad, Store

from oxibelief.store.disk.flushing import Flusher
from oxibelief.store.disk.image import write_image

A, NOISE = NamedNode("urn:a"), NamedNode("urn:noise")


def quads(numbers, predicate=A):
    return [Quad(A, predicate, Literal(f"too long to be kept in the index: {n}")) for n in numbers]


def kept(folder):
    return set(Store.read_only(str(folder)).quads_for_pattern(None, A, None))


def refuse(*paths):
    raise PermissionError


@pytest.mark.parametrize("link", [os.link, refuse])
def test_images_beside_loads_flushes_and_merges(tmp_path, monkeypatch, link):
    monkeypatch.setattr(os, "link", link)
    store, stop, flusher = Store(tmp_path / "store"), threading.Event(), Flusher()

    def churn():
        for n in count():
            store.bulk_extend(quads(range(n, n + 50), NOISE))
            store.flush()
            store.optimize()
            if stop.wait(0.01):
                return

    (thread := threading.Thread(target=churn)).start()
    try:
        for n in range(12):
            store.add(*quads([n + 1]))
            store.remove(*quads([n]))
            is_flushed = n % 2 and flusher.flush(store, 60)
            write_image(tmp_path / "store", tmp_path / str(n), with_logs=not is_flushed)
    finally:
        stop.set()
        thread.join()
    assert [kept(tmp_path / str(n)) for n in range(12)] == [set(quads([n + 1])) for n in range(12)]


def test_a_table_that_is_replaced_during_the_copy(tmp_path, monkeypatch):
    store, link, later = Store(tmp_path / "store"), os.link, quads([2])
    store.bulk_extend(quads([1]))

    def merge_first(*paths):
        if later:
            store.add(later.pop())
            store.optimize()
        link(*paths)

    monkeypatch.setattr(os, "link", merge_first)
    write_image(tmp_path / "store", tmp_path / "image", with_logs=True)
    assert kept(tmp_path / "image") == set(quads([1, 2]))


def test_a_log_that_is_written_over_an_older_one(tmp_path):
    store = Store(tmp_path / "store")
    for _ in range(3):
        store.extend(quads(range(100)))
        store.flush()
    store.clear()
    store.flush()
    store.add(*quads([1]))
    write_image(tmp_path / "store", tmp_path / "image", with_logs=True)
    assert kept(tmp_path / "image") == set(quads([1]))
