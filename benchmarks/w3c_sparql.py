"""The W3C's SPARQL query and update suites, run on a knowledge base and on a plain Oxigraph store.

python -m benchmarks.w3c_sparql DATA

Where they differ, documented rules are applied to the plain store until they agree. It fails if none do.
Requests that mention SERVICE or LOAD are not run, since they would reach the network.
"""

import re
import sys
import tarfile
from collections import Counter
from functools import cache, lru_cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import DefaultGraph, NamedNode, Quad, RdfFormat, Store, parse

from oxibelief import KnowledgeBase, OxibeliefError
from oxibelief import vocabulary as v
from oxibelief.rdf.terms import graph_text, to_graph
from tests.sparql.random_sparql import answer, canonical

ROOT = "http://suites.invalid/"
PREFIXES = {
    "mf": "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#",
    "qt": "http://www.w3.org/2001/sw/DataAccess/tests/test-query#",
    "ut": "http://www.w3.org/2009/sparql/tests/test-update#",
    "rdfs": v.RDFS,
}
CASES = """SELECT ?test ?request ?file ?graph {
    ?test mf:action ?action ; mf:action/(qt:query|ut:request)? ?request FILTER isIRI(?request)
    OPTIONAL {
        { ?action qt:data|ut:data ?file }
        UNION { ?action qt:graphData ?file BIND(?file AS ?graph) }
        UNION { ?action ut:graphData [ ut:graph ?file ; rdfs:label ?name ] BIND(IRI(?name) AS ?graph) }
    }
} ORDER BY ?test ?file ?graph"""

RULES = {
    "merged": "The default graph holds the statements of all your graphs (docs/vocabulary.md)",
    "inferred": "Plain patterns see inferred statements too (docs/vocabulary.md)",
    "hidden": "Plain patterns see no annotations (docs/vocabulary.md)",
    "everywhere": "A DELETE that names no graph removes the triple from all your graphs (docs/vocabulary.md)",
}
REFUSED = "refused"


class Case(NamedTuple):
    name: str
    request: str  # its IRI
    text: str
    quads: tuple

    @property
    def is_update(self):
        return self.request.endswith(".ru")


def read_cases(archive):
    with tarfile.open(archive) as tar:
        files = {ROOT + member.name: tar.extractfile(member).read() for member in tar if member.isfile()}

    @cache
    def quads(file, graph):
        format_ = RdfFormat.from_extension(file.rpartition(".")[2])
        read = parse(files[file], format_, base_iri=file, rename_blank_nodes=True)
        return [Quad(*quad.triple, graph or quad.graph_name) for quad in read]

    manifests, found = Store(), {}
    for file in files:
        if file.endswith("/manifest.ttl"):
            manifests.extend(quads(file, None))
    for test, request, file, graph in manifests.query(CASES, prefixes=PREFIXES):
        found.setdefault((test.value, request.value), []).extend(quads(file.value, graph) if file else ())
    for (test, request), data in found.items():
        text = files[request].decode()
        for name in re.findall(r"FROM\s+(?:NAMED\s+)?<([\w.-]+)>", text, re.I):
            if (file := f"{request.rpartition('/')[0]}/{name}") in files:
                data += quads(file, NamedNode(file))
        folder = request.removeprefix(f"{ROOT}sparql/").rpartition("/")[0]
        yield Case(f"{folder}/{re.split('[#/]', test)[-1]}", request, text, tuple(data))


def store_of(quads):
    store = Store()
    store.extend(quads)
    return store


def outcome(case, target, store_after):
    """The answer to a query, or what an update leaves in the user's graphs."""
    refusals = OxibeliefError if isinstance(target, KnowledgeBase) else (SyntaxError, RuntimeError)
    try:
        if not case.is_update:
            return answer(target.query(case.text, base_iri=case.request))
        target.update(case.text, base_iri=case.request)
    except refusals:
        return REFUSED
    store = store_after()
    quads = canonical(quad for quad in store if v.is_user_graph(graph_text(quad.graph_name)))
    return quads, set(filter(v.is_user_graph, map(str, store.named_graphs())))


@lru_cache(maxsize=8)
def attached(quads):
    return KnowledgeBase(store_of(quads))


def under(rules, case):
    """What Oxigraph does with the case, once these rules hold there too."""

    def computed(graph):
        return {
            Quad(*q.triple)
            for q in attached(case.quads).store.quads_for_pattern(None, None, None, to_graph(graph))
        }

    named = {quad for quad in case.quads if quad.graph_name != DefaultGraph()}
    default = set(case.quads) - named
    if "merged" in rules:
        default |= {Quad(*quad.triple) for quad in named}
    if "inferred" in rules:
        default |= computed(v.INFERRED)
    if "hidden" in rules:
        default -= computed(v.ANNOTATIONS)
    store = store_of(default | named if rules else case.quads)

    def store_after():
        if "everywhere" in rules:
            gone = {quad.triple for quad in default if quad not in store}
            for quad in named:
                if quad.triple in gone:
                    store.remove(quad)
        for quad in default - set(case.quads):  # it was there only to be matched
            store.remove(quad)
        return store

    return outcome(case, store, store_after)


def causes(case):
    """The fewest rules that account for the outcome, or None."""
    kb = attached.__wrapped__(case.quads) if case.is_update else attached(case.quads)
    ours = outcome(case, kb, lambda: kb.reader().store)
    choices = (rules for size in range(len(RULES) + 1) for rules in combinations(RULES, size))
    return next((rules for rules in choices if under(rules, case) == ours), None)


def main(data):
    counts = Counter()
    for case in read_cases(Path(data, "data", "w3c", "sparql-suites.tar.gz")):
        if re.search("service|load", case.text, re.I):
            counts["not run, as they mention SERVICE or LOAD"] += 1
        elif (rules := causes(case)) is None:
            counts["differ with no rule"] += 1
            print(f"FAILED {case.name}: no rule accounts for the difference")
        elif rules:
            counts["differ by a rule"] += 1
            print(f"{case.name}: {', '.join(rules)}")
        else:
            counts["agree"] += 1
    print("", *(f"{name}: {rule}" for name, rule in RULES.items()), "", sep="\n")
    print("; ".join(f"{count} {label}" for label, count in counts.most_common()))
    return int(not counts["agree"] or "differ with no rule" in counts)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
