"""Query latency beside `oxigraph serve` (pip install oxigraph), and how fast votes get in.

python -m benchmarks.latency DATA [--store KB]
"""

import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.served import Voter, arguments, make_store, seconds
from oxibelief import KnowledgeBase
from tests.server.harness import ENDLESS, Client, Server, eventually

CLIENTS = 16


@contextmanager
def oxigraph(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    program = shutil.which("oxigraph", path=Path(sys.executable).parent) or "oxigraph"
    command = [program, "serve", "--location", folder, "--bind", "{}:{}".format(*address)]

    def listens():
        with suppress(ConnectionError), socket.create_connection(address):
            return True

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(listens)
            with closing(Client("http://{}:{}".format(*address))) as client:
                yield client
        finally:
            process.terminate()


def query_latencies(server, peer, triples):
    """Median seconds for Oxigraph, for Oxibelief, and for Oxibelief beside a slow query."""
    queries = [f"SELECT ?p ?o {{ {subject} ?p ?o }}" for subject, _, _ in triples[:200]]
    same_graph = "/query?default-graph-uri=urn:oxibelief:statements"
    times = [], [], []
    with server.client() as client:
        assert all(len(peer.rows(q, same_graph)) == len(client.rows(q)) > 0 for q in queries)
        for _ in range(5):
            times[0].extend(seconds(lambda q=q: peer.query(q, same_graph).json()) for q in queries)
            times[1].extend(seconds(lambda q=q: client.query(q).json()) for q in queries)
            with server.client() as slow:
                slow.connection.request(
                    "POST", "/sparql", ENDLESS, {"Content-Type": "application/sparql-query"}
                )
                time.sleep(0.2)
                times[2].extend(seconds(lambda q=q: client.query(q).json()) for q in queries)
            time.sleep(1)  # for the killed worker's replacement to start
    return map(median, times)


def vote_to_query(server, triples):
    with server.client() as client:
        voter = Voter(client, "single", triples)

        def vote_and_see():
            assert voter.sees(*voter.vote())

        vote_and_see()
        return [seconds(vote_and_see) for _ in range(100)]


def votes_per_second(server, triples, duration=10):
    end = time.monotonic() + duration

    def keep_voting(number):
        with server.client() as client:
            voter, count = Voter(client, f"many{number}", triples), 0
            while time.monotonic() < end:
                voter.vote()
                count += 1
            return count

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(keep_voting, range(CLIENTS))) / (duration + time.monotonic() - end)


def main():
    options = arguments(__doc__).parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        triples = make_store(options, scratch / "kb")
        with KnowledgeBase(scratch / "kb") as kb:
            kb.backup(scratch / "copy")
        server = stack.enter_context(Server(scratch / "kb"))
        with oxigraph(scratch / "copy") as peer:
            theirs, idle, busy = query_latencies(server, peer, triples)
        shown = vote_to_query(server, triples)
        rate = votes_per_second(server, triples)
    slowest = quantiles(shown, n=100, method="inclusive")[-1]
    rows = [
        ("Small query, oxigraph serve", f"{theirs * 1000:.2f} ms", True),
        (
            "Small query",
            f"{idle * 1000:.2f} ms, {idle / theirs:.1f} times that (at most 10)",
            idle <= 10 * theirs,
        ),
        (
            "Beside a slow query",
            f"{busy * 1000:.2f} ms, {busy / idle:.1f} times idle (at most 3)",
            busy <= 3 * idle,
        ),
        (
            "Vote, then a query that shows it",
            f"median {median(shown) * 1000:.0f} ms, 99th percentile {slowest * 1000:.0f} ms",
            True,
        ),
        (
            f"Votes from {CLIENTS} clients",
            f"{rate:.0f} a second; `speed` checks it at a million triples",
            True,
        ),
    ]
    for name, figure, met in rows:
        print(f"{name:34}{figure}{'' if met else '  MISSED'}")
    return int(not all(met for *_, met in rows))


if __name__ == "__main__":
    sys.exit(main())
