"""How many votes `review` saves: `python -m benchmarks.review DATA`.

Each way of choosing spends the same budget in small batches. The score is the mean negative log score, in
bits, over all statements. The hierarchies are real, with planted errors and simulated voters; the crowds are
real, and a chosen statement gets one of its recorded votes.
"""

import argparse
from collections import defaultdict
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from pyoxigraph import parse

from benchmarks.fusion import fused
from benchmarks.simulation import EX, TRIPLE, crowd, n_triples
from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from oxibelief.curation.scores import score

ERROR_RATE = 0.1
VOTERS = 20
ROUNDS = 40
REPORTED = (5, 20, 40)
VOTES_A_LINK = 2
CROWDS = ("rte", "temp", "sp_amt")
VOTES_AN_ITEM = 4
WAYS = ("review", "entropy", "random")


class Hierarchy:
    """Some nodes get a wrong parent, beside or in place of their own. What the real links entail is true."""

    def __init__(self, path, relation, random, *, keeps_real):
        links = [(str(q.subject), str(q.object)) for q in parse(path=path) if str(q.predicate) == relation]
        self.random, self.above, self.budget = random, ancestors(links), VOTES_A_LINK * len(links)
        # The wrong parent is no deeper than the right one, which makes no cycle.
        levels = defaultdict(list)
        for name in sorted({name for link in links for name in link}):
            levels[len(self.above[name])].append(name)
        self.triples = [(relation, v.TYPE, v.TRANSITIVE_PROPERTY)] if relation != v.SUBCLASS_OF else []
        self.links = [
            (
                child,
                relation,
                str(random.choice(levels[len(self.above[parent])]))
                if random.random() < ERROR_RATE
                else parent,
            )
            for child, parent in links
        ]
        if keeps_real:
            self.links = sorted({*self.links, *((child, relation, parent) for child, parent in links)})
        self.users = crowd(random, VOTERS)

    def load(self, kb):
        kb.load(n_triples(self.triples), prior=1, graph=f"{EX}schema")
        kb.load(n_triples(self.links), prior=1 - ERROR_RATE, graph=f"{EX}links")
        pairs = ancestors([(child, parent) for child, _, parent in self.links])
        relation = self.links[0][1]
        self.truth = {(x, relation, y): y in self.above[x] for x in sorted(pairs) for y in sorted(pairs[x])}
        self.asked = defaultdict(set)

    def is_open(self, triple):
        return len(self.asked[triple]) < VOTERS

    def ask(self, triple):
        user = self.users.iloc[self.random.choice([n for n in range(VOTERS) if n not in self.asked[triple]])]
        self.asked[triple].add(user.name)
        is_right = self.random.random() < (user.on_true if self.truth[triple] else user.on_false)
        return self.truth[triple] == is_right, user.user


class Replay:
    def __init__(self, folder, random):
        def triple(item):
            return f"<{EX}item/{item}>", f"<{EX}is>", f"<{EX}so>"

        self.truth = {triple(item): bool(truth) for item, truth in pd.read_csv(folder / "truth.csv").values}
        self.votes = defaultdict(list)
        for item, worker, label in (
            pd.read_csv(folder / "votes.csv").sample(frac=1, random_state=random).values
        ):
            self.votes[triple(item)].append((bool(label), worker))
        self.budget = VOTES_AN_ITEM * len(self.truth)

    def load(self, kb):
        kb.configure(prior=0.5)
        kb.load(n_triples(self.truth))

    def is_open(self, triple):
        return bool(self.votes[triple])

    def ask(self, triple):
        return self.votes[triple].pop()


def ancestors(links):
    parents, above = defaultdict(set), defaultdict(set)
    for child, parent in links:
        parents[child].add(parent)
    for name in list(parents):
        frontier = parents[name]
        while frontier:
            above[name] |= frontier
            frontier = {parent for each in frontier for parent in parents[each]} - above[name] - {name}
    return above


