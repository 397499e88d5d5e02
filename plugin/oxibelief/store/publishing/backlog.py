"""What ob:beliefs and ob:derivations are still owed, after a change that was too large to show there at once.

A debt is paid by writing what is published by then, after erasing whatever is there if that may be outdated.
Paying twice does no harm, so it need not be known how far a process got before it died.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import Flags, Ids, ids_where

# Each part of a change is written with it up to this many quads, which takes about 10 ms.
AT_ONCE = 1_000

_WRITE, _ERASE = np.int8(1), np.int8(2)


class Part(Enum):
    """Of a statement, or for the last of a voter. Their ids outlast a replay, unlike those of derivations."""

    REIFIER = auto()
    CONFIDENCE = auto()
    DERIVATIONS = auto()  # all that conclude it
    RELIABILITIES = auto()


class Debt(NamedTuple):
    part: Part
    ids: Ids
    is_outdated: Flags


class Arrears(NamedTuple):
    """What some changes in a row have left to the backlog."""

    debts: tuple[Debt, ...] = ()
    adds_to_earlier: bool = True  # or else all earlier debts had been paid

    @staticmethod
    def merged(parts: Sequence["Arrears"]) -> "Arrears":
        fresh = [at for at, part in enumerate(parts) if not part.adds_to_earlier]
        return Arrears(
            tuple(debt for part in parts[max(fresh, default=0) :] for debt in part.debts), not fresh
        )


class Ledger(Table):
    owed = Column(np.int8)
    taken = Column(np.int8)  # on its way to the store

    def __init__(self) -> None:
        super().__init__(width=0)


class Backlog:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._ledgers = {part: Ledger() for part in Part}
        self.is_empty = True

    def reopen(self) -> None:
        """For the learned rates, which are written whenever a backlog ends."""
        self.is_empty = False

    def add(self, debt: Debt) -> None:
        ledger, self.is_empty = self._ledger(debt.part, debt.ids), False
        ledger.owed[debt.ids] |= _WRITE
        ledger.owed[debt.ids[debt.is_outdated]] |= _ERASE

    def replay(self, arrears: Arrears) -> None:
        if not arrears.adds_to_earlier:
            self.clear()
        for debt in arrears.debts:
            self.add(debt)

    def owed(self, part: Part) -> Ids:
        return ids_where(self._ledgers[part].owed != 0)

    def is_taken(self, part: Part, ids: Ids) -> Flags:
        return np.zeros(len(ids), np.bool_) if self.is_empty else self._ledger(part, ids).taken[ids] != 0

    def take(self, part: Part, ids: Ids) -> Debt:
        """They must be owed, and not taken."""
        ledger = self._ledgers[part]
        ledger.taken[ids] = ledger.owed[ids]
        ledger.owed[ids] = 0
        return Debt(part, ids, ledger.taken[ids] & _ERASE != 0)

    def paid(self, debt: Debt) -> None:
        self._ledgers[debt.part].taken[debt.ids] = 0

    def put_back(self) -> None:
        """All that was taken, since it may not have arrived."""
        for ledger in self._ledgers.values():
            ledger.owed[:] |= ledger.taken
            ledger.taken[:] = 0

    def _ledger(self, part: Part, ids: Ids) -> Ledger:
        ledger = self._ledgers[part]
        ledger.size = max(ledger.size, int(ids.max(initial=-1)) + 1)
        return ledger


class Deferral:
    """What one change leaves to the backlog. Without a backlog, it leaves nothing."""

    def __init__(self, backlog: Backlog | None = None) -> None:
        self._backlog = backlog
        self.debts: list[Debt] = []

    def at_once(self, debt: Debt, quads_each: int) -> Flags:
        """Which of these to write with the change. What is on its way could overtake that, and so waits."""
        if not self._backlog:
            return np.ones(len(debt.ids), np.bool_)
        waits = self._backlog.is_taken(debt.part, debt.ids) | (len(debt.ids) * quads_each > AT_ONCE)
        if waits.any():
            self.debts.append(Debt(debt.part, debt.ids[waits], debt.is_outdated[waits]))
            self._backlog.add(self.debts[-1])
        return ~waits
