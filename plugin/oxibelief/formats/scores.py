"""Take scores from a property that the data already uses."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import Literal

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.formats.cells import distinct_cells, read_each
from oxibelief.formats.options import Remarks
from oxibelief.formats.reifiers import reified
from oxibelief.formats.selections import same_subject
from oxibelief.formats.values import probability
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import to_term

_POINTERS = (v.REIFIES, *(form[0] for form in v.REIFICATION_FORMS))


def scores_from(name: str, quads: Quads, property_: str, remarks: Remarks) -> Quads:
    """An ob:score beside each value that the property has on a reifier."""
    scored = quads.take(quads.having(1, [property_]) & same_subject(quads, quads.having(1, _POINTERS)))
    if not len(scored):
        return scored
    scores = read_each(*distinct_cells(pa.chunked_array([scored.column(2)])), _score)
    faulty = scores.faulty()
    if faulty.any():
        targets = reified(quads)
        nodes = pc.index_in(scored.take(faulty).column(0), targets["node"])
        for triple, code in zip(
            targets["triple"].take(nodes).to_pylist(), scores.codes[faulty].tolist(), strict=True
        ):
            remarks.reject(f"{name}, the score of {triple or 'a reifier'}", scores.faults[code])
    good = scored.take(~faulty)
    return Quads.from_columns(
        good.column(0), v.SCORE, scores.at(np.flatnonzero(~faulty).astype(np.int32)), good.column(3)
    )


def _score(text: str) -> str:
    term = to_term(text)
    if not isinstance(term, Literal):
        raise InputError(f"{text} is not a number")
    return probability(term.value)
