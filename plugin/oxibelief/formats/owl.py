"""What OWL asks of files: a word on what has no effect when loaded, and its own datatypes when written."""

import re
from collections import Counter

from oxibelief import vocabulary as v
from oxibelief.formats.selections import of_class
from oxibelief.rdf.quads import Quads

_PROPERTIES = """
    allValuesFrom cardinality complementOf differentFrom disjointUnionOf disjointWith equivalentClass
    equivalentProperty hasKey hasSelf hasValue intersectionOf inverseOf maxCardinality maxQualifiedCardinality
    minCardinality minQualifiedCardinality oneOf propertyChainAxiom propertyDisjointWith qualifiedCardinality
    sameAs someValuesFrom unionOf withRestrictions
"""
_CLASSES = """
    AllDifferent AllDisjointClasses AllDisjointProperties AsymmetricProperty FunctionalProperty
    InverseFunctionalProperty IrreflexiveProperty NegativePropertyAssertion ReflexiveProperty
    SymmetricProperty
"""

# The store keeps every kind of integer that fits 64 bits as xsd:integer.
# These rewrite N-Triples text, in Python and in Arrow.
CARDINALITY = (
    rf"(<{re.escape(v.OWL)}(?:(?:min|max)(?:Qualified)?C|qualifiedC|c)ardinality> "
    rf'"[0-9]{{1,18}}"\^\^<{re.escape(v.XSD)})integer>'
)
NON_NEGATIVE = r"\1nonNegativeInteger>"


def with_cardinality_datatypes(document: bytes) -> bytes:
    if b"ardinality> " not in document:
        return document
    return re.sub(CARDINALITY.encode(), NON_NEGATIVE.encode(), document)


def unused_constructs(quads: Quads) -> list[str]:
    counts = Counter(quads.take(quads.having(1, _owl(_PROPERTIES))).column(1).to_pylist())
    counts.update(quads.take(of_class(quads, *_owl(_CLASSES))).column(2).to_pylist())
    listed = ", ".join(f"owl:{term[len(v.OWL) + 1 : -1]} ({count:,})" for term, count in counts.most_common())
    return [f"Kept, but nothing is inferred from: {listed}"] if counts else []


def imports(quads: Quads) -> list[str]:
    imported = set(quads.take(quads.having(1, _owl("imports"))).column(2).to_pylist())
    return sorted(ontology for ontology in imported if ontology.startswith("<"))


def _owl(names: str) -> list[str]:
    return [f"<{v.OWL}{name}>" for name in names.split()]
