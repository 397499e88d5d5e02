"""Damaged requests are refused where Oxigraph refuses them, and otherwise mean what they mean to it."""

import random
import re

import pytest
from pyoxigraph import RdfFormat, Store

from oxibelief import InputError
from oxibelief.sparql.operations import Modify
from oxibelief.sparql.query import run_query
from oxibelief.sparql.update import parse_update
from tests.sparql.random_sparql import Queries, annotated_facts, answer, canonical, fact
from tests.sparql.scope import HEADER, PREFIXES, LaidOut

PIECES = [
    *"{}()[].,;:<>|~^!?*+-/#'\"\\@$\n\ta1é",
    *(
        "<<",
        ">>",
        "<<(",
        ")>>",
        "{|",
        "|}",
        "^^",
        "'''",
        "_:b",
        "[]",
        "()",
        "?x",
        ":p",
        "<a:b>",
        "1.",
        ".5e1",
    ),
    *("true", "@en", "'>'", " # }\n", r"\u0041", r":a\.b", "FILTER", "UNION", "OPTIONAL", "GRAPH", "a:"),
]


def mutated(text, chance):
    if chance.random() < 0.5:
        text = re.sub(" ", lambda _: chance.choices([" ", "", "#\n"], [8, 3, 1])[0], text)
    for _ in range(chance.choice([0, 1, 1, 2])):
        at = chance.choice([found.start() for found in re.finditer(r"\b|\s", text)])
        text = text[:at] + chance.choice(["", *PIECES]) + text[at + chance.choice([0, 0, 1, 2]) :]
    assert not re.search("service|load", text, re.I)  # which a plain store would obey
    return text


def stores(graphs, triples):
    """A scope with the triples in each of the graphs, and a plain store with them in its default graph."""
    scope, plain = LaidOut(), Store()
    scope.store.clear()
    scope.store.load(HEADER + " ".join(f"{graph} {{ {triples} }}" for graph in graphs), RdfFormat.TRIG)
    plain.load(HEADER + triples, RdfFormat.TURTLE)
    return scope, plain


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rewrite", ["layers", "merge"])
def test_mutated_queries(rewrite, seed):
    chance = random.Random(seed)
    if rewrite == "layers":  # with everything in the first layer, each pattern sees it all
        scope, plain = stores(["ob:statements"], annotated_facts(chance, 12))
        options = {}
    else:
        scope, plain = stores([":x", ":y"], " . ".join(fact(chance) for _ in range(12)) + " .")
        options = {"default_graphs": [f"<{PREFIXES['']}{name}>" for name in "xy"]}
    valid = 0
    for _ in range(500):
        query = mutated(Queries(chance, annotations=True).query(), chance)
        try:
            expected = answer(plain.query(query, prefixes=PREFIXES))
        except SyntaxError:
            with pytest.raises(InputError):
                run_query(scope, query, **options)
        except RuntimeError:
            continue  # an unknown function, or a literal that Oxigraph made the subject of a triple term
        else:
            assert answer(run_query(scope, query, **options)) == expected, query
            valid += 1
    assert valid > 100


TEMPLATES = [
    "?s :p [ :q ?o ; a 'x'@en ] , -1.5 , ( ?o true ) . 'y' :p ?s",
    "GRAPH ?s { ?s ?p ?o ~ :r {| :n +1 , '2'^^xsd:int |} } . _:b :p <<( ?o :p _:b )>>",
    "<< ?s :p 1 ~ ?o >> :q '''a'b''' ; ; :p () . GRAPH :g { } ?s ?o <a:b>",
]


@pytest.mark.parametrize("template", TEMPLATES)
def test_mutated_templates(template):
    chance, valid = random.Random(0), 0
    for _ in range(300):
        update = mutated(
            f"INSERT {{ {template} }} WHERE {{ VALUES (?s ?p ?o) {{ (:a :p :b) (:b :q 1) }} }}", chance
        )
        plain = Store()
        try:
            plain.update(update, prefixes=PREFIXES)
        except SyntaxError:
            with pytest.raises(InputError):
                parse_update(update, PREFIXES)
            continue
        (operation,) = parse_update(update, PREFIXES)
        assert isinstance(operation, Modify)
        ours = Store()
        ours.load(operation.change(LaidOut()).add.to_nquads(), RdfFormat.N_QUADS, lenient=True)
        assert canonical(ours) == canonical(plain), update
        valid += 1
    assert valid > 40


def test_a_full_stop_ends_a_name():
    assert run_query(
        LaidOut(), "ASK { ?s a :Boat. ?s :berths 3 {| ob:confidence _:c|}. _:h :of :wren. _:h :of _:w. }"
    )
