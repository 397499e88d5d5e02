"""Tells schema from data. Schema is presumed right until someone doubts it."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.store.evidence.description import Description, equal_pairs, is_among
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.user_quads import OBJECT, PREDICATE, SUBJECT, UserQuads

AXIOMS = (v.SUBCLASS_OF, v.SUBPROPERTY_OF, v.DOMAIN, v.RANGE)
_KINDS = (v.CLASS, v.PROPERTY, v.DATATYPE, v.SWRL_VARIABLE)
_ABOUT_INDIVIDUALS = (v.THING, v.NOTHING, v.NAMED_INDIVIDUAL, v.SAME_AS, v.DIFFERENT_FROM)
_PARTS = (
    "onProperty",
    "onClass",
    "members",
    "distinctMembers",
    "assertionProperty",
    "targetIndividual",
    "targetValue",
)
_EXPRESSIONS = (
    *(
        "someValuesFrom",
        "allValuesFrom",
        "hasValue",
        "intersectionOf",
        "unionOf",
        "oneOf",
        "complementOf",
        "inverseOf",
    ),
    *("cardinality", "maxCardinality", "qualifiedCardinality", "maxQualifiedCardinality"),
)


def is_schema(about: Description, trusted: Flags, list_cells: Ids) -> Flags:
    """Which quads are axioms, or are about a declared class, property, ontology or OWL construct."""
    terms = about.terms
    kind_of_schema = _is_owl_schema(about.object, terms) | is_among(about.object, terms, *_KINDS)
    declaring = (about.using(v.TYPE) & kind_of_schema) | about.using(*v.SWRL_PROPERTIES)
    declared = about.same_subject(trusted & declaring)
    axiom = about.using(*AXIOMS) | _is_owl_schema(about.predicate, terms)
    return trusted & (declared | axiom | np.isin(about.subject, list_cells))


def is_structure(about: Description, list_cells: Ids) -> Flags:
    """Which quads only spell out a class expression or a list. Another triple makes an axiom of them."""
    terms = about.terms
    in_owl = ids_where(terms.in_owl[about.predicate])
    predicates = distinct(about.predicate[in_owl])
    names = [terms.text(predicate)[len(v.OWL) + 1 : -1] for predicate in predicates.tolist()]
    always, if_blank = (
        np.isin(about.predicate[in_owl], predicates[np.isin(names, group)])
        for group in (_PARTS, _EXPRESSIONS)
    )
    found = about.using(v.FIRST, v.REST)
    found[found] = np.isin(about.subject[found], list_cells)
    found[in_owl] = always | (if_blank & (terms.kind[about.subject[in_owl]] == Kind.BLANK))
    return found


def may_change_lists(quads: Ids, table: UserQuads, terms: Terms) -> bool:
    predicates = table.rows[:, PREDICATE][quads]
    return bool(np.any(_may_own_list(predicates, terms) | is_among(predicates, terms, v.FIRST, v.REST)))


def owl_list_cells(quads: UserQuads, terms: Terms) -> Ids:
    """The cells of the lists that belong to OWL constructs, such as the members of an owl:unionOf."""
    predicates = quads.rows[:, PREDICATE]
    links = quads.rows[ids_where(quads.alive & is_among(predicates, terms, v.REST))]
    reached = quads.rows[ids_where(quads.alive & _may_own_list(predicates, terms)), OBJECT]
    cells = NO_IDS
    while len(frontier := np.setdiff1d(reached, cells)):
        using = equal_pairs(frontier, links[:, SUBJECT])[1]
        cells, reached = distinct(cells, links[using, SUBJECT]), links[using, OBJECT]
    return cells


def _may_own_list(predicates: Ids, terms: Terms) -> Flags:
    in_swrl = is_among(predicates, terms, v.SWRL_BODY, v.SWRL_HEAD, v.SWRL_ARGUMENTS)
    return _is_owl_schema(predicates, terms) | in_swrl


def _is_owl_schema(ids: Ids, terms: Terms) -> Flags:
    return terms.in_owl[ids] & ~is_among(ids, terms, *_ABOUT_INDIVIDUALS)
