"""The time from one edit to a query that shows its effect."""

import random
from statistics import median, quantiles
from subprocess import DEVNULL
from time import sleep

from benchmarks.latency import votes_per_second
from benchmarks.speed.timing import report, span, timed, within
from benchmarks.speed.university import RDFS, TYPE, iri
from oxibelief import KnowledgeBase
from tests.server.harness import Server, ballot

EDITS = 100
VOTE_SECONDS = 0.02
PAUSE_SECONDS = 5  # in which earlier follow-up work ends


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


def sweeping(server):
    """A vote on an axiom from which a statement follows for each `takes`, to a ranking that shows it."""
    axiom = iri("takes"), f"<{RDFS}subPropertyOf>", iri("attends")
    pattern = f"?s {iri('attends')} ?o {{| ob:confidence ?c |}}"
    best = f"SELECT ?c {{ {pattern} }} ORDER BY DESC(?c) LIMIT 1"
    with server.client() as client:

        def vote():
            client.vote(ballot(*axiom, vote=False, by="editor")).json()
            return client.rows(best)

        client.update(f"INSERT DATA {{ {' '.join(axiom)} {{| ob:prior 0.9 |}} }}")
        ((moved,),) = client.rows(f"SELECT (COUNT(*) AS ?n) {{ ?s {iri('attends')} ?o }}")
        before = client.rows(best)
        client.ask("GRAPH ob:beliefs { ?s ?p ?o }")  # which waits for them
        sleep(PAUSE_SECONDS)
        seconds, after = timed(vote)
        assert after < before
        report(
            f"A vote that moves {int(moved):,} statements, over HTTP",
            span(seconds),
            "",
            "at most 2 s",
            seconds < 2,
        )
        report(
            "Then ob:beliefs shows it", span(timed(lambda: client.ask("GRAPH ob:beliefs { ?s ?p ?o }"))[0])
        )


def compare(store, smaller_store):
    def summarise(work, times):
        slowest = quantiles(times, n=100, method="inclusive")[-1]
        target = (f"at most {span(VOTE_SECONDS)}", median(times) <= VOTE_SECONDS) if "vote" in work else ()
        report(work, f"{span(median(times))}; 99th percentile {span(slowest)}", "", *target)

    times, facts = in_python(store)
    for name, smaller in in_python(smaller_store)[0].items():
        summarise(f"{name}, in Python", times[name])
        within("The same", median(times[name]), median(smaller), "A tenth of the data", 2)
    with Server(store, stderr=DEVNULL) as server:
        with server.client() as client:
            times = latencies(
                facts,
                lambda fact, value, by: client.vote(ballot(*fact, vote=value, by=by)).json(),
                client.update,
                lambda query: client.query(query).json()["boolean"],
            )
        for name, seconds in times.items():
            summarise(f"{name}, over HTTP", seconds)
        rate = votes_per_second(server, facts)
        report("Votes from 16 HTTP clients", f"{rate:.0f} a second", outcome="at least 200", met=rate >= 200)
        sweeping(server)
