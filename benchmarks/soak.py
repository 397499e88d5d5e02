"""Sixteen simulated clients mix queries and votes. None may get an error or miss its own vote.

python -m benchmarks.soak DATA [--seconds 300] [--store KB]
"""

import os
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import psutil

from benchmarks.served import Voter, arguments, make_store
from tests.server.harness import Server

CLIENTS = 16
PERIODS = 5
LEVEL = 1.1  # how much more the last period may use than the middle ones
RANKED = "SELECT * {{ {} ?p ?o BIND(ob:confidence({}, ?p, ?o) AS ?c) }} ORDER BY DESC(?c)"


def take_part(server, number, triples, end):
    counts = Counter()
    with server.client() as client:
        # Each keeps to its own statements, so that the data stops growing and what still grows is a leak.
        voter = Voter(client, f"soak{number}", triples[number::CLIENTS][:20])
        while time.monotonic() < end:
            try:
                counts["stale answers"] += not voter.sees(*voter.vote())
                subject = voter.random.choice(triples)[0]
                assert client.rows(RANKED.format(subject, subject))
                counts.update(votes=1, queries=2)
            except (AssertionError, OSError, HTTPException) as error:
                counts["errors"] += 1
                print(f"Client {number}: {error!r}", file=sys.stderr)
                client.close()
    return counts


def memory_mb(server):
    main, total = psutil.Process(server.process.pid), 0
    for process in (main, *main.children()):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


def disk_mb(folder):
    sizes = {}
    for directory, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                status = Path(directory, name).stat()
                sizes[status.st_ino] = status.st_size  # snapshots are hard links
    return sum(sizes.values()) / 2**20


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "kb")
        triples = make_store(options, folder)
        with Server(folder) as server, ThreadPoolExecutor(CLIENTS) as pool:
            end = time.monotonic() + options.seconds
            clients = [pool.submit(take_part, server, number, triples, end) for number in range(CLIENTS)]
            usage = []
            for period in reversed(range(PERIODS)):
                samples = []
                while time.monotonic() < end - period * options.seconds / PERIODS:
                    samples.append((memory_mb(server), disk_mb(folder)))
                    time.sleep(0.5)
                usage.append([mean(column) for column in zip(*samples, strict=True)])
            counts = sum((client.result() for client in clients), Counter())
    for name in ("votes", "queries", "errors", "stale answers"):
        print(f"{name:15}{counts[name]:,}")
    level = True
    for name, means in zip(("memory, MB", "disk, MB"), zip(*usage, strict=True), strict=True):
        print(f"{name:15}{'  '.join(f'{value:.0f}' for value in means)}  (mean of each fifth of the run)")
        level &= means[-1] <= LEVEL * max(means[1:-1])
    return int(bool(counts["errors"] or counts["stale answers"] or not counts["votes"] or not level))


if __name__ == "__main__":
    sys.exit(main())
