"""Runs one function in several partitions, which stop together whenever it asks for a sum over all of them.

Between two sums the function waits in a thread, which cannot be spilled or moved. So each task names all the
answers so far, and a partition that has lost its thread starts again and is told them at once.
"""

import weakref
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oxibelief.arrays.types import Ids, distinct
from oxibelief.cluster.tasks import Result, Round, Tasks
from oxibelief.inference.peers import Peers


class _Question(NamedTuple):
    is_union: bool
    values: NDArray[Any]


class _AbandonedError(Exception):
    pass


class _Waiting(Peers):
    def __init__(self) -> None:
        self.asked: SimpleQueue[_Question | Result | BaseException] = SimpleQueue()
        self.answered: SimpleQueue[NDArray[Any] | None] = SimpleQueue()

    def total(self, values: ArrayLike) -> NDArray[Any]:
        return self._ask(_Question(False, np.asarray(values)))

    def union(self, ids: Ids) -> Ids:
        return self._ask(_Question(True, distinct(ids)))

    def run(self, function: Callable[..., Result], arguments: Sequence[Any]) -> None:
        try:
            self.asked.put(function(self, *arguments))
        except BaseException as error:  # for the task to raise
            self.asked.put(error)

    def _ask(self, question: _Question) -> NDArray[Any]:
        self.asked.put(question)
        if (answer := self.answered.get()) is None:
            raise _AbandonedError
        return answer.copy()


class _Call:
    def __init__(self, function: Callable[..., Result], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments
        self._peers: _Waiting | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Call, (self._function, *self._arguments)

    def after(self, answers: Sequence[NDArray[Any]]) -> _Question | Result:
        if self._peers is None:
            self._peers, self._told = _Waiting(), 0
            weakref.finalize(self, self._peers.answered.put, None)
            Thread(target=self._peers.run, args=(self._function, self._arguments), daemon=True).start()
            self._last = self._peers.asked.get()
        while self._told < len(answers) and isinstance(self._last, _Question):
            self._peers.answered.put(answers[self._told])
            self._last, self._told = self._peers.asked.get(), self._told + 1
        if isinstance(self._last, BaseException):
            raise self._last
        return self._last


def in_lockstep(
    tasks: Tasks, stage: str, function: Callable[..., Result], calls: Sequence[Sequence[Any]]
) -> Round:
    """`function` is given its `Peers` first. It may return before its first question, and so take no part."""
    if len(calls) == 1:
        return tasks.run(stage, function, [(Peers(), *calls[0])])
    started, answers = tasks.run(stage, _start, ((function, *call) for call in calls)).states, list[Any]()
    while True:
        known = tasks.share(answers)
        question = tasks.total(stage, _question, ((call, known) for call in started), _joined)
        if question is None:
            return tasks.run(stage, _result, ((call, known) for call in started))
        answers.append(question.values)


def _start(function: Callable[..., Result], *arguments: Any) -> Result:
    return Result(_Call(function, *arguments))


def _question(call: _Call, answers: Sequence[NDArray[Any]]) -> _Question | None:
    found = call.after(answers)
    return found if isinstance(found, _Question) else None


def _result(call: _Call, answers: Sequence[NDArray[Any]]) -> Result:
    found = call.after(answers)
    assert isinstance(found, Result)
    return found


def _joined(*questions: _Question | None) -> _Question | None:
    if not (asked := [question for question in questions if question is not None]):
        return None
    ((is_union, _),) = {(each.is_union, each.is_union or each.values.shape) for each in asked}
    values = [each.values for each in asked]
    return _Question(is_union, distinct(*values) if is_union else np.asarray(np.sum(values, axis=0)))
