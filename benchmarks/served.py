"""What the server's benchmarks share: a store to serve, and clients that vote on it."""

import argparse
import random
import time
from pathlib import Path

from oxibelief import KnowledgeBase
from tests.server.harness import ballot


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--store", type=Path, help="run on a copy of this store, in place of the DBpedia sample"
    )
    return parser


def make_store(options, folder):
    """Fill `folder`, and return some of its asserted statements as N-Triples terms."""
    if options.store:
        with KnowledgeBase(options.store, create=False) as original:
            original.backup(folder)
    with KnowledgeBase(folder) as kb:
        if not options.store:
            kb.load(
                *(options.data / "data/dbpedia" / name for name in ("ontology.nt", "facts.nt", "votes.csv"))
            )
        voted = "SELECT DISTINCT ?t { ?r ob:vote ?v ; rdf:reifies ?t } LIMIT 10000"
        triples = [tuple(map(str, row["t"])) for row in kb.query(voted)]
        return [t for t in triples if kb.confidence(*t) is not None and "_:" not in f"{t[0]} {t[2]}"]


class Voter:
    """A simulated user, who votes at random and checks what the server then says."""

    def __init__(self, client, name, triples):
        self.client, self.name, self.triples = client, name, triples
        self.random = random.Random(name)

    def vote(self):
        triple, value = self.random.choice(self.triples), self.random.random() < 0.8
        self.client.vote(ballot(*triple, vote=value, by=self.name)).json()
        return triple, value

    def sees(self, triple, value):
        """Whether the vote shows, beside a confidence on which the function and the annotation agree."""
        rows = self.client.rows(f"""SELECT ?vote ?same {{
            ?r rdf:reifies <<( {" ".join(triple)} )>> LATERAL {{ ?r ob:by ?user ; ob:vote ?vote }}
            FILTER(?user = <urn:oxibelief:user:{self.name}>)
            LATERAL {{ {" ".join(triple)} {{| ob:confidence ?c |}} }}
            BIND(?c = ob:confidence({", ".join(triple)}) AS ?same)
        }}""")
        return rows == [(str(value).lower(), "true")]


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began
