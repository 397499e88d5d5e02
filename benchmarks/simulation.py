"""Simulated crowds and knowledge bases. Every function draws from the numpy generator that it is given."""

from collections import defaultdict
from io import StringIO
from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyoxigraph import parse

from oxibelief import vocabulary as v

EX = "http://example.org/"
TRIPLE = ["subject", "predicate", "object"]

# The experiment of Kasneci, Van Gael, Herbrich and Graepel (2010), section 4.
STATEMENTS, TRUE_STATEMENTS, DERIVATIONS = 1_104, 803, 329
USERS, VOTES, TASK_SIZE, MOST_TASKS = 111, 11_031, 5, 186
QUESTIONS, PUPILS = 15, 86
OWN_CHANCE = 0.69  # with what then follows by the rules, about 803 statements are true


def answers(rows):
    """A truth table for `evaluate`, from rows of subject, predicate, object (N-Triples) and truth."""
    return pd.DataFrame(rows, columns=[*TRIPLE, "truth"])


def n_triples(rows):
    """A file to load, of the first three terms of each row."""
    return StringIO("".join(f"{s} {p} {o} .\n" for s, p, o, *_ in rows))


def unrelated_statements(truths):
    return answers(
        [(f"<{EX}thing{n}>", f"<{EX}has>", f"<{EX}value{n}>", truth) for n, truth in enumerate(truths)]
    )


def crowd(random, size, *, says_true=0, says_false=0):
    """Each user's name, habit and two reliabilities. Most are right four times in five, and lean to true."""
    skill = random.normal(1.5, 0.7, size)
    leaning = random.normal(0.3, 0.5, size)
    users = pd.DataFrame({"user": [f"user{n}" for n in range(size)], "habit": None})
    users["on_true"], users["on_false"] = (1 / (1 + np.exp(-skill - side * leaning)) for side in (1, -1))
    biased = random.permutation(size)
    columns = ["habit", "on_true", "on_false"]
    users.loc[biased[:says_true], columns] = "nearly always true", 0.95, 0.08
    users.loc[biased[says_true : says_true + says_false], columns] = "nearly always false", 0.08, 0.95
    return users


def cast(random, truth, users, statements, voters):
    """A vote table in which row `voters[n]` of `users` judges row `statements[n]` of `truth`.

    Mistakes are independent. To make people share one, pass a table with that answer flipped.
    """
    judged, judges = truth.iloc[statements].reset_index(drop=True), users.iloc[voters].reset_index(drop=True)
    is_right = random.random(len(judged)) < np.where(judged.truth, judges.on_true, judges.on_false)
    return judged[TRIPLE].assign(user=judges.user, vote=judged.truth == is_right)


def even_votes(random, truth, users, rounds):
    """In each round, every statement in random order gets a vote from someone who has not yet judged it."""
    turns = np.array([random.choice(len(users), rounds, replace=False) for _ in range(len(truth))])
    statements = np.concatenate([random.permutation(len(truth)) for _ in range(rounds)])
    return cast(random, truth, users, statements, turns[statements, np.repeat(range(rounds), len(truth))])


class Experiment(NamedTuple):
    schema: list  # triples that are taken as given
    truth: pd.DataFrame  # the statements, all asserted
    users: pd.DataFrame
    votes: pd.DataFrame


def paper_experiment(random):
    """The paper's counts, with truths and votes drawn as its model D2 assumes."""
    inside = f"<{EX}locatedIn>"
    places = _nested_places(random, inside)
    true_others = TRUE_STATEMENTS - places.truth.sum()
    others = unrelated_statements(np.arange(STATEMENTS - len(places)) < true_others)
    truth = pd.concat([places, others]).sample(frac=1, random_state=random, ignore_index=True)
    users = crowd(random, USERS, says_true=5, says_false=4)
    users.loc[2, ["habit", "on_true", "on_false"]] = "nearly always true", 0.89, 0.08  # as in section 4.2
    votes = cast(random, truth, users, *_hand_out_tasks(random))
    return Experiment([(inside, v.TYPE, v.TRANSITIVE_PROPERTY)], truth, users, votes)


def _nested_places(random, inside):
    """A forest of places and all that follows from it. A place at depth d adds d choose 2 derivations."""
    above = [[] for _ in range(12)]  # each place's ancestors, nearest first
    holds, derivations = {}, 0
    while derivations < DERIVATIONS:
        parent, place = random.integers(len(above)), len(above)
        ancestors = [parent, *above[parent]]
        if len(ancestors) > 3 or derivations + comb(len(ancestors), 2) > DERIVATIONS:
            continue
        above.append(ancestors)
        derivations += comb(len(ancestors), 2)
        for level, outer in enumerate(ancestors):
            follows = any(holds[place, between] and holds[between, outer] for between in ancestors[:level])
            holds[place, outer] = follows or random.random() < OWN_CHANCE
    return answers([(f"<{EX}place{a}>", inside, f"<{EX}place{b}>", truth) for (a, b), truth in holds.items()])


def _hand_out_tasks(random):
    """Users do from one task to `MOST_TASKS`, each taking those that fewest have done."""
    tasks = np.arange(STATEMENTS) // TASK_SIZE
    takers = np.zeros(tasks[-1] + 1)
    pairs = []
    for user in range(USERS):
        count = round(MOST_TASKS / (1 + user / 28) ** 3.4)  # ends at 1, and sums to just over VOTES
        chosen = np.argsort(takers + random.random(len(takers)))[:count]
        takers[chosen] += 1
        pairs += [(statement, user) for statement in np.flatnonzero(np.isin(tasks, chosen))]
    return np.array(pairs)[random.choice(len(pairs), VOTES, replace=False)].T


def exam(random, *, trick_questions=0):
    """Every pupil answers every question, rightly 68% of the time: that gives voting the paper's 8.5 bits.

    On a trick question, the whole class is that likely to give the wrong answer.
    """
    truth = unrelated_statements(random.random(QUESTIONS) < 0.5)
    skill = random.beta(6.8, 3.2, PUPILS)
    pupils = pd.DataFrame({"user": [f"pupil{n}" for n in range(PUPILS)], "on_true": skill, "on_false": skill})
    apparent = truth.assign(truth=truth.truth ^ (truth.index < trick_questions))
    votes = cast(random, apparent, pupils, *np.indices((QUESTIONS, PUPILS)).reshape(2, -1))
    return Experiment([], truth, pupils, votes)


def superclasses(path):
    """For each subclass in an ontology file, the sorted list of itself and all classes above it."""
    parents = defaultdict(set)
    for quad in parse(path=path):
        if str(quad.predicate) == v.SUBCLASS_OF:
            parents[str(quad.subject)].add(str(quad.object))
    above = {}
    for name in sorted(parents):
        found = {name}
        while new := {parent for each in found for parent in parents.get(each, ())} - found:
            found |= new
        above[name] = sorted(found)
    return above


def typed_things(random, above, count, error_rate):
    """One asserted class a thing, some of them planted errors, and the truth of every type that follows.

    A thing with an error really belongs to another class under one of the asserted class's ancestors.
    """
    names = list(above)
    asserted, rows = [], []
    for number in range(count):
        thing = f"<{EX}thing{number}>"
        real = stated = names[random.integers(len(names))]
        if random.random() < error_rate:
            shared = random.choice([name for name in above[stated] if name != stated])
            wrong = [name for name in names if stated not in above[name]]
            real = random.choice([name for name in wrong if shared in above[name]] or wrong)
        asserted.append((thing, v.TYPE, stated))
        rows += [(thing, v.TYPE, name, name in above[real]) for name in above[stated]]
    return asserted, answers(rows)
