"""Which statements are mappings, and their columns in SSSOM."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, distinct, ids_where
from oxibelief.formats.sssom import SKOS
from oxibelief.rdf.terms import normal_name
from oxibelief.rdf.texts import TEXT, Texts, as_texts, flags
from oxibelief.rdf.values import text_of
from oxibelief.store.evidence.reports import KIND, REIFIER, STATEMENT
from oxibelief.store.tables import Tables

_PREDICATES = (
    *(f"<{SKOS}{kind}Match>" for kind in ("exact", "close", "broad", "narrow", "related")),
    *(f"<{v.OWL}{name}>" for name in ("equivalentClass", "equivalentProperty", "sameAs")),
)


def mapping_columns(tables: Tables, chosen: Ids, with_confidence: bool, with_negated: bool) -> dict[str, Any]:
    """The asserted links that a source claims, that have a score, or whose predicate is one for mappings."""
    statements, reports = tables.statements.rows, tables.reports
    scored = reports.rows[
        reports.alive & np.isin(reports.rows[:, KIND], tables.terms.ids(v.SCORE)), STATEMENT
    ]
    is_mapping = np.isin(statements[chosen, 1], tables.terms.lookup(as_texts(_PREDICATES)))
    is_mapping |= np.isin(chosen, distinct(tables.claims[:, 0], scored))
    ids = chosen[is_mapping & tables.asserted[chosen]]
    confidence = np.zeros(len(statements))
    confidence[ids] = tables.confidence[ids]
    if with_negated:
        denials = _denials(tables)
        ids = np.concatenate([ids, distinct(reports.rows[denials, STATEMENT])])
        is_belief = reports.value[denials] >= 0
        confidence[reports.rows[denials, STATEMENT]] = np.nan
        np.fmax.at(
            confidence, reports.rows[denials[is_belief], STATEMENT], 1 - reports.value[denials[is_belief]]
        )
    for end in (0, 2):
        ids = ids[flags(pc.match_substring_regex(tables.terms.texts.take(statements[ids, end]), "^<[^<]"))]
    subjects, predicates, objects = statements[ids].T
    columns = {
        "subject_id": tables.terms.texts.take(subjects),
        "subject_label": _labels(tables, subjects),
        "predicate_id": tables.terms.texts.take(predicates),
        "predicate_modifier": as_texts(["Not", ""]).take(tables.asserted[ids].astype(np.int8)),
        "object_id": tables.terms.texts.take(objects),
        "object_label": _labels(tables, objects),
        "mapping_justification": pa.repeat(pa.scalar("semapv:UnspecifiedMatching", TEXT), len(ids)),
    }
    for name in ("subject_label", "predicate_modifier", "object_label"):
        if not pc.any(pc.not_equal(columns[name], "")).as_py():
            del columns[name]
    if with_confidence:
        columns["confidence"] = pa.array(confidence[ids].round(6), from_pandas=True)
    return columns


def _denials(tables: Tables) -> Ids:
    """The reports that tables' negated rows gave, on triples that do not hold."""
    reports = tables.reports
    is_against = np.isin(reports.rows[:, KIND], tables.terms.ids(v.VOTE, v.BELIEF))
    found = ids_where(reports.alive & is_against & ~tables.holds[reports.rows[:, STATEMENT]])
    reifiers = tables.terms.texts.take(reports.rows[found, REIFIER])
    return found.compress(flags(pc.starts_with(reifiers, f"<{v.SCORE_NAMESPACE}")))


def _labels(tables: Tables, terms: Ids) -> Texts:
    rows = tables.statements.rows
    rows = rows[(rows[:, 1] == tables.terms.id_of(v.LABEL)) & tables.asserted[: len(rows)]]
    rows = rows[np.isin(rows[:, 0], terms)]
    names = as_texts([normal_name(text_of(term)) for term in tables.terms.texts.take(rows[:, 2]).to_pylist()])
    return pc.fill_null(names.take(pc.index_in(pa.array(terms), pa.array(rows[:, 0]))), "")
