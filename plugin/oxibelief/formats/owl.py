"""What OWL asks of files: a word on what has no effect when loaded, and its own datatypes when written."""

import re
from collections import Counter

from oxibelief import vocabulary as v
from oxibelief.formats.selections import among, of_class
from oxibelief.rdf.quads import Quads

# Properties and classes, by the least value of the setting `rules` that reasons with them.
_NEEDING_OWL = """
    allValuesFrom cardinality complementOf differentFrom disjointUnionOf disjointWith equivalentClass
    equivalentProperty hasKey hasValue intersectionOf inverseOf maxCardinality maxQualifiedCardinality oneOf
    propertyChainAxiom propertyDisjointWith qualifiedCardinality someValuesFrom unionOf
    AllDifferent AllDisjointClasses AllDisjointProperties AsymmetricProperty FunctionalProperty
    InverseFunctionalProperty IrreflexiveProperty NegativePropertyAssertion SymmetricProperty
"""
_NEEDING_EQUALITY = "sameAs"
_NEVER_USED = "hasSelf minCardinality minQualifiedCardinality onDataRange withRestrictions ReflexiveProperty"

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


def unused_constructs(quads: Quads, rules: str) -> list[str]:
    """Notes on what has no effect under this value of the setting `rules`."""
    notes = []
    if rules == "rdfs" and (counts := _counts(quads, _NEEDING_OWL)):
        notes.append(f"Kept, but used only with the setting rules=owl: {_listed(counts)}")
    if rules != "owl-sameas" and (counts := _counts(quads, _NEEDING_EQUALITY)):
        notes.append(f"Kept, but copies statements only with the setting rules=owl-sameas: {_listed(counts)}")
    counts = _counts(quads, _NEVER_USED)
    if len(keys := quads.take(quads.having(1, _owl("hasKey")))):
        longer = quads.take(quads.having(1, [v.REST]) & ~quads.having(2, [v.NIL]))
        counts["owl:hasKey of several properties"] = int(among(keys, 2, longer.column(0)).sum())
    if +counts:
        notes.append(f"Kept, but nothing is inferred from: {_listed(+counts)}")
    return notes


def _counts(quads: Quads, names: str) -> Counter[str]:
    terms = quads.take(quads.having(1, _owl(names))).column(1).to_pylist()
    terms += quads.take(of_class(quads, *_owl(names))).column(2).to_pylist()
    return Counter(f"owl:{term[len(v.OWL) + 1 : -1]}" for term in terms)


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.most_common())


def imports(quads: Quads) -> list[str]:
    imported = set(quads.take(quads.having(1, _owl("imports"))).column(2).to_pylist())
    return sorted(ontology for ontology in imported if ontology.startswith("<"))


def _owl(names: str) -> list[str]:
    return [f"<{v.OWL}{name}>" for name in names.split()]
