"""Scored candidate facts under a one-to-one property and 100 disjoint classes. Linux only.

python -m benchmarks.speed.constraints [--size CANDIDATES]
"""

import argparse
from pathlib import Path
from random import Random
from statistics import mean, median
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit, logit

from benchmarks.speed import loading, stages
from benchmarks.speed.timing import isolated, report, span, timed, typical, within
from oxibelief import KnowledgeBase
from tests.core.support import HEADER, PREFIXES

CLASSES = [f":Class{n}" for n in range(100)]
SCHEMA = f"""{HEADER}
:matches a owl:FunctionalProperty, owl:InverseFunctionalProperty .
[] a owl:AllDisjointClasses ; owl:members ({" ".join(CLASSES)}) .
"""
MATCHES, TYPES = 3, 2  # candidates for each thing
VOTES, CHECKED = 1000, 30_000  # enough votes to start teaching the priors
PENALTY = 0.01  # of a violation, at the default strength
MOST_GROWTH = 13


def candidates(size):
    """Triples with a score and a truth. Wrong matches are drawn from all things, so all are one component."""
    random, things = Random(0), size // (MATCHES + TYPES)
    for n in range(things):
        others = [(n + gap) % things for gap in (0, *random.sample(range(1, things), MATCHES - 1))]
        groups = {":matches": [f":b{other}" for other in others], "rdf:type": random.sample(CLASSES, TYPES)}
        for predicate, values in groups.items():
            for rank, value in enumerate(values):
                score = random.betavariate(*((3, 4) if rank else (4, 3)))
                yield (f":a{n}", predicate, value), round(0.1 + 0.8 * score, 3), rank == 0


def write(path, annotation, rows):
    with path.open("w") as file:
        file.write(SCHEMA)
        file.writelines(f"{' '.join(triple)} {{| {annotation} {number} |}} .\n" for triple, number in rows)
    return [path]


def by_messages(priors, *groupings):
    """The posteriors of rivals by belief propagation: exact for one group, and close on a sparse graph."""
    messages = np.zeros((len(groupings), len(priors)))
    for _ in range(200):
        for message, group in zip(messages, groupings, strict=True):
            cavity = expit(logit(priors) + messages.sum(axis=0) - message)
            terms = (np.log1p(-cavity * share) for share in (1, 1 - PENALTY))
            none, penalised = (np.bincount(group, term)[group] - term for term in terms)
            message[:] = -np.log(1 / PENALTY + np.exp(none - penalised) * (1 - 1 / PENALTY))
    return expit(logit(priors) + messages.sum(axis=0))


def errors(store, size):
    """Of the matches' confidences, and of the types', of which each thing has just two."""
    found = {}
    with KnowledgeBase(store) as kb:
        for predicate, sides in (":matches", (0, 2)), ("rdf:type", (0,)):
            triples, scores, _ = zip(*(r for r in candidates(size) if r[0][1] == predicate), strict=True)
            groupings = (np.unique([t[side] for t in triples], return_inverse=True)[1] for side in sides)
            expected = by_messages(np.array(scores), *groupings)[:CHECKED]
            found[predicate] = np.abs([kb.confidence(*t) for t in triples[:CHECKED]] - expected)
    return found


def voting(store, size):
    """The seconds until each vote shows."""
    rows, random, seconds = list(candidates(size)), Random(1), []
    with KnowledgeBase(store) as kb:
        for triple, _, truth in random.sample(rows, VOTES + 1):

            def vote(triple=triple, truth=truth):
                kb.vote(*triple, truth, by=f"w{random.randrange(20)}")
                assert kb.query(f"ASK {{ FILTER(ob:votes({', '.join(triple)}) > 0) }}")

            seconds.append(timed(vote)[0])
    return seconds[1:]


def many_groups(scratch, size):
    files = write(scratch / "candidates.ttl", "ob:score", (row[:2] for row in candidates(size)))
    _, closing, inferring = isolated(stages.our_stages, files)[0]
    quads, writing = loading.writing_alone(files, scratch / "quads")
    work = f"{size:,} candidates: evidence and constraints {span(closing)}, inference {span(inferring)}"
    within(work, closing + inferring, writing, f"Two-thread bulk load of {quads:,} quads", 2)
    (_, seconds, _), peak = isolated(loading.our_load, files, scratch / "kb")
    report("Files to a store", f"{span(seconds)}, {peak:.2f} GB", outcome="under 3 GB", met=peak < 3)
    for predicate, error in isolated(errors, scratch / "kb", size)[0].items():
        ours, met = (
            f"mean {error.mean():.4f}, worst {error.max():.3f}",
            error.mean() <= 0.01 and error.max() <= 0.05,
        )
        report(f"Error of `{predicate}`", ours, "Belief propagation", "at most 0.01 and 0.05", bool(met))
    seconds = isolated(voting, scratch / "kb", size)[0]
    ours = f"{span(median(seconds))}; mean {span(mean(seconds))}; slowest of {VOTES:,} {span(max(seconds))}"
    ours += f"; median of the second half {span(median(seconds[VOTES // 2 :]))}"
    report("A vote there", ours, outcome="at most 100 ms", met=median(seconds) <= 0.1)


def one_group(scratch, size):
    priors = np.random.default_rng(0).uniform(0.05, 0.95, size).round(3)
    rivals = [(":a", ":matches", f":b{n}") for n in range(size)]
    parts = stages.read(write(scratch / "rivals.ttl", "ob:prior", zip(rivals, priors, strict=True)))

    def infer():
        model, changed = stages.modelled(parts)
        model.infer(changed)
        return model

    seconds, model = typical(infer, 3)
    ids = [model.find(tuple(f"<{PREFIXES['']}{name[1:]}>" for name in rival)) for rival in rivals[:1000]]
    error = np.abs(model.engine.confidence[ids] - by_messages(priors, np.zeros(size, int))[:1000]).max()
    return seconds, float(error)


def growing_group(scratch, size):
    before = None
    for n in (size // 1000, size // 100, size // 10):
        seconds, error = isolated(one_group, scratch, n)[0]
        if before is not None:
            within(f"One group of {n:,} rivals", seconds, before, "A tenth of them", MOST_GROWTH)
            report("Its worst error", f"{error:.4f}", "The exact posterior", "under 0.001", error < 0.001)
        before = seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="the largest group has a tenth of these")
    size = parser.parse_args().size
    print("| Work | Oxibelief | Beside | Outcome |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        many_groups(Path(scratch), size)
        growing_group(Path(scratch), size)


if __name__ == "__main__":
    main()
