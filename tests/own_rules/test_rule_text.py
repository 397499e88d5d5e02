"""What a rule's SPARQL text means, and what it may not say."""

import random

import pytest
from pyoxigraph import NamedNode, Quad, Store

from oxibelief import InputError, LimitError
from oxibelief import vocabulary as v
from oxibelief.sparql.rules import read_rules

EX = "http://example.org/"
PREFIXES = {"": EX, **v.PREFIXES}
P, Q, R, A = (f"<{EX}{name}>" for name in "pqrA")


def read(text):
    return read_rules("<a:rule>", v.FORBID if "ASK" in text else v.CONSTRUCT, text, PREFIXES)


@pytest.mark.parametrize(
    ("body", "premises"),
    [
        ("$x a :A ; :p ?y , ?z ; .", [("?x", v.TYPE, A), ("?x", P, "?y"), ("?x", P, "?z")]),
        ("?x :p [ :q _:b ] . _:b :r ?_1", [("?_2", Q, "?_3"), ("?x", P, "?_2"), ("?_3", R, "?_1")]),
        ("?x ^(:p/^:q) ?y", [("?y", P, "?_1"), ("?x", Q, "?_1")]),
        ("?x ?p ?x . ?x ?p ?x # OPTIONAL\n", [("?x", "?p", "?x")]),
        ('?x :p "01"^^xsd:int, +1', [("?x", P, f'"1"^^<{v.XSD}integer>')]),
        ("?x :p -1.50, true", [("?x", P, f'"-1.5"^^<{v.XSD}decimal>'), ("?x", P, v.TRUE)]),
        ("?x :p '''a\n\"b\\u0041'''@EN-gb", [("?x", P, '"a\\n\\"bA"@en-gb')]),
        ("?x :p 'UNION'^^xsd:string", [("?x", P, '"UNION"')]),
    ],
)
def test_abbreviations_and_literals(body, premises):
    [rule] = read(f"ASK {{ {body} }}")
    assert (list(rule.premises), rule.conclusion) == (premises, None)


def test_a_rule_declares_its_own_prefixes_and_base():
    [rule] = read("BASE <http://b.org/> PREFIX : <n#> construct{?x :p <o>}where{?x :q 'a'^^<t>}")
    assert rule.premises == (("?x", "<http://b.org/n#q>", '"a"^^<http://b.org/t>'),)
    assert rule.conclusion == ("?x", "<http://b.org/n#p>", "<http://b.org/o>")


def test_each_triple_of_a_template_is_a_rule():
    rules = read("CONSTRUCT { ?x a :A ; :q ?y } { ?x :p ?y }")
    assert [rule.conclusion for rule in rules] == [("?x", v.TYPE, A), ("?x", Q, "?y")]
    assert [rule.conclusion for rule in read("CONSTRUCT WHERE { ?x :p ?y }")] == [("?x", P, "?y")]


