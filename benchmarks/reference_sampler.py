"""The posterior of docs/model.md by single-site Metropolis sampling. It shares no code with the product.

A statement holds if its own variable is on, or if its exception variable is off and all the premises of one
of its derivations hold. A world is the least such set, and weighs exp(the sum of its statements' weights).

A step draws one variable afresh from its prior, so it is accepted by the ratio of the two worlds' weights.
Only the variables that some weight rests on are in the chain. The others follow their priors, and are drawn
for each kept sample, whose closure is then computed from nothing.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

OWN, EXCEPTION = 0, 1
VERDICT = 40.0  # stands for an infinite weight
WARM_UP, THINNING = 2_000, 2  # sweeps before the first kept sample, and from one to the next
WORD = 64  # kept samples are closed together, one to a bit

# Without reference counts, which would cost more than the work. Such a function cannot allocate.
step = njit(_nrt=False)


class Program(NamedTuple):
    own: np.ndarray  # for each statement, the probability that it holds in its own right
    exception: np.ndarray  # the probability that its derivations do not make it hold
    weight: np.ndarray  # the log-odds of the evidence on it
    conclusion: np.ndarray  # for each derivation
    start: np.ndarray  # derivation d has the premises `premises[start[d] : start[d + 1]]`
    premises: np.ndarray


class Chain(NamedTuple):
    program: Program
    statements: np.ndarray  # those that some weight rests on
    proofs_start: np.ndarray
    proofs: np.ndarray  # for each of them, the derivations that conclude it
    uses_start: np.ndarray
    uses: np.ndarray  # and those that have it as a premise and conclude another of them
    is_on: np.ndarray  # by [statement, OWN or EXCEPTION]
    holds: np.ndarray
    reason: np.ndarray  # the derivation by which each came to hold, unless it did in its own right
    lost: np.ndarray  # room for the statements that a step retracts
    gained: np.ndarray  # and for those that it derives


def two_chains(program, *, within=0.03, fewest=4_096, most=65_536):
    """Each statement's confidence by two chains, which run until 99.9% agree or `most` samples are kept."""
    program = program._replace(weight=program.weight.clip(-VERDICT, VERDICT))
    prior = np.column_stack([program.own, program.exception])
    _seed(0)
    chains = [_warm_chain(program, prior, start_full) for start_full in (False, True)]
    counts = np.zeros((len(chains), len(prior)))
    for kept in range(WORD, most + 1, WORD):
        for count, chain in zip(counts, chains, strict=True):
            count += np.bitwise_count(_closure(program, _keep_samples(chain, prior)))
        if kept % fewest == 0 and np.mean(np.abs(counts[0] - counts[1]) <= within * kept) >= 0.999:
            break
    return counts / kept


def _warm_chain(program, prior, start_full):
    """The weights rise from nothing, so that the chain does not stay with the first explanation it finds."""
    chain = _chain(program, start_full)
    for done in range(WARM_UP):
        _sweep(chain, prior, 1, min(1.0, 2 * done / WARM_UP))
    return chain


def _chain(program, start_full):
    """A chain that starts with as many statements holding as can, or as few."""
    size = len(program.own)
    derivation = np.repeat(np.arange(len(program.conclusion)), np.diff(program.start))  # of each premise
    matters = program.weight != 0
    while (found := matters[program.conclusion[derivation]] & ~matters[program.premises]).any():
        matters[program.premises[found]] = True
    used = matters[program.conclusion[derivation]]
    if start_full:
        is_on = np.column_stack([program.own > 0, program.exception == 1])
    else:
        is_on = np.column_stack([program.own == 1, program.exception > 0])
    chain = Chain(
        program,
        np.flatnonzero(matters),
        *_grouped(program.conclusion, np.arange(len(program.conclusion)), size),
        *_grouped(program.premises[used], derivation[used], size),
        is_on,
        np.zeros(size, np.bool_),
        np.full(size, -1),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
    )
    _derive_all(chain)
    return chain


def _grouped(keys, values, size):
    return np.append(0, np.bincount(keys, minlength=size).cumsum()), values[np.argsort(keys)]


@njit
def _seed(seed):
    np.random.seed(seed)


@njit
def _closure(program, is_on):
    """The least closure in each bit's world: apply every derivation until none adds anything."""
    holds, grew = is_on[:, OWN].copy(), True
    while grew:
        grew = False
        for derivation, conclusion in enumerate(program.conclusion):
            fires = ~is_on[conclusion, EXCEPTION] & ~holds[conclusion]
            for at in range(program.start[derivation], program.start[derivation + 1]):
                fires &= holds[program.premises[at]]
            if fires:
                holds[conclusion] |= fires
                grew = True
    return holds