def preferences(way, kb, world, confidence, random):
    """Triples, in the order that this way would ask about them."""
    triples = list(world.truth)
    if way == "review":
        closed = sum(not world.is_open(triple) for triple in triples)
        return [item.statement.triple for item in kb.review(closed + world.budget // ROUNDS)]
    order = random.permutation(len(triples))
    if way == "entropy":
        order = order[np.argsort(abs(confidence[order] - 0.5), kind="stable")]
    return [triples[n] for n in order]


def curve(way, make_world, seed):
    """The bits before any vote, and after each round. Random votes count only in the rounds reported."""
    world, random = make_world(np.random.default_rng(seed)), np.random.default_rng([seed, 1])
    with KnowledgeBase() as kb:
        world.load(kb)
        ids = [kb.model.find(triple) for triple in world.truth]
        truth, bits, ballots = np.array(list(world.truth.values())), [], []
        while True:
            confidence = kb.tables.confidence[ids]
            bits.append(score(confidence, truth).bits)
            if len(bits) > ROUNDS:
                return bits
            chosen = filter(world.is_open, preferences(way, kb, world, confidence, random))
            ballots += [(*triple, *world.ask(triple)) for triple in islice(chosen, world.budget // ROUNDS)]
            if way != "random" or len(bits) in REPORTED:
                kb.vote_many(ballots)
                ballots.clear()


def compare(name, make_world, seeds, most_rounds):
    """Prints a row for each budget, and returns whether review matches random in time, and beats entropy."""
    bits = {way: np.mean([curve(way, make_world, seed) for seed in range(seeds)], axis=0) for way in WAYS}
    batch = make_world(np.random.default_rng(0)).budget // ROUNDS
    for rounds in REPORTED:
        # From this round on, review stays at or below the score that random votes end with.
        matched = 1 + max(np.flatnonzero(bits["review"] > bits["random"][rounds]), default=-1)
        share = f"{matched / rounds:.0%}" if matched <= ROUNDS else "not reached"
        scores = [f"{value:.3f}" for value in (bits["review"][0], *(bits[way][rounds] for way in WAYS))]
        print("|", " | ".join([name, f"{batch * rounds:,}", *scores, share]), "|", flush=True)
    return matched <= most_rounds and bits["review"][-1] <= bits["entropy"][-1]


def with_verdicts(folder, way, count, seed):
    """The bits over all statements with a known answer, after verdicts on so many of them, ten at a time."""
    kb, truth = fused(folder)
    answers = {
        tuple(f"<{term}>" for term in row[:3]): bool(row[3]) for row in truth[[*TRIPLE, "truth"]].to_numpy()
    }
    triples = list(answers)
    if way == "random":
        chosen = np.random.default_rng(seed).choice(len(triples), count, replace=False)
        kb.vote_many([(*triples[n], answers[triples[n]], "judge", "verdict") for n in chosen])
    for _ in range(count // 10 * (way == "review")):
        offered = (
            item.statement.triple for item in kb.review(10 if len(triples) == kb.status().asserted else 10**5)
        )
        kb.vote_many(
            [
                (*each, answers[each], "judge", "verdict")
                for each in islice(filter(answers.__contains__, offered), 10)
            ]
        )
    return kb.evaluate(truth).scores.bits


def compare_on_fusion(folder, seeds):
    print("| Data | Bits before | 100 verdicts that review chose | 150 at random |\n|---|---|---|---|")
    rows = []
    for each in sorted(path for path in folder.iterdir() if path.is_dir()):
        at_random = np.mean([with_verdicts(each, "random", 150, seed) for seed in range(seeds)])
        rows.append((with_verdicts(each, "random", 0, 0), with_verdicts(each, "review", 100, 0), at_random))
        print(f"| `{each.name}` |", " | ".join(f"{bits:.3f}" for bits in rows[-1]), "|", flush=True)
    _, chosen, at_random = means = np.mean(rows, axis=0)
    print("| Mean |", " | ".join(f"{bits:.3f}" for bits in means), "|")
    return chosen <= at_random


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=4, help="how many runs to average")
    parser.add_argument("--only", choices=("hierarchies", "crowds", "fusion"))
    parser.add_argument("--replace", action="store_true", help="let each wrong link replace a real one")
    options = parser.parse_args()
    data = options.data / "data"
    planted = partial(Hierarchy, keeps_real=not options.replace)
    hierarchies = {
        "Heritage places": partial(planted, data / "heritages/places.nt", f"<{EX}locatedIn>"),
        "DBpedia classes": partial(planted, data / "dbpedia/ontology.nt", v.SUBCLASS_OF),
    }
    columns = ["Data", "Votes", "Bits before", *WAYS, "Votes that review needs to match random"]
    print("|", " | ".join(columns), f"|\n{'|---' * len(columns)}|")
    missed = []
    if options.only in (None, "hierarchies"):
        missed += [
            name for name, make in hierarchies.items() if not compare(name, make, options.seeds, ROUNDS / 2)
        ]
    if options.only in (None, "crowds"):
        crowds = {f"Crowd `{name}`": partial(Replay, data / "crowds" / name) for name in CROWDS}
        missed += [name for name, make in crowds.items() if not compare(name, make, options.seeds, ROUNDS)]
    if options.only in (None, "fusion") and not compare_on_fusion(data / "fusion", options.seeds):
        missed.append("the extractors")
    if missed:
        raise SystemExit(f"Missed on {', '.join(missed)}")


if __name__ == "__main__":
    main()
