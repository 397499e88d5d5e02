"""A subgraph as a circuit of AND and OR, which closes a batch of worlds at once."""

import math
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.graphs import components
from oxibelief.arrays.kernel import as_int, inlined, kernel, subkernel
from oxibelief.arrays.types import Codes, Flags, Ids, ids_where
from oxibelief.inference.rules.batches import FULL, Bits, aligned
from oxibelief.inference.rules.lanes import anywhere, everywhere, load, store
from oxibelief.inference.rules.proof_graph import EXCEPTION, FACTOR, KINDS, OWN, PROVED, TRUTH, ProofGraph
from oxibelief.inference.rules.subgraph import UNLIMITED, Subgraph, gather
from oxibelief.inference.rules.workspace import workspace

_NARROW = 16  # derivations; more are split into groups, so that one premise's change reads few of them


class Circuit(NamedTuple):
    """Row 0 is every world. A gate is a row that has inputs; premises come first where no cycle is."""

    end: Ids  # row i has the inputs from end[i - 1] to end[i]
    inputs: Ids  # an OR of ANDs. The row that ends each AND is complemented


class Schedule(NamedTuple):
    """The gates in stages, each after all that it reads. A stage is one gate, or all of a cycle."""

    gates: Ids
    end: Ids  # stage s has the gates from end[s] to end[s + 1]


class Wiring(NamedTuple):
    circuit: Circuit
    schedule: Schedule
    on_cycle: Flags  # for each row
    atoms: Ids
    rows: Ids  # by atom and kind of variable, or 0. The row for EXCEPTION has the worlds in which it is none
    targets: Ids  # the row of each target's truth

    def new_batch(self, more_rows: int = 0) -> Bits:
        holds = aligned(len(self.circuit.end) + more_rows)
        holds[0] = FULL
        return holds

    def variables(self, chosen: Flags) -> tuple[Ids, Ids]:
        """The variables that `chosen` marks in `rows`, and their rows."""
        at, kind = np.nonzero(chosen & (self.rows > 0))
        return (KINDS * self.atoms[at] + kind).astype(np.int32), self.rows[at, kind]


def links(circuit: Circuit) -> tuple[Ids, Ids]:
    """Each input, and its gate."""
    end, inputs = circuit
    return np.maximum(inputs, ~inputs), np.arange(len(end), dtype=np.int32).repeat(np.diff(end, prepend=0))


def wire(graph: ProofGraph, role: Codes, targets: Ids, *, whole: bool) -> Wiring:
    subgraph = workspace(graph).subgraph
    size = gather(graph, role, subgraph, targets, whole, UNLIMITED)
    premises = int(subgraph.end[size - 1])
    rows = np.zeros((size, KINDS), np.int32)
    room = Circuit(
        np.zeros(KINDS * size + premises, np.int32), np.empty(KINDS * size + 2 * premises, np.int32)
    )
    count = _wire(graph, subgraph, rows, room)
    circuit = Circuit(room.end[:count], room.inputs[: room.end[count - 1]])
    at = subgraph.mark[targets] - subgraph.base[0]
    return Wiring(circuit, *_scheduled(circuit), subgraph.atom[1:size].copy(), rows[1:], rows[at, TRUTH])


def _scheduled(circuit: Circuit) -> tuple[Schedule, Flags]:
    """Rows are numbered as a depth-first search leaves them, so a cycle's last follows all that it reads."""
    (inputs, readers), size = links(circuit), len(circuit.end)
    last, gates = np.arange(size, dtype=np.int32), ids_where(np.diff(circuit.end, prepend=0) > 0)
    if (inputs >= readers).any():
        last = size - 1 - components(size, size - 1 - inputs, size - 1 - readers, strong=True)[::-1]
        gates = gates[last[gates].argsort(kind="stable")]
    schedule = Schedule(gates, ids_where(np.diff(last[gates], prepend=-1, append=size) > 0))
    return schedule, np.bincount(last)[last] > 1


@subkernel
def _groups(subgraph: Subgraph, at: int) -> tuple[int, int]:
    """Into how many groups a position's derivations are split, and how many go in each."""
    count = 0
    for premise in subgraph.premises[subgraph.end[at - 1] : subgraph.end[at]]:
        count += premise < 0
    each = max(_NARROW, int(math.sqrt(count)))
    return (count + each - 1) // each if count > each else 0, each


@kernel
def _wire(graph: ProofGraph, subgraph: Subgraph, rows: Ids, circuit: Circuit) -> int:
    """Number the rows, fill in the circuit, and return how many rows it has."""
    count = 1
    for at in range(1, len(rows)):
        atom, has_proofs = subgraph.atom[at], subgraph.end[at] > subgraph.end[at - 1]
        first = count
        for kind in range(EXCEPTION + 1 if has_proofs or graph.role[atom] != FACTOR else 0):
            if graph.has_variable[atom, kind]:
                rows[at, kind] = count
                count += 1
        has_variables = count > first
        if has_proofs:
            rows[at, PROVED] = count + _groups(subgraph, as_int(at))[0]
            count = rows[at, PROVED] + 1
        count += has_proofs == has_variables
        rows[at, TRUTH] = count - 1

    end, inputs, used = circuit.end, circuit.inputs, 0
    for at in range(1, len(rows)):
        for row in range(rows[at - 1, TRUTH] + 1, rows[at, TRUTH] + 1):
            end[row] = used
        proved = rows[at, PROVED]
        if not proved:
            continue
        groups, each = _groups(subgraph, as_int(at))
        done = 0
        for premise in subgraph.premises[subgraph.end[at - 1] : subgraph.end[at]]:
            row = rows[max(premise, ~premise), TRUTH]
            if row or premise < 0:
                inputs[used] = row if premise >= 0 else ~row
                used += 1
            if groups:
                end[proved - groups + done // each] = used
            done += premise < 0
        for row in range(proved - groups, proved):
            inputs[used] = ~row
            used += 1
        end[proved] = used
        if rows[at, TRUTH] > proved:
            inputs[used], inputs[used + 1], inputs[used + 2] = rows[at, EXCEPTION], ~proved, ~rows[at, OWN]
            used += 3 if rows[at, OWN] else 2
            end[proved + 1] = used
    return count


@inlined
def _set(circuit: Circuit, gate: int, holds: Bits) -> bool:
    """From its inputs. Returns whether that changed it."""
    result, fires = everywhere(False), everywhere(True)
    for at in range(circuit.end[gate - 1], circuit.end[gate]):
        entry = circuit.inputs[at]
        fires = fires & load(holds, max(entry, ~entry))
        if entry < 0:
            result, fires = result | fires, everywhere(True)
    differs: bool = anywhere(result ^ load(holds, gate))
    store(holds, gate, result)
    return differs


@subkernel
def close_stage(circuit: Circuit, gates: Ids, holds: Bits) -> None:
    """The least closure: a cycle starts from nothing, and is repeated until it is still."""
    for gate in gates:
        store(holds, gate, everywhere(False))
    grew = True
    while grew:
        grew = False
        for gate in gates:
            grew |= _set(circuit, gate, holds)
        grew &= len(gates) > 1


@kernel
def close(circuit: Circuit, schedule: Schedule, holds: Bits) -> None:
    for stage in range(len(schedule.end) - 1):
        close_stage(circuit, schedule.gates[schedule.end[stage] : schedule.end[stage + 1]], holds)
