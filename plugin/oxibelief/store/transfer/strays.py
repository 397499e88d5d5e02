"""What a load refers to and the knowledge base lacks: imports, and triples with feedback or scores."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, distinct
from oxibelief.errors import InputError
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import as_texts, content_keys
from oxibelief.store.evidence.reports import KIND, REIFIER, STATEMENT
from oxibelief.store.tables import Tables
from oxibelief.store.transfer.host import LoadTarget

_EXAMPLES = 3


def import_notes(kb: LoadTarget, imports: list[str]) -> list[str]:
    return [
        f"The import {ontology} was not fetched. To use it, download it and load it too"
        for ontology in imports
        if not _is_loaded(kb.tables, ontology)
    ]


def reifier_keys(quads: Quads) -> Ids:
    reifiers = distinct(quads.rows[quads.having(1, [*v.FEEDBACK_PROPERTIES, v.SCORE]), 0])
    return content_keys(quads.terms.take(reifiers))


def stray_notes(kb: LoadTarget, reifiers: Ids) -> list[str]:
    """Notes on what the reifiers with these keys point at in vain. Most such triples are typing errors."""
    if not len(reifiers):
        return []  # in a batch, asking for the model costs a run
    tables = kb.tables
    reports, summary = tables.reports, tables.summary

    def strays(kinds: tuple[str, ...], counts: Flags) -> Ids:
        rows = reports.rows[reports.alive & ~counts[reports.rows[:, STATEMENT]]]
        rows = rows[np.isin(rows[:, KIND], tables.terms.ids(*kinds))]
        if len(rows):
            rows = rows[np.isin(rows[:, REIFIER], tables.terms.find(reifiers))]
        return distinct(rows[:, STATEMENT])

    notes = []
    if len(unknown := strays(v.FEEDBACK_PROPERTIES, tables.holds)):
        notes.append(
            f"Triples with feedback that are not in the knowledge base: {len(unknown):,}. "
            "The feedback is kept, and counts once they appear"
        )
        notes += [f"  {_with_nearest(kb, stray)}" for stray in unknown[:_EXAMPLES].tolist()]
    if len(unasserted := strays((v.SCORE,), summary.asserted)):
        notes.append(
            f"Triples with a score that nothing asserts: {len(unasserted):,}, such as "
            f"{tables.show(unasserted[0])}. A score counts once its triple is asserted"
        )
    return notes


def _is_loaded(tables: Tables, ontology: str) -> bool:
    # Importers often differ from the ontology itself by a final "#" or "/".
    names = tables.terms.lookup(as_texts([f"{ontology[:-1].rstrip('#/')}{end}>" for end in ("", "#", "/")]))
    type_, class_, version = map(tables.terms.id_of, [v.TYPE, f"<{v.OWL}Ontology>", f"<{v.OWL}versionIRI>"])
    subject, predicate, object_ = tables.quads.rows.T[:3]
    declares = np.isin(subject, names) & (predicate == type_) & (object_ == class_)
    return bool((tables.quads.alive & (declares | (predicate == version) & np.isin(object_, names))).any())


def _with_nearest(kb: LoadTarget, statement: int) -> str:
    try:
        explanation = kb.explain(*kb.tables.triple(statement))
    except InputError:  # a reification can spell out what is no triple
        return kb.tables.show(statement)
    nearest = explanation.near_matches
    return f"{explanation.statement}  (nearest: {nearest[0]})" if nearest else str(explanation.statement)
