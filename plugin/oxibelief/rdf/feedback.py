"""How votes, beliefs and verdicts from tables and the API are written in the graph ob:feedback."""

import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import Texts, content_keys, joined, key_iris


def feedback_change(kind: str, triples: Texts, users: Texts, values: Texts, times: Texts) -> Change:
    """Record one `kind` of feedback. All columns are canonical text, and may be dictionary-encoded.

    `triples` holds triple terms, and `times` the empty text where a row is undated. The reifier is named
    after everything but the value, so a row replaces the same user's earlier row of the same date.
    """
    if not len(triples):
        return Change()
    plain = [c.dictionary_decode() if hasattr(c, "dictionary") else c for c in (triples, users, times)]
    reifiers = key_iris(v.FEEDBACK_NAMESPACE, content_keys(joined(kind, *plain)))
    reifiers = pc.dictionary_encode(reifiers)
    described = ((v.REIFIES, triples), (kind, values), (v.BY, users), (v.AT, times))
    quads = Quads.concat([Quads.from_columns(reifiers, *pair, v.FEEDBACK) for pair in described])
    return Change(
        add=quads.take(~quads.having(2, [""])), remove=Quads.from_columns(reifiers, kind, ANY, v.FEEDBACK)
    )
