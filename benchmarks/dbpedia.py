"""The main job on a real knowledge graph with real votes, through the command line, Python and HTTP.

python -m benchmarks.dbpedia DATA

It needs only an installed Oxibelief, so it can also be run as a file, from anywhere.
"""

import csv
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from pyoxigraph import QueryResultsFormat

from oxibelief import KnowledgeBase
from oxibelief.curation.scores import score

OXIBELIEF = Path(sys.executable).with_name("oxibelief")
RANKED = "SELECT * { ?s ?p ?o BIND(ob:confidence(?s, ?p, ?o) AS ?c) FILTER(?c > 0.9) } ORDER BY DESC(?c)"
AGREEING = (
    "SELECT (COUNT(*) AS ?n) { ?s ?p ?o {| ob:confidence ?c |} FILTER(?c = ob:confidence(?s, ?p, ?o)) }"
)


def over_http(store):
    with subprocess.Popen([OXIBELIEF, "serve", store, "--port", "0"], stderr=subprocess.DEVNULL) as server:
        try:
            while not (store / "server.json").exists() and server.poll() is None:
                time.sleep(0.05)
            url = json.loads((store / "server.json").read_text())["url"]
            request = Request(
                f"{url}/sparql?{urlencode({'query': RANKED})}", headers={"Accept": "application/json"}
            )
            return build_opener(ProxyHandler({})).open(request).read()
        finally:
            server.terminate()


def main():
    data = Path(sys.argv[1]) / "data/dbpedia"
    with TemporaryDirectory() as scratch:
        store = Path(scratch) / "kb"
        files = [data / name for name in ("ontology.nt", "facts.nt", "votes.csv")]
        with KnowledgeBase(store) as kb:
            kb.configure(rules="rdfs")  # which the reference counts are for
        subprocess.run([OXIBELIEF, "load", store, *files], check=True)
        answers = [
            subprocess.check_output([OXIBELIEF, "query", store, RANKED, "--format", "json"]),
            over_http(store),
        ]
        with KnowledgeBase(store) as kb, (data / "truth.csv").open(encoding="utf-8") as truth:
            answers.append(kb.query(RANKED).serialize(format=QueryResultsFormat.JSON))
            status, agreeing = kb.status(), int(next(kb.query(AGREEING))["n"].value)
            with (data / "votes.csv").open(encoding="utf-8") as votes:
                voted = {tuple(row[:3]) for row in csv.reader(votes)}
            known = [row for row in list(csv.reader(truth))[1:] if tuple(row[:3]) in voted]
            confidences = np.array([kb.confidence(*row[:3]) for row in known])
            auc = score(confidences, np.array([row[3] == "true" for row in known])).auc
    ranked = [json.loads(answer)["results"]["bindings"] for answer in answers]
    checks = {
        f"{status.asserted:,} asserted, {status.inferred:,} inferred, {status.users} users": (
            (status.asserted, status.inferred, status.users) == (18_102, 18_326, 60)
        ),
        f"the same {len(ranked[0]):,} ranked rows by every interface": ranked[0]
        == ranked[1]
        == ranked[2]
        != [],
        f"function and annotation agree on {agreeing:,} statements": agreeing == status.statements,
        f"AUC {auc:.3f} on {len(known)} statements (at least 0.83)": auc >= 0.83,
    }
    for name, passed in checks.items():
        print("ok    " if passed else "MISSED", name)
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
