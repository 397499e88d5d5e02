"""Random data, queries and updates over a few names, so that patterns often match."""

from collections import Counter

from pyoxigraph import BlankNode, CanonicalizationAlgorithm, Dataset, Quad, QueryBoolean, QueryTriples

GRAPHS = (":g", ":h", ":i")
THINGS = (":a", ":b", ":c")
PROPERTIES = (":p", ":q")

# Follows a pattern that only statements can match. A comment to Oxigraph, and a place for an annotation.
SLOT = "#slot\n"


def fact(chance):
    if chance.random() < 0.2:
        return f"{chance.choice(THINGS)} :n {chance.choice(['1', '2', '+3', 'true', repr('x') + '@en'])}"
    return f"{chance.choice(THINGS)} {chance.choice(PROPERTIES)} {chance.choice(THINGS)}"


def annotated_facts(chance, count):
    """Only reifiers have :source, and they have nothing else."""
    endings = ["", "", "{| :source :a |}", "{| :source :b, :c |}", "~", "~ :r{} {| :source :a |}"]
    return " ".join(f"{fact(chance)} {chance.choice(endings).replace('{}', str(n))} ." for n in range(count))


class Queries:
    """They name no ob: term. With `annotations`, no pattern could match both statements and annotations."""

    def __init__(self, chance, *, annotations):
        self.chance, self.annotations, self.made = chance, annotations, 0

    def query(self, dataset=""):
        pattern = self.group(2)
        while "?" not in pattern:  # SELECT * needs something to select
            pattern = self.group(2)
        return self.pick(
            f"SELECT * {dataset} {pattern}",
            f"SELECT * {dataset} WHERE {pattern}",
            f"SELECT ?x (COUNT(*) AS ?count) {dataset} {pattern} GROUP BY ?x",
            f"ASK {dataset} {pattern}",
            f"CONSTRUCT {{ ?x :r ?y }} {dataset} {pattern}",
        )

    def pick(self, *options):
        return self.chance.choice(options)

    def fresh(self, start):
        self.made += 1
        return f"{start}{self.made}"

    def thing(self):
        return self.pick("?x", "?y", "$x", "?z", self.pick(*THINGS))

    def triple(self):
        return f"{self.thing()} {self.pick(*PROPERTIES)} {self.thing()}"

    def triples(self):
        thing, verb, label = self.thing, self.pick(*PROPERTIES), self.fresh("_:b")
        path = self.pick(":p/:q", "^:p", ":p|:q", ":p+", "(:p/^:q)", ":p/:q+", "(:p/:q)|:q")
        shapes = [
            f"{self.triple()} {SLOT}",
            f"{self.triple()} {SLOT}",
            f"{self.triple()} {SLOT}, {thing()} ; {verb} {thing()} {SLOT};",
            f"{thing()} :n ?n {SLOT}",
            f"{thing()} {verb} [ :q {thing()} {SLOT}]",
            f"[] {verb} {thing()} {SLOT}",
            f"{label} :p {thing()} {SLOT} FILTER(!BOUND(?n)) {label} :q {thing()}",
            f"{thing()} {path} {thing()}",
            f"{self.pick(*THINGS)} ?p {self.pick('?o', '[]')} {SLOT}",
        ]
        if not self.annotations:
            return self.pick(*shapes, f"{thing()} ?p ?o", f"{thing()} a ?o")
        reifier = self.fresh("?r")
        return self.pick(
            *shapes,
            f"{self.triple()} {{| :source {thing()} |}}",
            f"{self.triple()} ~",
            f"{self.triple()} ~ {reifier} . {reifier} ?k ?v",
            f"<< {self.triple()} >> :source {thing()}",
            f"<< {self.triple()} >> ?k ?v",
            f"{reifier} rdf:reifies <<( {self.triple()} )>> OPTIONAL {{ {reifier} :source {thing()} }}",
            f"[] rdf:reifies <<( {self.triple()} )>>",
        )

    def group(self, depth):
        parts = [self.element(depth) for _ in range(self.pick(1, 1, 2, 2, 3))]
        return f"{{ {' . '.join(parts)} }}"

    def element(self, depth):
        if not depth or self.chance.random() < 0.5:
            return self.triples()
        inner = self.group(depth - 1)
        return self.pick(
            f"OPTIONAL {inner}",
            f"{self.triple()} OPTIONAL {inner}",
            f"{inner} UNION {self.group(0)}",
            f"{self.triple()} MINUS {inner}",
            f"FILTER NOT EXISTS {inner}",
            f"FILTER(EXISTS {inner} || ?x<<urn:x:b>)",
            f"{{ SELECT ?x (COUNT(*) AS {self.fresh('?c')}) {inner} GROUP BY ?x }}",
            f"VALUES ?x {{ :a :b }} {inner}",
            f"BIND(STR(?x) AS {self.fresh('?t')}) FILTER(?x != ?y)",
            f"GRAPH {self.pick('?g', *GRAPHS)} {{ {self.triple()} }}",
        )


