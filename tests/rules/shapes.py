"""Random knowledge bases in the shapes that ontologies have."""

from dataclasses import dataclass, field
from random import Random

from tests.core.brute_force import CLASS, DOMAIN, PROPERTY, RANGE, TRANSITIVE, TYPE, closure
from tests.core.support import turtle

WITHIN = ":within"
DECLARATION = (WITHIN, TYPE, TRANSITIVE)
_PRIORS = (0.1, 0.5, 0.7, 0.9)
_BELIEFS = (0.03, 0.2, 0.8, 0.97)


@dataclass
class Case:
    priors: dict  # for each asserted triple, its ob:prior; None for an axiom that has none
    beliefs: dict = field(default_factory=dict)
    verdicts: dict = field(default_factory=dict)

    def file(self):
        lines = [
            " ".join(triple) + ("" if prior is None else f" {{| ob:prior {prior} |}}")
            for triple, prior in self.priors.items()
        ]
        for kind, reports in ("belief", self.beliefs), ("verdict", self.verdicts):
            lines += [
                f"<< {' '.join(t)} >> ob:{kind} {str(v).lower()} ; ob:by :ana" for t, v in reports.items()
            ]
        return turtle("".join(f"{line} .\n" for line in lines))


def _classes(random, *, second_parents=0, cycles=0, uncertain=False):
    parents = [(child, random.randint(child + 1, 9)) for child in range(9)]
    parents += [tuple(sorted(random.sample(range(10), 2))) for _ in range(second_parents)]
    parents += [pair[::-1] for pair in random.sample(parents, cycles)]
    priors = {(f":C{a}", CLASS, f":C{b}"): random.choice(_PRIORS) if uncertain else None for a, b in parents}
    for relation, kind in (":r", DOMAIN), (":r", RANGE), (":s", DOMAIN), (":s", RANGE), (":q", DOMAIN):
        priors[relation, kind, f":C{random.randrange(10)}"] = None
    facts = [(":x", TYPE, f":C{n}") for n in random.sample(range(10), 3)] + [
        (":x", ":r", ":y"),
        (":x", ":s", ":y"),
    ]
    return priors | {(":r", PROPERTY, ":q"): None} | {fact: random.choice(_PRIORS) for fact in facts}


def _places(random, size, *, second_parents=0, cycles=0, reach=3, name="n"):
    def link(child):
        return child, random.randint(child + 1, min(child + reach, size - 1))

    links = [link(child) for child in range(size - 1)]
    links += [link(child) for child in random.sample(range(size - 1), second_parents)]
    links += [link(child)[::-1] for child in random.sample(range(size - 1), cycles)]
    return {(f":{name}{a}", WITHIN, f":{name}{b}"): random.choice(_PRIORS) for a, b in links} | {
        DECLARATION: None
    }


def _clique(random):
    prior = random.choice([0.15, 0.3])
    return {(f":n{a}", WITHIN, f":n{b}"): prior for a in range(8) for b in range(8) if a != b} | {
        DECLARATION: None
    }


# Small enough to enumerate.
FAMILIES = {
    "classes": lambda random: _classes(random, second_parents=3),
    "classes-equivalent": lambda random: _classes(random, second_parents=2, cycles=2),
    "classes-uncertain": lambda random: _classes(random, uncertain=True),
    "transitive-tree": lambda random: _places(random, 8),
    "transitive-dag": lambda random: _places(random, 8, second_parents=5),
    "transitive-cyclic": lambda random: _places(random, 8, second_parents=3, cycles=3),
}
LARGE = {
    "hierarchy": lambda random: _places(random, 25, second_parents=20),
    "clique": _clique,
}
# Small enough to enumerate, with room for much feedback.
CROWDED = {
    "crowded-hierarchy": lambda random: _places(random, 14, second_parents=4, reach=2),
    "crowded-cycles": lambda random: _places(random, 13, second_parents=2, cycles=3, reach=2),
}


def with_feedback(random, priors, beliefs=4, verdicts=0):
    """Verdicts go only where a world can meet them: on derived statements, which have exceptions."""
    statements = sorted(closure(priors)[0] - {DECLARATION})
    derived = [triple for triple in statements if triple not in priors]
    return Case(
        priors,
        {
            triple: random.choice(_BELIEFS)
            for triple in random.sample(statements, min(beliefs, len(statements)))
        },
        {triple: random.random() < 0.5 for triple in random.sample(derived, verdicts)},
    )


def case(shape, seed, **feedback):
    random = Random(f"{shape} {seed}")
    return with_feedback(random, (FAMILIES | LARGE | CROWDED)[shape](random), **feedback)


def pieces_under_one_declaration(seed, count=40):
    """Cases that have nothing in common but an uncertain declaration."""
    random = Random(seed)
    pieces = [_places(random, 6, second_parents=3, name=f"p{piece}n") for piece in range(count)]
    return [with_feedback(random, piece | {DECLARATION: 0.9}, beliefs=3) for piece in pieces]


def merged(cases):
    return Case(*({k: v for each in cases for k, v in vars(each)[name].items()} for name in vars(cases[0])))
