"""A cache gives back what was saved, whether its file was written afresh or patched."""

import numpy as np
import pytest

from oxibelief.store.disk.cache import DamagedCacheError, load, save


@pytest.fixture
def path(tmp_path):
    random = np.random.default_rng(0)
    save([random.random(size) for size in (10, 40_000, 40_000, 2_000_000)], tmp_path / "cache", "first")
    return tmp_path / "cache"


def assert_saves(arrays, path, *, patches):
    expected, before = [array.copy() for array in arrays], path.stat().st_ino
    save(arrays, path, "second", in_place=True)
    assert (path.stat().st_ino == before) == patches
    assert all(np.array_equal(*pair) for pair in zip(load(path, "second"), expected, strict=True))
    with pytest.raises(DamagedCacheError):
        load(path, "first")


@pytest.mark.parametrize("small", [0, 10, 5000])
def test_a_small_change_is_patched_in(path, small):
    arrays = load(path, "first")
    arrays[0], arrays[3][123_456] = np.ones(small), -1
    assert_saves(arrays, path, patches=True)


def test_mapped_arrays_can_change_places(path):
    small, a, b, large = load(path, "first")
    assert_saves([small, b, a, large], path, patches=True)


def test_a_large_change_is_written_afresh(path):
    small, a, _, large = load(path, "first")
    assert_saves([small, a, large], path, patches=False)
