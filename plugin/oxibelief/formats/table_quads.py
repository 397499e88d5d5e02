"""A table's rows as quads."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, distinct
from oxibelief.formats.columns import TRIPLE
from oxibelief.formats.selections import with_unique_terms
from oxibelief.formats.tables import Table
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.feedback import Feedback
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import TEXT, Texts, as_texts, content_keys, flags, joined, key_iris
from oxibelief.rdf.values import probability_literal

NAMES = v.ob("names")

_CHUNK = 50_000

# A belief of 0 would overrule all other evidence, and one over a half would speak for the triple.
_STRONGEST_DENIAL, _WEAKEST_DENIAL = Decimal("0.001"), Decimal("0.5")


def feedback_changes(table: Table) -> Iterator[Change]:
    for role, kind in v.FEEDBACK_KINDS.items():
        chosen = table.rows_with(role)
        # With the votes on a triple in one chunk, its text is held once.
        for rows in _in_chunks(chosen[np.argsort(table.columns["subject"].codes[chosen], kind="stable")]):
            users, values, times = (table.columns[name].at(rows) for name in ("user", role, "time"))
            kinds, graphs = (pa.repeat(pa.scalar(term, TEXT), len(rows)) for term in (kind, v.FEEDBACK))
            feedback = Feedback(table.triple_terms(rows), kinds, values, users, times, graphs)
            reifiers = feedback.reifiers_by_row()
            yield Change(
                add=with_unique_terms(feedback.quads(reifiers)),
                remove=Quads.from_columns(reifiers, kind, ANY, v.FEEDBACK),
            )


def claims(table: Table) -> Quads:
    """Each row's triple and score, or its denial, in the graph of its source or else the default graph."""
    is_denied = table.columns["negated"].equals(v.TRUE) ^ table.columns["truth"].equals(v.FALSE)
    affirmed, scored = (rows[~is_denied[rows]] for rows in (table.rows, table.rows_with("score")))
    parts = [
        Quads.from_columns(*(table.columns[role].at(rows) for role in (*TRIPLE, "source")))
        for rows in _in_chunks(affirmed)
    ]
    for rows in _in_chunks(scored):
        scores, graphs = (table.columns[role].at(rows) for role in ("score", "source"))
        parts += _annotations(table.triple_terms(rows), v.SCORE, scores, graphs)
    return Quads.concat([*parts, *_denials(table, table.rows[is_denied[table.rows]])])


def labels(table: Table) -> Quads:
    """The names of the rows' terms. They are no claim of any source, and are certain."""
    parts = []
    for role in TRIPLE:
        terms = table.columns[role]
        if terms.names is not None:
            used = distinct(terms.codes[table.rows])
            parts.append((terms.values.take(used), terms.names.take(used)))
        if len(rows := table.rows_with(f"{role}_label")):
            parts.append((terms.at(rows), table.columns[f"{role}_label"].at(rows)))
    found = []
    for iris, names in parts:
        wanted = flags(pc.not_equal(names, "")) & flags(pc.match_substring_regex(iris, "^<[^<]"))
        found.append(Quads.from_columns(iris, v.LABEL, names, NAMES).take(wanted))
    quads = Quads.concat(found)
    certain = (NAMES, v.PRIOR, probability_literal(Decimal(1)), NAMES)
    return Quads.concat([quads, Quads.of([certain])]) if len(quads) else quads


def _denials(table: Table, rows: Ids) -> list[Quads]:
    """A false vote by the row's graph or, where the row says how sure it is, a belief."""
    if not len(rows):
        return []
    scores, graphs = (table.columns[role].at(rows) for role in ("score", "source"))
    said = pa.table({"triple": table.triple_terms(rows), "graph": graphs, "score": scores})
    # Two beliefs of one author would tie. Without its quotes and datatype, a greater score sorts later.
    said = said.set_column(2, "score", pc.replace_substring_regex(scores, r'^"|".*', ""))
    said = said.group_by(["triple", "graph"], use_threads=False).aggregate([("score", "max")])
    triples, graphs, scores = (said[name].combine_chunks() for name in ("triple", "graph", "score_max"))
    unique = pc.dictionary_encode(scores)
    values = as_texts([_doubt(score) for score in unique.dictionary.to_pylist()]).take(unique.indices)
    kinds = as_texts([v.BELIEF, v.VOTE]).take(pc.equal(scores, "").cast(pa.int8()))
    return _annotations(triples, kinds, values, graphs)


def _doubt(score: str) -> str:
    if not score:
        return v.FALSE
    return probability_literal(min(max(1 - Decimal(score), _STRONGEST_DENIAL), _WEAKEST_DENIAL))


def _annotations(triples: Texts, kinds: Texts | str, values: Texts, graphs: Texts) -> list[Quads]:
    marked = triples if isinstance(kinds, str) else joined(kinds, triples)
    reifiers = key_iris(v.SCORE_NAMESPACE, content_keys(joined(marked, values, graphs)))
    return [Quads.from_columns(reifiers, *pair, graphs) for pair in ((v.REIFIES, triples), (kinds, values))]


def _in_chunks(rows: Ids) -> Iterator[Ids]:
    return (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))
