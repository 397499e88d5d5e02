"""Takes all of one user's feedback out of the graphs, and leaves all else that its reifiers say in force."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import distinct, ids_where
from oxibelief.errors import InputError
from oxibelief.rdf.change import Change
from oxibelief.rdf.terms import author_named, short
from oxibelief.store.evidence.description import Description, is_among
from oxibelief.store.evidence.reports import AUTHOR, KIND, REIFIER
from oxibelief.store.evidence.values import read_values
from oxibelief.store.tables import Tables
from oxibelief.store.withdrawing import FRAME_CLASSES, FRAME_PROPERTIES


def forgetting(tables: Tables, user: str) -> tuple[Change, str]:
    """Also says what goes."""
    terms, reports, name = tables.terms, tables.reports, short(user, tables.configuration.prefixes)
    author = terms.id_of(user)
    theirs = reports.rows[reports.alive & (reports.rows[:, AUTHOR] == author)]
    theirs = theirs[is_among(theirs[:, KIND], terms, *v.FEEDBACK_PROPERTIES)]
    if not len(theirs):
        is_source = author in tables.voters[tables.claims[:, 1]]
        advice = ". It is a source, whose claims go with DROP GRAPH" if is_source else ""
        raise InputError(f"{name} has given no feedback{advice}")
    about = Description(distinct(theirs[:, REIFIER]), tables.quads, terms)

    credits = about.using(v.BY)
    credits[credits] = ~np.isnan(read_values(v.BY, about.object[credits], terms))
    aliases = [
        each for each in distinct(about.object[credits]).tolist() if author_named(terms.text(each)) == user
    ]
    own_credits = credits & np.isin(about.object, aliases)
    # Without ob:by, each value's author is its graph.
    in_their_graph = about.graph == (terms.named[v.DEFAULT_GRAPH] if user == v.DEFAULT_AUTHOR else author)
    is_only_theirs = np.where(
        about.same_subject(credits), ~about.same_subject(credits & ~own_credits), in_their_graph
    )
    cut = own_credits | (about.using(*v.FEEDBACK_PROPERTIES) & is_only_theirs)

    is_frame = about.using(*FRAME_PROPERTIES) | (
        about.using(v.TYPE) & is_among(about.object, terms, *FRAME_CLASSES)
    )
    cut |= ~about.same_subject(~cut & ~is_frame)
    counts = {
        kind: np.count_nonzero(theirs[:, KIND] == terms.named[iri]) for kind, iri in v.FEEDBACK_KINDS.items()
    }
    gone = ", ".join(f"{kind}s: {count:,}" for kind, count in counts.items() if count)
    return Change(remove=tables.as_quads(about.ids[ids_where(cut)])), f"Removed for {name}: {gone}"
