"""The OWL 2 RL closure by `owlrl`, with each departure that docs/model.md lists as a named filter.

Triples are tuples of N-Triples text. Rules are named as in the tables of the OWL 2 Profiles recommendation.
"""

import pyoxigraph
import rdflib
from owlrl import OWLRL_Semantics
from rdflib import OWL, RDF, RDFS

from oxibelief import vocabulary as v
from oxibelief.rdf.terms import to_term

BUILT_IN = tuple(f"<{namespace}" for namespace in (RDF, RDFS, OWL))
TYPE, SAME_AS, THING, NOTHING = (term.n3() for term in (RDF.type, OWL.sameAs, OWL.Thing, OWL.Nothing))
HIERARCHY = {
    term.n3() for term in (RDFS.subClassOf, RDFS.subPropertyOf, OWL.equivalentClass, OWL.equivalentProperty)
}

# Departures that have consequences of their own, and so act while owlrl runs. Each is given the axiom
# that owlrl is applying, and what it would conclude.


def equality_from_a_constraint(axiom, conclusion):
    """prp-fp, prp-ifp, prp-key, cls-maxc2, cls-maxqc3 and cls-maxqc4."""
    return conclusion[1] == OWL.sameAs and (
        axiom[1] in (OWL.hasKey, OWL.maxCardinality, OWL.maxQualifiedCardinality)
        or axiom[2] in (OWL.FunctionalProperty, OWL.InverseFunctionalProperty)
    )


def reflexive_equality(axiom, conclusion):
    """eq-ref, and eq-trans back to where it began."""
    return conclusion[1] == OWL.sameAs and conclusion[0] == conclusion[2]


def transitivity_round_a_cycle(axiom, conclusion):
    """prp-trp without three different terms."""
    subject, predicate, object_ = conclusion
    return axiom == (predicate, RDF.type, OWL.TransitiveProperty) and subject == object_


def about_a_literal(axiom, conclusion):
    return isinstance(conclusion[0], rdflib.Literal)


NEVER_CONCLUDED = (
    about_a_literal,
    equality_from_a_constraint,
    reflexive_equality,
    transitivity_round_a_cycle,
)

# Departures in what is shown. owlrl keeps these triples, so whatever it draws from them is still expected.


def type_thing(triple):
    return triple[1:] == (TYPE, THING)


def reflexive_schema(triple):
    return triple[1] in HIERARCHY and triple[0] == triple[2]


def axiomatic_schema(triple):
    """Every class lies between owl:Nothing and owl:Thing."""
    return triple[1] in HIERARCHY and (triple[0] == NOTHING or triple[2] == THING)


NOT_COMPARED = (type_thing, reflexive_schema, axiomatic_schema)


def about_individuals(triples):
    """Class and property assertions, and equalities. Types under anonymous classes count too."""
    return {
        triple
        for triple in _compared(triples)
        if triple[1] == SAME_AS or not triple[2 if triple[1] == TYPE else 1].startswith(BUILT_IN)
    }


def hierarchy(triples):
    """What is said of subclasses, subproperties and equivalents, between named terms."""
    return {t for t in _compared(triples) if t[1] in HIERARCHY and t[0][0] == t[2][0] == "<"}


def _compared(triples):
    return (triple for triple in triples if not any(departure(triple) for departure in NOT_COMPARED))


class _Semantics(OWLRL_Semantics):
    def __init__(self, graph, equality):
        super().__init__(graph, axioms=False, daxioms=False)
        self.equality, self.axiom = equality, None

    def one_time_rules(self):
        """These add only axiomatic triples, and the types of literals."""

    def add_error(self, message):
        """A clash is no conclusion."""

    def rules(self, triple, cycle):
        self.axiom = triple
        super().rules(triple, cycle)

    def _list(self, cell):
        """rdflib also reads lists that lack a member or an end, which the recommendation does not."""
        members = []
        while cell != RDF.nil:
            members.append(self.graph.value(cell, RDF.first))
            cell = self.graph.value(cell, RDF.rest)
            if members[-1] is None or cell is None:
                return []
        return members

    def _equality(self, triple, cycle):
        if self.equality:
            super()._equality(triple, cycle)

    def store_triple(self, triple):
        if not any(departure(self.axiom, triple) for departure in NEVER_CONCLUDED):
            super().store_triple(triple)


def owlrl_closure(triples, *, equality=False):
    nodes = {text: _node(to_term(text)) for triple in triples for text in triple}
    graph = rdflib.Graph()
    for triple in triples:
        graph.add(tuple(map(nodes.get, triple)))
    _Semantics(graph, equality).closure()
    texts = {node: text for text, node in nodes.items()}
    return {tuple(texts.get(node) or node.n3() for node in triple) for triple in graph}


def _node(term):
    if isinstance(term, pyoxigraph.Literal):
        datatype = None if term.language else term.datatype.value
        return rdflib.Literal(term.value, term.language, datatype, normalize=False)
    return (rdflib.URIRef if isinstance(term, pyoxigraph.NamedNode) else rdflib.BNode)(term.value)


def asserted(kb):
    """The triples of the default graph, with the store's own labels for blank nodes."""
    return _triples(kb, pyoxigraph.DefaultGraph())


def closure(kb):
    return _triples(kb, to_term(v.STATEMENTS))


def _triples(kb, graph):
    return {tuple(map(str, quad.triple)) for quad in kb.store.quads_for_pattern(None, None, None, graph)}
