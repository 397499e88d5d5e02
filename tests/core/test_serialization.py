"""A file gives back the tree that was saved in it, and nothing but data."""

import json
import os
import struct

import numpy as np
import pytest
from xxhash import xxh3_128

from oxibelief.closure.facts import Kind, Lexicon
from oxibelief.settings import Settings
from oxibelief.store.disk.schema_version import SCHEMA_VERSION
from oxibelief.store.disk.serialization import DamagedFileError, frame, frames, load, save
from oxibelief.store.evidence.user_quads import UserQuads
from tests.core import schema

FIELDS = [("flag", np.bool_), ("pair", np.int32, (2,)), ("number", np.float64)]


def again(content, tmp_path):
    save(content, tmp_path / "file", "label")
    return load(tmp_path / "file", "label")


@pytest.mark.parametrize(
    "value",
    [
        None,
        [True, 1, 1.0, -0.0, float("inf"), float("nan"), 2**128, 0.1 + 0.2, "same", "Zoë \ud800"],
        ["same", 0],
        {(0, 1): {"x"}, Kind.BLANK: frozenset(), 3: [(), {}], "": {"array": []}},
        [np.float64(0.5), np.float32(0.1), np.int32(7), np.bool_(True), np.uint64(2**64 - 1)],
        Settings(prior=0.6, views="0.5"),
        Lexicon({"<a:b>": 1}, np.zeros(2, np.int8)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_keep_their_types(tmp_path, value):
    assert repr(again(value, tmp_path)) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(24, dtype=np.int8).reshape(2, 3, 4),
        np.arange(24.0).reshape(4, 6).T[::2],
        np.arange(3, dtype=">u8"),
        np.empty((0, 3), np.int32),
        np.array(1.5),
        np.ones(3, np.dtype(FIELDS)),
        np.ones(3, np.dtype(FIELDS, align=True)),
        np.empty(0, np.dtype([("inner", np.dtype(FIELDS, align=True))])),
    ],
    ids=lambda array: f"{array.dtype.str}{array.shape}",
)
def test_arrays_keep_their_layout(tmp_path, array):
    _, found = again([np.ones(1, np.int8), array], tmp_path)
    assert (repr(found.dtype), found.shape) == (repr(array.dtype), array.shape)
    assert np.array_equal(found, array)
    assert found.flags.aligned and found.flags.writeable and found.flags.c_contiguous


def test_what_was_shared_is_shared(tmp_path):
    quads = UserQuads()
    quads.intern([[1, 2, 3, 4], [5, 6, 7, 8]])
    quads.alive[1] = True
    first, second, values = again([quads, {"same": quads}, quads.values["alive"]], tmp_path)
    values[0] = True
    assert second["same"] is first
    assert first.present(np.array([[1, 2, 3, 4], [5, 6, 7, 8], [0, 0, 0, 0]])).tolist() == [True, True, False]
    assert not load(tmp_path / "file", "label")[0].alive[0]


def test_a_file_is_good_under_its_own_label_only(tmp_path):
    again([1], tmp_path)
    with pytest.raises(DamagedFileError):
        load(tmp_path / "file", "another")


def test_a_log_ends_where_it_is_torn():
    entries = [b"".join(frame([number, np.arange(number)])) for number in range(3)]
    log, ends = b"".join(entries), np.cumsum(list(map(len, entries))).tolist()
    for size in range(len(log) + 1):
        assert [end for _, end in frames(bytearray(log[:size]))] == [end for end in ends if end <= size]


@pytest.mark.parametrize("value", [os.mkdir, lambda: 0, np.array([None]), np.random.default_rng()])
def test_only_data_is_saved(tmp_path, value):
    with pytest.raises(TypeError):
        save([value], tmp_path / "file")


@pytest.mark.parametrize(
    "tree",
    [
        ["subprocess:Popen", {"args": "true"}],
        ["oxibelief.store.disk.serialization:Path", {}],
        ["oxibelief.store.disk.serialization:save", {}],
        ["oxibelief.store.absent:Thing", {}],
        ["array", "|O", [1], 0],
        ["array", "<f8", [10**6], 0],
        ["same", 5],
        [],
    ],
    ids=str,
)
def test_only_data_is_loaded(tmp_path, tree):
    text = json.dumps(tree).encode()
    body = (struct.pack("<QQ", 256 + 16, len(text)) + text).ljust(256, b"\0")
    (tmp_path / "file").write_bytes(body + xxh3_128(body).digest())
    with pytest.raises(DamagedFileError) as refusal:
        load(tmp_path / "file")
    assert "checksum" not in str(refusal.value)


def test_what_is_saved_changes_only_with_the_schema_version():
    recorded = json.loads(schema.RECORD.read_text())
    changed = schema.differences(recorded, schema.described())
    assert (changed, recorded["version"]) == ([], SCHEMA_VERSION), "Run `python -m tests.core.schema`"
