"""Which annotations a one-way export may show."""

import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.formats.reifiers import reified
from oxibelief.formats.selections import among, same_subject
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import Texts, flags

_NAMING = (*v.FEEDBACK_PROPERTIES, v.BY)


def without_feedback(annotations: Quads) -> Quads:
    """A reifier with feedback goes whole, since its name or any note on it may tell whose it is."""
    quotes_feedback = flags(pc.starts_with(annotations.terms, "<<"))
    quotes_feedback &= flags(pc.match_substring_regex(annotations.terms, "|".join(_NAMING)))
    telling = annotations.having(1, v.FEEDBACK_PROPERTIES) | quotes_feedback[annotations.rows[:, 2]]
    hidden = same_subject(annotations, telling) | annotations.having(3, [v.FEEDBACK])
    return annotations.take(~hidden & ~annotations.having(1, [v.BY]))


def about(annotations: Quads, triples: Texts) -> Quads:
    """The reifiers of these triple terms, without a word of any other triple."""
    pointers = annotations.having(1, [v.REIFIES])
    annotations = annotations.take(~pointers | among(annotations, 2, triples))
    targets = reified(annotations)
    is_wanted = pc.is_in(targets["triple"], triples)
    wanted, unwanted = (targets["node"].filter(mask) for mask in (is_wanted, pc.invert(is_wanted)))
    return annotations.take(among(annotations, 0, wanted) & ~among(annotations, 0, unwanted))
