"""Ground programs with no RDF round them: their posterior by enumeration, and by the solver."""

from dataclasses import dataclass, field

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.program import Origin
from oxibelief.inference.rules import Reasoner
from oxibelief.inference.unaries import Unaries
from tests.inference.problems import problem_of


@dataclass
class Program:
    own: list = field(default_factory=list)
    weight: list = field(default_factory=list)
    exception: list = field(default_factory=list)
    clauses: list = field(default_factory=list)  # of a conclusion and its premises

    def atom(self, *bodies, own=0.0, weight=0.0, exception=0.0):
        self.clauses += [(len(self.own), tuple(body)) for body in bodies]
        self.own.append(own)
        self.weight.append(weight)
        self.exception.append(exception)
        return len(self.own) - 1

    def enumerated(self):
        """Which worlds each atom holds in, and each world's probability."""
        chances = np.array([self.own, self.exception]).ravel()
        uncertain = np.flatnonzero((chances > 0) & (chances < 1))
        is_on = np.repeat(chances[:, None] == 1, 1 << len(uncertain), axis=1)
        is_on[uncertain] = np.arange(is_on.shape[1]) >> np.arange(len(uncertain))[:, None] & 1
        mass = np.where(is_on, chances[:, None], 1 - chances[:, None]).prod(axis=0)
        holds, is_exception = np.split(is_on, 2)
        before = -1
        while before < (before := holds.sum()):
            for conclusion, body in self.clauses:
                holds[conclusion] |= holds[list(body)].all(axis=0) & ~is_exception[conclusion]
        mass *= np.exp((scores := np.array(self.weight) @ holds) - scores.max())
        return holds, mass / mass.sum()


class Solved:
    def __init__(self, program, **options):
        self.program, self._reasoner = program, Reasoner(ModelOptions(**options))
        self.confidence, self._derivations, self._read = np.zeros(0), Derivations(), 0
        self.update(None)

    def update(self, changed):
        """After a change to these atoms of the program. Returns those that may have moved."""
        program = self.program
        for conclusion, body in program.clauses[self._read :]:
            self._derivations.add(np.array([conclusion]), np.array([body]))
        self._read, problem = len(program.clauses), problem_of(len(program.own), 0)
        problem.origin[:] = Origin.PRIOR
        self._problem = type(problem)(**vars(problem) | {"derivations": self._derivations})
        own, exception, weight = (
            np.array(each, float) for each in (program.own, program.exception, program.weight)
        )
        self._chances = Unaries(own, exception, weight, weight != 0, 0 * weight)
        region = self._reasoner.focus(self._problem, self._chances, changed and np.array(changed, np.int32))
        region.sweep(self._chances)
        region.settle(self._chances)
        moved, confidences = region.finish(self._chances)
        self.confidence = np.append(self.confidence, np.zeros(len(own) - len(self.confidence)))
        self.confidence[moved], self.converged = confidences, region.converged
        return moved

    def all_hold(self, *atoms):
        return self._reasoner.all_hold(self._problem, self._chances, np.array(atoms, np.int32))

    def any_holds(self, *atoms):
        return self._reasoner.any_holds(self._problem, self._chances, np.array(atoms, np.int32))

    def breakdown(self, atom):
        return self._reasoner.breakdown(self._problem, self._chances, atom)

    def method(self, atom):
        return self.breakdown(atom).method


def star(size, hubs=1, weight=0.1):
    """Conclusions that each need all the hubs and a fact of their own. Their evidence leaves the hubs open.

    Returns the program, the hubs, the conclusions, and the posteriors of a hub, of a conclusion and of two.
    """
    fact, lift = 0.7, 0.7 * np.exp(weight) + 0.3
    pull = lift**size
    prior = (1 / (1 + pull)) ** (1 / hubs)  # so that they all hold with probability 1/2
    program = Program()
    shared = [program.atom(own=prior) for _ in range(hubs)]
    conclusions = [program.atom([*shared, program.atom(own=fact)], weight=weight) for _ in range(size)]
    given = fact * np.exp(weight) / lift
    hub = 0.5 + 0.5 * (prior - prior**hubs) / (1 - prior**hubs)
    return program, shared, conclusions, (hub, given / 2, given**2 / 2)


def ring(size, random):
    """Facts in a circle, of which no two neighbours should both hold, as under a constraint.

    Returns the program, and the facts' posteriors by transfer matrices.
    """
    program = Program()
    facts = [program.atom(own=random.choice([0.3, 0.6, 0.9])) for _ in range(size)]
    for fact in facts:
        program.atom([fact, (fact + 1) % size], weight=np.log(0.05))
    return program, lambda: _round_the_ring(program, size)


def _round_the_ring(program, size):
    odds = [p / (1 - p) * np.exp(w) for p, w in zip(program.own[:size], program.weight, strict=False)]
    steps = [
        np.array([[1, 1], [o, o * np.exp(w)]]) for o, w in zip(odds, program.weight[size:], strict=False)
    ]
    before, after = [np.eye(2)], [np.eye(2)]
    for step, other in zip(steps, reversed(steps), strict=True):
        before.append(before[-1] @ step / (before[-1] @ step).sum())
        after.append(other @ after[-1] / (other @ after[-1]).sum())
    loops = [after[size - at] @ before[at] for at in range(size)]
    return np.array([loop[1, 1] / loop.trace() for loop in loops])