def operation(chance):
    """Every pattern says which graphs it reads, and every deletion which it changes."""
    graph, other, silent = chance.choice(GRAPHS), chance.choice(GRAPHS), chance.choice(["", "SILENT"])
    source, target = (chance.choice([*GRAPHS, "DEFAULT"]) for _ in range(2))
    pattern = f"?s {chance.choice([*PROPERTIES, ':n', '?p'])} ?o"
    template = chance.choice(
        ["?o :q ?s", "?s ?p :c", "?s :p [ :q ?o ]", "1 :p ?s . ?s :n +3", "?s ?o 1", "?s :l (?o -1)"]
    )
    return chance.choice(
        [
            f"INSERT DATA {{ {fact(chance)} . GRAPH {graph} {{ {fact(chance)} . {fact(chance)} }} }}",
            f"INSERT DATA {{ GRAPH {graph} {{ {fact(chance)} }} GRAPH {other} {{ {fact(chance)} }} }}",
            f"INSERT DATA {{ GRAPH {graph} {{ [] :p :a }} }}",
            f"DELETE DATA {{ GRAPH {graph} {{ {fact(chance)} }} }}",
            f"DELETE WHERE {{ GRAPH {chance.choice([graph, '?g'])} {{ {pattern} }} }}",
            f"DELETE {{ {pattern} }} USING {graph} WHERE {{ {pattern} }}",
            f"DELETE {{ {pattern} }} USING NAMED {graph} WHERE {{ GRAPH ?g {{ {pattern} }} }}",
            f"INSERT {{ {template} }} USING {graph} WHERE {{ {pattern} }}",
            f"WITH {graph} DELETE {{ {pattern} }} INSERT {{ {template} }} WHERE {{ {pattern} }}",
            f"WITH {graph} DELETE {{ {pattern} }} USING {other} WHERE {{ {pattern} }}",
            "INSERT { GRAPH ?g { :a :n 2 } } WHERE { GRAPH ?g { } }",
            f"CREATE {silent} GRAPH {graph}",
            f"CREATE {silent} GRAPH {graph}",
            f"{chance.choice(['DROP', 'CLEAR'])} {silent} GRAPH {graph}",
            f"{chance.choice(['DROP', 'CLEAR'])} {chance.choice(['DEFAULT', 'NAMED', 'ALL'])}",
            f"MOVE {source} TO {target}",
            # Oxigraph departs from the standard where the source is missing or empty.
            f"INSERT DATA {{ GRAPH {graph} {{ :a :p :a }} }} ; "
            f"{chance.choice(['ADD', 'COPY'])} {graph} TO {target}",
        ]
    )


def canonical(quads):
    """Comparable whatever the blank nodes are called."""
    dataset = Dataset(quads)
    dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def answer(results):
    if isinstance(results, QueryBoolean):
        return bool(results)
    if isinstance(results, QueryTriples):
        return canonical(Quad(*triple) for triple in results)
    rows = Counter(
        tuple("_" if isinstance(term, BlankNode) else str(term) for term in row) for row in results
    )
    return [variable.value for variable in results.variables], rows