def test_inequalities():
    [rule] = read("ASK { FILTER(?x!=?y&&(!sameTerm(?y, :A) && -1 != ?y)) ?x :p ?y FILTER(?y != 'a') . }")
    assert rule.unequal == (("?x", "?y"), ("?y", A), (f'"-1"^^<{v.XSD}integer>', "?y"), ("?y", '"a"'))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("ASK { ?x :p ?y OPTIONAL { ?y :q ?z } }", "OPTIONAL at line 1, column 16"),
        ("ASK { { ?x :p ?y FILTER(?x != ?y) } UNION { ?x :q ?y } }", "UNION"),
        ("ASK { ?x :p ?y { ?x :q ?y } }", "nested group"),
        ("ASK { ?x :p ?y MINUS { ?x :q ?y } }", "MINUS"),
        ("ASK { ?x :p ?y FILTER NOT EXISTS { ?x :q ?y } }", "uses NOT EXISTS"),
        ("ASK { ?x :p ?y FILTER(?x != ?y && !EXISTS { ?x :q ?y }) }", "uses NOT EXISTS"),
        ("ASK { ?x :p ?y FILTER EXISTS { ?x :q ?y } }", "uses EXISTS"),
        ("ASK { ?x :p ?y BIND(?y AS ?z) }", "BIND"),
        ("ASK { ?x :p ?y VALUES ?x { :a } }", "VALUES"),
        ("ASK { ?x :p ?y } VALUES ?x { :a }", "VALUES"),
        ("ASK { GRAPH ?g { ?x :p ?y } }", "GRAPH"),
        ("ASK { SERVICE <a:> { ?x :p ?y } }", "SERVICE"),
        ("ASK FROM :g { ?x :p ?y }", "FROM"),
        ("ASK { SELECT ?x { ?x :p ?y } }", "subquery"),
        ("ASK { ?x :p ?y { SELECT ?x { ?x :q ?y } } }", "subquery"),
        ("ASK { ?x :q/:p+ ?y }", r"path :p\+"),
        ("ASK { ?x :p|:q ?y }", r"path :p\|:q"),
        ("ASK { ?x !:p ?y }", "path !:p"),
        ("ASK { ?x :p ?y FILTER(?y > 3) }", r"FILTER\(\?y > 3\)"),
        ("ASK { ?x :p ?y FILTER isIRI(?y) }", r"FILTER isIRI\(\?y\)"),
        ("ASK { ?x :p ?y FILTER(?x != ?y || ?x != :a) }", r"\|\|"),
        ("ASK { ?x :p ?y FILTER(?x != ?y + 1) }", r"\+ 1"),
        ("ASK { ?x :p ?y FILTER(?x != xsd:string(?y)) }", "xsd:string"),
        ("ASK { ?x :p ?y FILTER(!?x != ?y) }", r"FILTER\(!"),
        ("ASK { ?x :p ?y FILTER(sameTerm(?x, ?y)) }", "sameTerm"),
        ("CONSTRUCT WHERE { ?x :p ?y } ORDER BY ?x", "ORDER BY"),
        ("CONSTRUCT WHERE { ?x :p ?y } LIMIT 3", "LIMIT"),
        ("ASK { ?x :p ?y {| :q ?z |} }", "triple term"),
        ("CONSTRUCT { ?x :q <<( ?x :p ?y )>> } { ?x :p ?y }", "triple term"),
        ("ASK { ?r ob:vote true }", "ob:vote"),
        ("CONSTRUCT { ?x a ob:Source } { ?x :p ?y }", "ob:Source"),
        ("CONSTRUCT { ?x :q ?z } { ?x :p ?y }", r"unsafe.*\?z"),
        ("CONSTRUCT { ?x :q _:y } { ?x :p _:y }", "unsafe.*blank node"),
        ("ASK { ?x :p ?y FILTER(?x != ?z) }", r"unsafe.*\?z"),
        ("CONSTRUCT { 1 :q ?x } { ?x :p ?y }", "literal 1"),
        ("CONSTRUCT { } { ?x :p ?y }", "template is empty"),
        ("CONSTRUCT { :a :p :b } { }", "no triple pattern"),
        ("SELECT * { ?x :p ?y }", "SELECT"),
        ("ASK { ?x no:p ?y }", "prefix 'no:'"),
        ("ASK { ?x <p> ?y }", "relative IRI <p>"),
        ("ASK { ?x :p }", "Syntax error"),
        ("DROP ALL", "Syntax error"),
    ],
)
def test_what_a_rule_cannot_use_is_named(text, named):
    with pytest.raises(InputError, match=named):
        read(text)


def test_limits():
    def chain(length):
        return f"ASK {{ {' . '.join(f'?x{n} :p ?x{n + 1}' for n in range(length))} }}"

    assert len(read(chain(100))[0].premises) == 100
    for text in (chain(101), chain(1) + " " * 100_000, "ASK" + "{" * 5_000):
        with pytest.raises(LimitError):
            read(text)


def test_a_mutated_text_is_refused_or_concludes_what_oxigraph_constructs():
    rng, store = random.Random(1), Store()
    things, properties = ([NamedNode(EX + name) for name in names] for names in ("abc", "pq"))
    store.extend(Quad(rng.choice(things), rng.choice(properties), rng.choice(things)) for _ in range(9))
    original = """CONSTRUCT { ?x :r ?z , :a }
        WHERE { ?x :p / ^ :q ?y ; :q [ :p ?z ] . FILTER ( ?x != ?z && ?y != :a ) }"""
    spare = [*original.split(), "!", "sameTerm", "1", "+", "_:b", "a", "UNION", "'", "||", "?", "-"]
    accepted = 0
    for _ in range(2_000):
        words, at = original.split(), rng.randrange(len(original.split()))
        words[at : at + rng.randrange(3)] = rng.choices(spare, k=rng.randrange(3))
        text = " ".join(words)
        try:
            rules = read(text)
        except InputError:
            continue
        accepted, found = accepted + 1, set()
        for rule in rules:
            body = " . ".join(map(" ".join, rule.premises))
            filters = "".join(f"FILTER(!sameTerm({left}, {right}))" for left, right in rule.unequal)
            found |= set(store.query(f"CONSTRUCT {{ {' '.join(rule.conclusion)} }} {{ {body} {filters} }}"))
        assert found == set(store.query(text, prefixes=PREFIXES)), text
    assert accepted > 200
