import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from oxibelief import Ballot, InputError
from oxibelief.server.group_commit import GroupCommit
from tests.server.harness import ballot

SHOWN = "SELECT (ob:confidence(:wren, rdf:type, :Skiff) AS ?c) (ob:votes(:wren, rdf:type, :Skiff) AS ?n) {}"


def test_a_vote_is_cast_changed_and_withdrawn(client):
    confidences = []
    for value, count in ((True, "1"), (False, "1"), (None, "0")):
        confidences.append(client.vote(ballot(vote=value, by="Åsa")).json()["confidence"])
        ((shown, votes),) = client.rows(SHOWN)
        assert (float(shown), votes) == (confidences[-1], count)
    assert confidences[0] > confidences[2] > confidences[1]


def test_a_batch_is_all_or_nothing(client):
    good = [
        ballot(vote=True, by="ana"),
        ballot(":wren", ":berths", 3, belief=0.2, by="bot"),
        ballot(":no", vote=True, by="ana"),
    ]
    refused = client.vote([*good, ballot(vote="yes", by="bo")])
    assert refused.status == 400 and refused.text.startswith("Item 4:")
    assert not client.ask("?r ob:by ?anyone")
    assert [each["confidence"] is None for each in client.vote(good).json()] == [False, False, True]
    assert client.vote([]).json() == []


def test_a_malformed_vote_is_refused(client):
    bodies = (
        *(
            3,
            None,
            {},
            ballot(by="ana"),
            ballot(vote=True),
            ballot(vote=1, by="ana"),
            ballot(vote=True, by=""),
        ),
        *(ballot(vote=True, verdict=True, by="ana"), ballot(belief=2, by="ana"), ballot(vote=True, by=["a"])),
        *(ballot("a b", vote=True, by="ana"), ballot(object=None, vote=True, by="ana")),
        *(ballot(object="\ud800", vote=True, by="ana"), ballot(object=10**400, vote=True, by="\0", extra=1)),
    )
    assert [client.vote(body).status for body in bodies] == [400] * len(bodies)
    assert client.send("POST", "/votes", "[" * 100_000, "application/json").status == 400
    assert client.send("POST", "/votes", "{}", "text/plain").status == 415


def test_each_of_many_clients_reads_its_own_vote(client, server):
    def take_part(number):
        with server.client() as own:
            for value in ("true", "false", "true"):
                own.vote(ballot(vote=value == "true", by=f"u{number}")).json()
                assert own.rows(f"SELECT ?v {{ ?r ob:by <urn:oxibelief:user:u{number}> ; ob:vote ?v }}") == [
                    (value,)
                ]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(take_part, range(8)))
    assert client.rows(SHOWN)[0][1] == "8"


def test_votes_that_wait_share_one_write_and_not_each_others_faults(kb):
    entered, release, writes = threading.Event(), threading.Event(), []

    @contextmanager
    def writing():
        writes.append(None)
        entered.set()
        release.wait()
        yield kb

    def cast_behind_a_write(values):
        for event in (entered, release):
            event.clear()
        writes.clear()
        first = box.post([])
        entered.wait()
        receipts = [box.post([Ballot(":a", ":b", ":c", value, f"u{n}")]) for n, value in enumerate(values)]
        release.set()
        return [receipt.exception() for receipt in (first, *receipts)][1:]

    box = GroupCommit(writing)
    assert cast_behind_a_write([True] * 10) == [None] * 10 and len(writes) == 2
    assert list(map(type, cast_behind_a_write([False, "maybe", False]))) == [
        type(None),
        InputError,
        type(None),
    ]
    assert len(list(kb.query("SELECT * { ?r ob:vote false }"))) == 2
    box.close()
    with pytest.raises(Exception, match="stopping"):
        box.post([])
