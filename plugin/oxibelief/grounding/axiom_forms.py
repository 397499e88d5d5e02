"""Tells axioms from facts, and from the triples that only spell out a class expression."""

from collections.abc import Callable

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Codes, Flags, Ids
from oxibelief.closure.facts import Kind

# On a blank node these spell out an expression. On a named class they define it.
CONSTRUCTORS = (
    *("intersectionOf", "unionOf", "oneOf", "complementOf", "inverseOf", "members", "distinctMembers"),
    *("onProperty", "someValuesFrom", "allValuesFrom", "hasValue", "hasSelf", "onClass", "onDataRange"),
    *("cardinality", "minCardinality", "maxCardinality"),
    *("qualifiedCardinality", "minQualifiedCardinality", "maxQualifiedCardinality"),
    *("sourceIndividual", "assertionProperty", "targetIndividual", "targetValue"),
)
_RELATIONS = (
    *("equivalentClass", "disjointWith", "disjointUnionOf", "hasKey"),
    *("equivalentProperty", "propertyDisjointWith", "propertyChainAxiom"),
)
_DECLARATIONS = (
    *("TransitiveProperty", "SymmetricProperty", "AsymmetricProperty", "IrreflexiveProperty"),
    *("FunctionalProperty", "InverseFunctionalProperty"),
    *("AllDisjointClasses", "AllDisjointProperties", "AllDifferent", "NegativePropertyAssertion"),
)


def owl(name: str) -> str:
    return f"<{v.OWL}{name}>"


class AxiomForms:
    def __init__(self, rows: Ids, asserted: Flags, kind: Codes, id_of: Callable[[str], int]) -> None:
        """`rows` and `asserted` are by statement, and `kind` by term."""
        self.rows, self._asserted, self._kind, self._type = rows, asserted, kind, id_of(v.TYPE)
        self._constructors, self._declarations, relations = (
            [id_of(owl(name)) for name in names] for names in (CONSTRUCTORS, _DECLARATIONS, _RELATIONS)
        )
        rdfs = map(id_of, (v.SUBCLASS_OF, v.SUBPROPERTY_OF, v.DOMAIN, v.RANGE))
        self._predicates = [*rdfs, *self._constructors, *relations]

    def is_schema(self, ids: Ids) -> Flags:
        """Axioms, their parts, and what they entail about classes and properties."""
        predicates = self.rows[:, 1][ids]
        declares = np.isin(self.rows[:, 2][ids], self._declarations) & (predicates == self._type)
        return np.asarray(np.isin(predicates, self._predicates) | declares)

    def is_part(self, ids: Ids) -> Flags:
        is_blank = self._kind[self.rows[:, 0][ids]] == Kind.BLANK
        return np.asarray(is_blank & np.isin(self.rows[:, 1][ids], self._constructors))

    def is_axiom(self, ids: Ids) -> Flags:
        """One asserted statement stands for each axiom."""
        return self._asserted[ids] & self.is_schema(ids) & ~self.is_part(ids)

    def topics(self) -> Ids:
        """A number for each statement's property or, for rdf:type, its class."""
        return np.where(self.rows[:, 1] == self._type, len(self._kind) + self.rows[:, 2], self.rows[:, 1])