@njit
def _keep_samples(chain, prior):
    """Every variable's values in a word of samples: from the chain if it has them, or else from the prior."""
    kept, in_chain = np.zeros(prior.shape, np.uint64), np.zeros(len(prior), np.bool_)
    in_chain[chain.statements] = True
    for bit in range(WORD):
        _sweep(chain, prior, THINNING, 1.0)
        for statement in range(len(prior)):
            for kind in (OWN, EXCEPTION):
                is_on = chain.is_on[statement, kind] if in_chain[statement] else _draw(prior[statement, kind])
                kept[statement, kind] |= np.uint64(is_on) << np.uint64(bit)
    return kept


@step
def _draw(probability):
    return probability == 1 or (probability > 0 and np.random.random() < probability)


@step
def _sweep(chain, prior, times, strength):
    for _ in range(times):
        for statement in chain.statements:
            for kind in (OWN, EXCEPTION):
                if _draw(prior[statement, kind]) != chain.is_on[statement, kind]:
                    _try_flip(chain, statement, kind, strength)


@step
def _try_flip(chain, statement, kind, strength):
    change = _flip(chain, statement, kind)
    if change < 0 and np.random.random() >= np.exp(strength * change):
        _flip(chain, statement, kind)


@step
def _flip(chain, statement, kind):
    """Flip a variable and mend the closure, by deleting and rederiving. Say what weight the world gains."""
    chain.is_on[statement, kind] ^= True
    helps = chain.is_on[statement, kind] == (kind == OWN)
    if helps == chain.holds[statement]:
        return 0.0
    lost = gained = 0
    if helps:
        gained = _derive(chain, statement, gained)
    else:
        lost = _retract(chain, statement)
        for at in range(lost):
            gained = _derive(chain, chain.lost[at], gained)

    change = 0.0
    for at in range(gained):
        change += chain.program.weight[chain.gained[at]]
    for at in range(lost):
        change -= chain.program.weight[chain.lost[at]]
    return change


@step
def _retract(chain, statement):
    """Retract it and all that came to hold by it, so that no cycle supports itself. Say how many."""
    if chain.is_on[statement, OWN]:
        return 0
    chain.holds[statement], chain.lost[0] = False, statement
    done, count = 0, 1
    while done < count:
        premise = chain.lost[done]
        for at in range(chain.uses_start[premise], chain.uses_start[premise + 1]):
            conclusion = chain.program.conclusion[chain.uses[at]]
            rests_on_it = chain.reason[conclusion] == chain.uses[at] and not chain.is_on[conclusion, OWN]
            if rests_on_it and chain.holds[conclusion]:
                chain.holds[conclusion], chain.lost[count] = False, conclusion
                count += 1
        done += 1
    return count


@step
def _derive_all(chain):
    for statement in chain.statements:
        _derive(chain, statement, 0)


@step
def _derive(chain, statement, count):
    """If it can now hold, add it and all that follows to the `count` statements gained. Say the new count."""
    if chain.holds[statement]:
        return count
    chain.reason[statement] = _proof(chain, statement)
    if chain.reason[statement] < 0 and not chain.is_on[statement, OWN]:
        return count
    chain.holds[statement], chain.gained[count] = True, statement
    done, count = count, count + 1
    while done < count:
        premise = chain.gained[done]
        for at in range(chain.uses_start[premise], chain.uses_start[premise + 1]):
            conclusion = chain.program.conclusion[chain.uses[at]]
            if not chain.holds[conclusion] and _fires(chain, chain.uses[at]):
                chain.holds[conclusion], chain.gained[count] = True, conclusion
                chain.reason[conclusion] = chain.uses[at]
                count += 1
        done += 1
    return count


@step
def _proof(chain, statement):
    """A derivation of it that fires, or -1."""
    for at in range(chain.proofs_start[statement], chain.proofs_start[statement + 1]):
        if _fires(chain, chain.proofs[at]):
            return chain.proofs[at]
    return -1


@step
def _fires(chain, derivation):
    program = chain.program
    for at in range(program.start[derivation], program.start[derivation + 1]):
        if not chain.holds[program.premises[at]]:
            return False
    return not chain.is_on[program.conclusion[derivation], EXCEPTION]
