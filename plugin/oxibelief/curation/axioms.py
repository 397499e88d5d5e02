"""Tells axioms from facts, and from the triples that only spell out a class expression."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.store.tables import Tables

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


def owl_ids(tables: Tables, *names: str) -> Ids:
    """-1 for a term that the knowledge base lacks."""
    return np.array([tables.terms.id_of(owl(name)) for name in names], np.int32)


def using(tables: Tables, predicate: str) -> Ids:
    """The statements with this predicate that hold."""
    return ids_where((tables.statements.rows[:, 1] == tables.terms.id_of(predicate)) & tables.holds)


class Axioms:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._rows = tables, tables.statements.rows
        self._constructors = owl_ids(tables, *CONSTRUCTORS)
        self._declarations = owl_ids(tables, *_DECLARATIONS)
        rdfs = tables.terms.ids(v.SUBCLASS_OF, v.SUBPROPERTY_OF, v.DOMAIN, v.RANGE)
        self._predicates = np.concatenate([rdfs, self._constructors, owl_ids(tables, *_RELATIONS)])

    def is_schema(self, ids: Ids) -> Flags:
        """Axioms, their parts, and what they entail about classes and properties."""
        predicates = self._rows[:, 1][ids]
        declares = np.isin(self._rows[:, 2][ids], self._declarations)
        return np.asarray(
            np.isin(predicates, self._predicates)
            | (declares & (predicates == self._tables.terms.named[v.TYPE]))
        )

    def is_part(self, ids: Ids) -> Flags:
        is_blank = self._tables.terms.kind[self._rows[:, 0][ids]] == Kind.BLANK
        return np.asarray(is_blank & np.isin(self._rows[:, 1][ids], self._constructors))

    def is_axiom(self, ids: Ids) -> Flags:
        """One asserted statement stands for each axiom."""
        return self._tables.asserted[ids] & self.is_schema(ids) & ~self.is_part(ids)

    def without_parts(self, ids: list[int], *beside: int) -> list[int]:
        """An expression is shown in words, so its triples need no lines of their own.

        The weakest is kept if it is in doubt, or if no other statement here or `beside` has the expression.
        """
        confidence, is_part = self._tables.confidence, self.is_part(np.array(ids, np.int32)).tolist()
        kept = {each for each, part in zip(ids, is_part, strict=True) if not part}
        shown, weakest = set(self._rows[[*kept, *beside]].ravel().tolist()), {}
        for part in sorted(set(ids) - kept, key=lambda each: (-confidence[each], ids.index(each))):
            weakest[int(self._rows[part, 0])] = part
        kept |= {part for node, part in weakest.items() if node not in shown or confidence[part] < 1}
        return [each for each in dict.fromkeys(ids) if each in kept]
