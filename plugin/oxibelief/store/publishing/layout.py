"""How results are spelled in the computed graphs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Floats, Ids
from oxibelief.rdf.texts import TEXT, Texts, as_texts, content_keys, joined, key_iris
from oxibelief.store.publishing.pieces import Lines
from oxibelief.store.tables import Tables

DECIMALS = 6

_RELIABILITY_PROPERTIES = (
    (v.RELIABILITY, v.ob("alpha"), v.ob("beta")),
    (v.RELIABILITY_ON_TRUE, v.ob("alphaOnTrue"), v.ob("betaOnTrue")),
    (v.RELIABILITY_ON_FALSE, v.ob("alphaOnFalse"), v.ob("betaOnFalse")),
)


def rounded(probabilities: Floats) -> Floats:
    """As published. Only what is certain reads 0 or 1."""
    step = 10.0**-DECIMALS
    inside = np.round(np.clip(probabilities, step, 1 - step), DECIMALS)
    return np.where((probabilities <= 0) | (probabilities >= 1), np.abs(np.round(probabilities)), inside)


def doubles(numbers: Floats) -> Texts:
    """Literals, spelled as the store spells them."""
    unique = pc.dictionary_encode(pa.array(numbers))
    digits = [f"{number:.{DECIMALS}f}".rstrip("0").rstrip(".") for number in unique.dictionary.to_pylist()]
    return joined('"', as_texts(digits), f'"^^<{v.XSD}double>').take(unique.indices)


def statement_iris(tables: Tables, statements: Ids) -> Texts:
    return key_iris(v.STATEMENT_NAMESPACE, tables.inputs.keys(statements))


def triple_lines(tables: Tables, graph: str, statements: Ids) -> Lines:
    return Lines.in_graph(graph, tables.triple_texts(statements))


def reifier_triples(tables: Tables, statements: Ids) -> Texts:
    return joined(
        statement_iris(tables, statements), f" {v.REIFIES} <<( ", tables.triple_texts(statements), " )>>"
    )


def confidence_lines(tables: Tables, statements: Ids, confidences: Floats) -> Lines:
    triples = joined(statement_iris(tables, statements), f" {v.CONFIDENCE} ", doubles(confidences))
    return Lines.in_graph(v.BELIEFS, triples)


def annotation_lines(tables: Tables, quads: Ids) -> Lines:
    return Lines.in_graph(v.ANNOTATIONS, Lines.of(tables.as_quads(quads)).triples)


def derivation_lines(tables: Tables, ids: Ids) -> Lines:
    derivations, rule_terms = tables.derivations, as_texts([rule.term for rule in tables.rules])
    rules, (owners, premises) = rule_terms.take(derivations.rule[ids]), derivations.premises_of(ids)
    conclusions, premise_iris = (
        statement_iris(tables, derivations.conclusion[ids]),
        statement_iris(tables, premises),
    )
    ends = np.cumulative_sum(derivations.count[ids], dtype=np.int64, include_initial=True)
    listed = pc.binary_join(pa.LargeListArray.from_arrays(ends, premise_iris), pa.scalar("", TEXT))
    subjects = key_iris(v.DERIVATION_NAMESPACE, content_keys(joined(rules, conclusions, listed)))
    return Lines.in_graph(
        v.DERIVATIONS,
        joined(subjects, f" {v.CONCLUSION} ", conclusions),
        joined(subjects, f" {v.RULE} ", rules),
        joined(subjects.take(owners), f" {v.PREMISE} ", premise_iris),
    )


def reliability_lines(tables: Tables, voters: Ids, values: Floats) -> Lines:
    """`values` has, for each voter and each of the three reliabilities, its mean, alpha and beta."""
    properties = as_texts([f" {name} " for names in _RELIABILITY_PROPERTIES for name in names])
    users = tables.terms.texts.take(np.repeat(tables.voters[voters], len(properties)))
    predicates = properties.take(np.tile(np.arange(len(properties)), len(voters)))
    return Lines.in_graph(v.BELIEFS, joined(users, predicates, doubles(values.ravel())))


def run_triples(tables: Tables) -> set[str]:
    converged, iterations, residual = tables.posteriors.convergence
    residual_text, base_rate = doubles(np.array([residual, tables.posteriors.base_rate])).to_pylist()
    values = {
        "converged": v.TRUE if converged else v.FALSE,
        "iterations": f'"{iterations}"^^<{v.XSD}integer>',
        "residual": residual_text,
        "baseRate": base_rate,
    }
    return {f"{v.RUN} {v.ob(name)} {value}" for name, value in values.items()}
