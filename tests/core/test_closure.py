import random

import numpy as np
import pytest

from oxibelief import vocabulary as v
from oxibelief.closure.closure import Closure
from oxibelief.closure.facts import Kind, Lexicon
from oxibelief.closure.rules import RDFS, constants
from oxibelief.rdf.terms import short
from tests.core import brute_force
from tests.core.brute_force import CLASS, DOMAIN, PROPERTY, RANGE, TRANSITIVE, TYPE
from tests.core.support import graph, rows, turtle

CONSTANTS = constants(RDFS)
THINGS, PROPERTIES = [":a", ":b", ":c", ":d", "_:e"], [":p", ":q", ":r"]
TERMS = [*(short(text, v.PREFIXES) for text in CONSTANTS), *THINGS, *PROPERTIES, '"x"']
KINDS = [{"_": Kind.BLANK, '"': Kind.LITERAL}.get(term[0], Kind.IRI) for term in TERMS]
LEXICON = Lexicon({text: number for number, text in enumerate(CONSTANTS)}, np.array(KINDS, np.int8))


def random_triple(chance):
    thing, property_ = (lambda: chance.choice(THINGS)), (lambda: chance.choice(PROPERTIES))
    # Now and then the vocabulary talks about itself.
    anything = lambda: chance.choice(TERMS[:-1] if chance.random() < 0.3 else [*PROPERTIES, "_:e"])  # noqa: E731
    return chance.choice(
        [
            (thing(), property_(), thing()),
            (thing(), ":p", chance.choice([*THINGS, '"x"'])),
            (thing(), TYPE, thing()),
            (thing(), CLASS, thing()),
            (anything(), PROPERTY, anything()),
            (anything(), chance.choice([DOMAIN, RANGE]), chance.choice([*THINGS, TRANSITIVE])),
            (anything(), TYPE, TRANSITIVE),
        ]
    )


def contents(closure):
    triples = [tuple(TERMS[term] for term in row) for row in closure.statements.rows]
    table = closure.derivations
    derivations = [
        (
            RDFS[table.rule[d]].name,
            triples[table.conclusion[d]],
            frozenset(triples[p] for p in table.premise_list(d)),
        )
        for d in np.flatnonzero(table.alive)
    ]
    assert len(derivations) == len(set(derivations)) == closure.derivation_count
    assert closure.facts.holds.sum() == closure.statement_count
    return {triples[statement] for statement in np.flatnonzero(closure.facts.holds)}, set(derivations)


@pytest.mark.parametrize("seed", range(60))
def test_the_closure_equals_brute_force_after_every_edit(seed):
    chance, closure = random.Random(seed), Closure()
    asserted, judged, holds, linear = set(), set(), set(), True
    for step in range(10):
        added = {random_triple(chance) for _ in range(chance.randint(0, 3) if step else 12)}
        removed = {triple for triple in sorted(asserted) if chance.random() < 0.12}
        flipped = {triple for triple in sorted(holds | judged) if chance.random() < 0.15}
        asserted, judged = (asserted - removed) | added, judged ^ flipped
        linear ^= chance.random() < 0.15
        edited = sorted(added | removed | flipped)
        ids = closure.statements.intern([[TERMS.index(term) for term in triple] for triple in edited])
        flags = (np.array([triple in group for triple in edited], bool) for group in (asserted, judged))
        closure.update(ids, *flags, LEXICON, linear=linear, most=10**6)
        holds, derivations = brute_force.closure(asserted, judged, linear)
        assert contents(closure) == (holds, derivations)
        assert holds == brute_force.closure(asserted, linear=False)[0]


def chain(length):
    return turtle("".join(f":C{n} rdfs:subClassOf :C{n + 1} ." for n in range(length - 1)))


def test_a_chain_has_one_derivation_for_each_conclusion(kb):
    kb.load(chain(60))
    assert kb.status().derivations == kb.status().inferred == 59 * 58 // 2


def test_the_papers_models_record_every_way_to_split_a_chain(kb):
    kb.load(chain(12))
    kb.configure(model="D1")
    assert kb.status().derivations == 12 * 11 * 10 // 6
    kb.configure(model=None)
    assert kb.status().derivations == 11 * 10 // 2
    assert kb.refresh() == 0


def test_a_derivation_names_its_rule_conclusion_and_premises(kb):
    kb.load(turtle(":in a owl:TransitiveProperty . :a :in :b . :b :in :c ."))
    assert graph(kb, "inferred") == {":a :in :c"}
    query = (
        "SELECT ?rule ?c ?p { ?d ob:rule ?rule ; ob:conclusion/rdf:reifies ?c ; ob:premise/rdf:reifies ?p }"
    )
    premises = ["<<( :a :in :b )>>", "<<( :b :in :c )>>", "<<( :in rdf:type owl:TransitiveProperty )>>"]
    assert rows(kb, query) == [("ob:transitivityRule", "<<( :a :in :c )>>", premise) for premise in premises]
