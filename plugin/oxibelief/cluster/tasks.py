"""Pure tasks on Dask, and the exchange of messages between them.

State and messages travel as bytes. So Dask knows their size and can spill them, no task can change what
another reads, and whatever a lost worker held can be computed again.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias
from uuid import uuid4

import numpy as np
import pyarrow as pa
from dask.task_spec import Task, TaskRef
from distributed import Client, as_completed

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Ids, ids_where
from oxibelief.progress import Progress

Future: TypeAlias = Any
Mail: TypeAlias = dict[int, list[bytes]]  # by receiver
Box: TypeAlias = tuple[Future, dict[int, int]]  # mail, and how many bytes it has for each receiver

EVERYONE = -1

BUNDLE = 32 << 20  # bytes of messages that one task may sort
FAN_OUT = 32  # more receivers are reached in several hops, so that tasks do not grow with their square
_ADDED_AT_ONCE = 4
_CODEC = "zstd"


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        return (object.__new__, (type(value),), value.bare()) if isinstance(value, Table) else NotImplemented


def frozen(value: Any) -> bytes:
    """Compressed to about a fifth, which takes far less time than spilling and sending the rest would."""
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, _CODEC) as stream:
        _Pickler(stream, protocol=5).dump(value)
    return bytes(sink.getvalue())


def thawed(state: bytes) -> Any:
    return pickle.load(pa.CompressedInputStream(pa.BufferReader(state), _CODEC))


def opened(inbox: Iterable[bytes] | None) -> Iterator[Any]:
    return map(thawed, inbox or ())


def by_receiver(receivers: Ids) -> Iterator[tuple[int, Ids]]:
    """Each receiver, and its positions in order. numpy sorts short integers by radix."""
    order = np.argsort(receivers.astype(np.int16), kind="stable").astype(np.int32)
    starts = ids_where(np.diff(receivers[order], prepend=EVERYONE - 1) != 0)
    return zip(receivers[order[starts]].tolist(), np.split(order, starts[1:]), strict=False)


class Result(NamedTuple):
    """Of a task. Only the report goes to the client."""

    state: Any = None
    outbox: Mapping[int, bytes] = {}
    report: Any = None


@dataclass
class Round:
    states: list[Future]
    outboxes: list[Box]
    reports: list[Any]


class Tasks:
    def __init__(self, client: Client, progress: Progress) -> None:
        self.client, self._progress = client, progress
        self.partitions = 1  # until the files have been looked at
        self.shuffled = 0  # bytes
        self._graph: dict[str, Task] = {}  # not yet submitted

    @property
    def threads(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def run(self, stage: str, function: Callable[..., Result], calls: Iterable[Sequence[Any]]) -> Round:
        """Arguments may be futures. Of several errors, that of the first call is raised."""
        self._progress.stage(stage)
        wholes = [self._add(function.__name__, _task, function, *arguments) for arguments in calls]
        parts = self._submit(
            [self._add("part", itemgetter(at), whole) for whole in wholes for at in range(3)]
        )
        found = self._await(parts[2::3])
        outboxes = [(outbox, sizes) for outbox, (sizes, _) in zip(parts[1::3], found, strict=True) if sizes]
        return Round(parts[::3], outboxes, [report for _, report in found])

    def each(
        self, stage: str, function: Callable[..., Result], shared: Any, *columns: Sequence[Any]
    ) -> Round:
        """Call `function(shared, partition, ...)` for every partition."""
        rows = zip(range(self.partitions), *columns, strict=True)
        return self.run(stage, function, ((shared, *row) for row in rows))

    def total(
        self,
        stage: str,
        function: Callable[..., Any],
        calls: Iterable[Sequence[Any]],
        add: Callable[..., Any],
    ) -> Any:
        """The results, added up on the workers in a fixed order."""
        self._progress.stage(stage)
        parts = [self._add(function.__name__, function, *arguments) for arguments in calls]
        while len(parts) > 1:
            parts = [self._add("add", add, *group) for group in _batched(parts, _ADDED_AT_ONCE)]
        return self._await(self._submit(parts))[0]

    def share(self, value: Any) -> Future:
        """As a task and not as scattered data, which would be lost with its worker."""
        return self._submit([self._add("shared", thawed, frozen(value))])[0]

    def deliver(self, *rounds: Round, receivers: int | None = None) -> list[Future | None]:
        """Each partition's inbox, or None if it has no messages. The order of messages always repeats."""
        boxes = [outbox for round_ in rounds for outbox in round_.outboxes]
        for round_ in rounds:
            round_.outboxes = []
        for _, sizes in boxes:
            self.shuffled += sum(sizes.values()) + ((receivers or self.partitions) - 1) * sizes.get(
                EVERYONE, 0
            )
        receivers, everyone = receivers or self.partitions, range(EVERYONE, EVERYONE + 1)
        to_all = self._sorted([([box], everyone) for box in boxes])
        bundles = [*self._sorted([(to_all, everyone)]), *self._bundles(boxes, range(receivers))]
        having = {receiver: [future] for future, sizes in bundles for receiver in sizes}
        mine = ([*having.get(EVERYONE, ()), *having.get(receiver, ())] for receiver in range(receivers))
        return [Task(None, _inbox, receiver, *each) if each else None for receiver, each in enumerate(mine)]

    def _bundles(self, boxes: list[Box], receivers: range) -> Iterator[Box]:
        """Boxes that are small, or for one receiver. Each receiver's messages are all in one."""
        total = sum(size for _, sizes in boxes for receiver, size in sizes.items() if receiver in receivers)
        ways = min(FAN_OUT, len(receivers), -(-total // BUNDLE))
        if ways <= 1:
            yield from self._sorted([(boxes, receivers)])
            return
        groups = [
            receivers[len(receivers) * way // ways : len(receivers) * (way + 1) // ways]
            for way in range(ways)
        ]
        # Box by box, so that one that has been spilled is read back only once.
        split = [self._sorted([([box], group) for group in groups], -at) for at, box in enumerate(boxes)]
        for way, group in enumerate(groups):
            parts = [row[way] for row in split]
            if len(group) > 1 and total > ways * BUNDLE:
                parts = self._sorted([(batch, group) for batch in _batched(parts, ways)])
            yield from self._bundles(parts, group)

    def _sorted(self, orders: list[tuple[list[Box], range]], priority: int = 0) -> list[Box]:
        """For each order, one box of what its boxes hold for its receivers."""
        found, merges = list[dict[int, int]](), []
        for boxes, receivers in orders:
            sizes, futures = dict[int, int](), []
            for future, listed in boxes:
                if wanted := [receiver for receiver in listed if receiver in receivers]:
                    sizes |= {receiver: sizes.get(receiver, 0) + listed[receiver] for receiver in wanted}
                    futures.append(future)
            found.append(sizes)
            merges += [self._add("sort", _merged, receivers, *futures)] if futures else []
        merged = iter(self._submit(merges, priority))
        return [(next(merged) if sizes else None, sizes) for sizes in found]

    def _add(self, name: str, function: Callable[..., Any], *arguments: Any) -> TaskRef:
        key = f"{name}-{uuid4().hex}"
        self._graph[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def _submit(self, wanted: list[TaskRef], priority: int = 0) -> list[Future]:
        """All the tasks so far, as one graph. The client then holds none of their arguments."""
        graph, self._graph, keys = self._graph, {}, [each.key for each in wanted]
        return list(self.client.get(graph, keys, sync=False, priority=priority)) if keys else []

    def _await(self, futures: list[Future]) -> list[Any]:
        for done, future in enumerate(as_completed(futures, loop=self.client.loop), 1):
            if future.status == "error":
                for earlier in futures:
                    earlier.result()
            self._progress.written(done, len(futures))
        return list(self.client.gather(futures))


def _batched(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _task(function: Callable[..., Result], *arguments: Any) -> tuple[Any, Mail, Any]:
    state, outbox, report = function(*arguments)
    sizes = {receiver: len(message) for receiver, message in outbox.items()}
    return state, {receiver: [message] for receiver, message in outbox.items()}, (sizes, report)


def _merged(receivers: range, *boxes: Mail) -> Mail:
    merged: Mail = {}
    for box in boxes:
        for receiver, messages in box.items():
            if receiver in receivers:
                merged.setdefault(receiver, []).extend(messages)
    return merged


def _inbox(receiver: int, *bundles: Mail) -> list[bytes]:
    return [message for bundle in bundles for to in (EVERYONE, receiver) for message in bundle.get(to, ())]
