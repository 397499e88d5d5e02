"""Random requests must do what they do on a plain Oxigraph store."""

import random
import re

import pytest
from pyoxigraph import DefaultGraph, NamedNode, Quad, RdfFormat, Store

from oxibelief import InputError, KnowledgeBase
from oxibelief import vocabulary as v
from oxibelief.rdf.terms import graph_text
from tests.core.support import HEADER, PREFIXES, turtle
from tests.sparql.random_sparql import (
    GRAPHS,
    SLOT,
    Queries,
    annotated_facts,
    answer,
    canonical,
    fact,
    operation,
)

G, H = (NamedNode(PREFIXES[""] + name) for name in "gh")


def twins(document):
    """A knowledge base, and a plain store with the same quads."""
    kb, plain = KnowledgeBase(), Store()
    kb.load(turtle(document))
    plain.load(HEADER + document, RdfFormat.TRIG)
    return kb, plain


def named_graphs(chance):
    return " ".join(f"{graph} {{ {' . '.join(fact(chance) for _ in range(8))} }}" for graph in GRAPHS)


def with_default_graph(plain, graphs):
    """A copy whose default graph is the merge of these."""
    merged = Store()
    merged.extend(quad for quad in plain if quad.graph_name != DefaultGraph())
    merged.extend(Quad(*quad.triple) for quad in plain if quad.graph_name in graphs)
    return merged


@pytest.mark.parametrize("seed", range(4))
def test_queries_that_name_no_ob_term(seed):
    chance = random.Random(seed)
    kb, plain = twins(annotated_facts(chance, 10) + named_graphs(chance))
    plain = with_default_graph(plain, [DefaultGraph(), *plain.named_graphs()])
    queries = Queries(chance, annotations=True)
    for _ in range(100):
        query = queries.query()
        expected = answer(plain.query(query, prefixes=PREFIXES))
        assert answer(kb.query(query)) == expected, query
        # Each statement has one confidence, so asking for it must change nothing.
        asking = query.replace(
            SLOT, chance.choice(["{| ob:confidence [] |}", "{| (ob:confidence|:no) [] |}"])
        )
        assert answer(kb.query(asking)) == expected, asking


@pytest.mark.parametrize("seed", range(2))
def test_queries_on_several_default_graphs(seed):
    chance = random.Random(seed)
    kb, plain = twins(named_graphs(chance) + f":g {{ {annotated_facts(chance, 6)} }}")
    plain = with_default_graph(plain, [G, H])
    dataset = "FROM :g FROM :h FROM :g " + " ".join(f"FROM NAMED {graph}" for graph in GRAPHS)
    for number in range(100):
        query = Queries(chance, annotations=number % 2).query(dataset)
        assert answer(kb.query(query)) == answer(
            plain.query(query.replace(dataset, ""), prefixes=PREFIXES)
        ), query


def state(store):
    """The user's quads and graphs."""
    quads = (quad for quad in store if v.is_user_graph(graph_text(quad.graph_name)))
    return canonical(quads), set(filter(v.is_user_graph, map(str, store.named_graphs())))


def as_the_standard_says(request):
    """Oxigraph's MOVE makes no empty graph, and does not miss a source that is also the target."""
    request = re.sub(
        r"MOVE (:\w) TO \1", r"ADD \1 TO :x ; CLEAR GRAPH \1 ; ADD :x TO \1 ; DROP SILENT GRAPH :x", request
    )
    return re.sub(r"MOVE \S+ TO (:\w)", r"\g<0> ; CREATE SILENT GRAPH \1", request)


@pytest.mark.parametrize("seed", range(3))
def test_sequences_of_updates(seed):
    chance = random.Random(seed)
    kb, plain = twins(named_graphs(chance))
    for _ in range(40):
        request = " ;\n".join(operation(chance) for _ in range(chance.randint(1, 4)))
        try:
            plain.update(as_the_standard_says(request), prefixes=PREFIXES)
        except RuntimeError:
            with pytest.raises(InputError, match="exist"):
                kb.update(request)
        else:
            kb.update(request)
        assert state(kb.reader().store) == state(plain), request
