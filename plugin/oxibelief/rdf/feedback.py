"""Votes, beliefs and verdicts as quads. Every route that records feedback encodes it here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import TripleText
from oxibelief.rdf.texts import Texts, as_texts, content_keys, joined, key_iris, offsets
from oxibelief_functions.identity import content_key

_PROPERTIES = as_texts([v.REIFIES, v.BY, v.AT])


class Slot(NamedTuple):
    """An author has one say of each kind on a statement."""

    triple: TripleText
    kind: str
    author: str

    @property
    def triple_term(self) -> str:
        return f"<<( {' '.join(self.triple)} )>>"

    @property
    def reifier(self) -> str:
        """For a vote that is cast by itself, and so replaces the author's last."""
        key = content_key(" ".join([*self.triple, self.kind, self.author]).encode())
        return f"<{v.FEEDBACK_NAMESPACE}{key.hex()}>"

    def row(self, value: str, time: str, graph: str) -> tuple[str, ...]:
        return self.triple_term, self.kind, value, self.author, time, graph


class Feedback(NamedTuple):
    """Columns of canonical text, with a row for each vote, belief or verdict."""

    triples: Texts  # as triple terms
    kinds: Texts  # the property that holds the value
    values: Texts
    authors: Texts
    times: Texts  # the empty text where undated
    graphs: Texts

    @staticmethod
    def of(rows: Sequence[tuple[str, ...]]) -> "Feedback":
        texts, size = as_texts([term for column in zip(*rows, strict=True) for term in column]), len(rows)
        return Feedback(*(texts[at * size : (at + 1) * size] for at in range(len(Feedback._fields))))

    def quads(self, reifiers: Texts) -> Quads:
        """Each row on its reifier."""
        columns, size = (reifiers, *self), len(reifiers)
        if not size:
            return Quads.of()
        positions = np.arange(len(columns) * size, dtype=np.int32).reshape(len(columns), size)
        reifier, triple, kind, value, author, time, graph = positions
        reifies, by, at = (np.full(size, positions.size + offset, np.int32) for offset in range(3))
        pairs = (reifies, triple), (kind, value), (by, author), (at, time)
        blocks = [np.column_stack([reifier, predicate, object_, graph]) for predicate, object_ in pairs]
        blocks[-1] = blocks[-1][np.diff(offsets(self.times)) > 0]
        return Quads(pa.concat_arrays([*columns, _PROPERTIES]), np.concatenate(blocks))

    def reifiers_by_row(self) -> Texts:
        """For tables. With all but the value in its name, a row replaces the author's row of that date."""
        return reifiers_named_after(self.kinds, self.triples, self.authors, self.times)

    def moved(self) -> Quads:
        """For feedback that leaves a shared reifier. Each row gets one of its own, and replaces nothing."""
        # An RDF 1.1 reification can spell out what is no triple.
        is_triple = pc.match_substring_regex(self.triples, r"^<<\( (<[^<]|_:)\S* <[^<]")
        rows = Feedback(*(column.filter(is_triple) for column in self))
        return rows.quads(reifiers_named_after(*rows))


def reifiers_named_after(*parts: Texts | str) -> Texts:
    return key_iris(v.FEEDBACK_NAMESPACE, content_keys(joined(*parts)))
