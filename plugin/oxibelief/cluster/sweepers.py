"""A partition's share of the sweeps of learning, in as little memory as they need."""

import io
import mmap
import pickle
from collections.abc import Sequence
from math import prod
from threading import Lock
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Floats, Ids
from oxibelief.cluster.hubs import Hubs
from oxibelief.inference.learning.learner import Learner
from oxibelief.inference.learning.lesson import Sums
from oxibelief.inference.learning.regression import Design, Parabolas
from oxibelief.inference.program import GroundProgram
from oxibelief.inference.rules import Region
from oxibelief.inference.sweep import Sweep

_MAPPED = 1 << 18  # bytes


class Learned(NamedTuple):
    """The parameters, for voters and terms in the client's numbering."""

    terms: Ids  # their keys
    voters: Ids  # who have votes, in order
    parameters: Floats
    hubs: Floats | None  # their beliefs

    def places(self, terms: Ids, sweep: Sweep) -> Ids:
        """For each of a sweep's parameters, its place among these; or -1 for a term that nothing teaches."""
        known, shared = Table(width=self.terms.shape[1]), len(sweep.lesson.parameters) - len(terms)
        known.append(self.terms)
        found = known.find(terms)
        places = [np.arange(shared), np.where(found < 0, -1, shared + found)]
        if sweep.fit and len(sweep.fit.parameters):  # a pair for the population, and one for each voter
            pairs = np.append(0, 1 + self.voters.searchsorted(sweep.fit.block.voters))
            places.append(shared + len(self.terms) + (2 * pairs[:, None] + [0, 1]).ravel())
        return np.concatenate(places).astype(np.int32)

    def set_in(self, sweep: Sweep, places: Ids) -> None:
        sweep.set_parameters(np.append(self.parameters, 0)[places])
        sweep.to_statements()


class Swept(NamedTuple):
    change: float  # the largest in a confidence
    lesson: Sums
    voters: NDArray[Any]  # positions in `Learned.voters`
    counts: NDArray[np.float32] | None
    hubs: Floats  # as `Hubs.heard` gives them


class Sweeper:
    """The one state that tasks change in place, since copying it would take longer than a sweep.

    Each task names all the sweeps so far, so a copy that is behind, or is made anew, first catches up.
    """

    def __init__(self, sweep: Sweep, region: Region, terms: Ids, hubs: Hubs | None) -> None:
        self.terms, self._sweep, self._region, self._hubs = terms, sweep, region, hubs
        if sweep.fit:
            sweep.fit.only_counts = True
        self._at, self._done, self._confidence = (
            sweep.positions(region.judged),
            0,
            np.full(len(sweep.ids), np.inf),
        )

    def step(self, guesses: Sequence[Learned]) -> Swept:
        sweep, places = self._sweep, guesses[0].places(self.terms, self._sweep)
        if self._done == len(guesses):  # the task is run again, since its result was lost
            guesses[-1].set_in(sweep, places)
            sweep.to_voters(self._at, self._cavity)
        for guess in guesses[self._done :]:
            guess.set_in(sweep, places)
            if self._hubs:
                self._hubs.mute_copies(sweep.unaries)
                if guess.hubs is not None:
                    self._hubs.hold(sweep.unaries, guess.hubs)
            self._cavity: Floats = self._region.sweep(sweep.unaries)
            confidence = sweep.to_voters(self._at, self._cavity)
            self._change = float(np.abs(confidence - self._confidence).max(initial=0))
            self._confidence, self._done = confidence, len(guesses)
        sums, first = sweep.lesson.sums(), len(sweep.lesson.parameters) - len(self.terms)
        term, (design, parabolas) = places[first : first + len(self.terms)] - first, sums.priors
        sums = sums._replace(
            priors=(design._replace(shared=term[design.shared], term=term[design.term]), parabolas)
        )
        heard = self._hubs.heard(sweep.unaries) if self._hubs else np.empty(0)
        if not sweep.fit or not len(sweep.fit.elsewhere):
            return Swept(self._change, sums, NO_IDS, None, heard)
        counts, sweep.fit.counts = sweep.fit.counts.astype(np.float32), np.empty(0)  # half as much to send
        return Swept(
            self._change, sums, guesses[0].voters.searchsorted(sweep.fit.block.voters), counts, heard
        )


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Views stay views, zeros take no memory, and the tables that a sweep is made from are left out."""
        if isinstance(value, Table | GroundProgram | Learner):
            return NoneType, ()
        if type(value) is not np.ndarray or not value.size:
            return NotImplemented
        if type(base := value.base) is np.ndarray and base.flags.c_contiguous:
            offset = value.ctypes.data - base.ctypes.data
            return np.ndarray, (value.shape, value.dtype, base, offset, value.strides)
        if value.flags.c_contiguous and not value.reshape(-1).view(np.uint8).any():
            return _zeros if value.nbytes > _MAPPED else np.zeros, (value.shape, value.dtype)
        return NotImplemented


def _zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Pages that exist only once they are written to. `np.zeros` would clear some of the worker's heap."""
    return np.ndarray(shape, dtype, mmap.mmap(-1, prod(shape) * dtype.itemsize, access=mmap.ACCESS_COPY))


class Kept:
    """Holds a sweeper for Dask, which may spill it or move it."""

    def __init__(self, state: bytes) -> None:
        self._sweeper: Sweeper = pickle.loads(state)
        self._size, self._lock = len(state), Lock()

    @staticmethod
    def of(sweeper: Sweeper) -> "Kept":
        return Kept(_pickled(sweeper))

    def step(self, *guesses: Learned) -> Swept:
        with self._lock:
            return self._sweeper.step(guesses)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:  # or Dask could spill it in the middle of a sweep
            return Kept, (_pickled(self._sweeper),)

    def __sizeof__(self) -> int:
        return self._size


def _pickled(sweeper: Sweeper) -> bytes:
    _Pickler(file := io.BytesIO(), protocol=5).dump(sweeper)
    return file.getvalue()


def added(*parts: Swept) -> Swept:
    totals, *regressions = zip(*(part.lesson for part in parts), strict=True)
    voters = np.unique(np.concatenate([part.voters for part in parts]))
    counts = None
    for part in parts:
        if part.counts is not None:
            counts = np.zeros((len(voters), *part.counts.shape[1:]), np.float32) if counts is None else counts
            counts[voters.searchsorted(part.voters)] += part.counts
    lesson = Sums(np.sum(totals, axis=0), *map(_stacked, regressions))
    hubs = np.sum([part.hubs for part in parts], axis=0)
    return Swept(max(part.change for part in parts), lesson, voters, counts, hubs)


def _stacked(parts: Sequence[tuple[Design, Parabolas]]) -> tuple[Design, Parabolas]:
    """One regression with the rows of all."""
    designs, cells, rows = [], 0, 0
    for design, _ in parts:
        designs.append(design._replace(cell=design.cell + cells, at=design.at + rows))
        cells, rows = cells + len(design.shared), rows + len(design.cell)
    parabolas = zip(*(each for _, each in parts), strict=True)
    return Design(*map(np.concatenate, zip(*designs, strict=True))), Parabolas(
        *map(np.concatenate, parabolas)
    )
