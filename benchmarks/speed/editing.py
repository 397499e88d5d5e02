"""The time from one edit to a query that shows its effect."""

import random
from statistics import median, quantiles
from subprocess import DEVNULL

from benchmarks.latency import votes_per_second
from benchmarks.speed.timing import report, span, timed, within
from benchmarks.speed.university import TYPE, iri
from oxibelief import KnowledgeBase
from tests.server.harness import Server, ballot

EDITS = 100


def sample(kb):
    """Asserted facts of every kind, from all over the store."""
    chance, model = random.Random(1), kb.model
    asserted = model.closure.facts.asserted.nonzero()[0]
    facts = (model.triple(statement) for statement in chance.choices(asserted, k=20 * EDITS))
    return list(dict.fromkeys(fact for fact in facts if "-" in fact[0].rpartition("/")[2]))


def latencies(facts, vote, update, ask):
    chance = random.Random(2)

    def voting(fact):
        vote(fact, chance.random() < 0.8, f"w{chance.randrange(200)}")
        assert ask(f"ASK {{ FILTER(ob:votes({', '.join(fact)}) > 0) }}")

    def inserting(fact):
        newcomer = f"{fact[0][:-1]}-new>"
        update(f"INSERT DATA {{ {newcomer} {iri('advisor')} {iri('d1-staff3')} }}")
        assert ask(f"ASK {{ FILTER(ob:confidence({newcomer}, {TYPE}, {iri('Person')}) > 0) }}")

    def deleting(fact):
        update(f"DELETE DATA {{ {' '.join(fact)} }}")
        assert ask(f"ASK {{ FILTER(!COALESCE(ob:isAsserted({', '.join(fact)}), false)) }}")

    edits = {"A vote": voting, "An inserted fact": inserting, "A deleted fact": deleting}
    return {
        name: [timed(lambda edit=edit: edit(facts.pop()))[0] for _ in range(EDITS + 1)][1:]
        for name, edit in edits.items()
    }


def in_python(store):
    with KnowledgeBase(store) as kb:
        facts = sample(kb)
        times = latencies(facts, lambda fact, value, by: kb.vote(*fact, value, by=by), kb.update, kb.query)
    return times, facts


def compare(store, smaller_store, rebuild):
    def against_rebuild(work, times, share):
        ours = (
            f"{span(median(times))}; 99th percentile {span(quantiles(times, n=100, method='inclusive')[-1])}"
        )
        outcome = f"1/{rebuild / median(times):,.0f} of that; at most 1/{share:,}"
        report(work, ours, f"Loading: {span(rebuild)}", outcome, median(times) <= rebuild / share)

    times, facts = in_python(store)
    for name, smaller in in_python(smaller_store)[0].items():
        against_rebuild(f"{name}, in Python", times[name], 1000)
        within("The same", median(times[name]), median(smaller), "A tenth of the data", 2)
    with Server(store, stderr=DEVNULL) as server, server.client() as client:
        times = latencies(
            facts,
            lambda fact, value, by: client.vote(ballot(*fact, vote=value, by=by)).json(),
            client.update,
            lambda query: client.query(query).json()["boolean"],
        )
        for name, seconds in times.items():
            against_rebuild(f"{name}, over HTTP", seconds, 150)
        rate = votes_per_second(server, facts)
        report("Votes from 16 HTTP clients", f"{rate:.0f} a second", outcome="at least 200", met=rate >= 200)
