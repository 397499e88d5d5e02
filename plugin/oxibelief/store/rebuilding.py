"""Computes everything afresh from the user's graphs, and finds how the store differs from that."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from pyoxigraph import Store

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, distinct, ids_where
from oxibelief.progress import Progress
from oxibelief.rdf.quads import Quads
from oxibelief.store.evidence.user_quads import Edit
from oxibelief.store.model import Model
from oxibelief.store.publishing.audit import Audit
from oxibelief.store.publishing.learned import all_rates
from oxibelief.store.publishing.lookup import Lookup
from oxibelief.store.publishing.pieces import Difference
from oxibelief.store.publishing.publisher import Publisher
from oxibelief.store.publishing.scan import graph_names, scan

_READING_THREADS = 2


def unnoticed_edit(store: Store, model: Model) -> Edit:
    """What the user's graphs hold that the model does not, and the reverse."""
    found = [NO_IDS]

    def consume(document: bytes) -> None:
        found.append(model.quads.intern(model.terms.encode(Quads.from_nquads(document))))

    scan(store, [graph for graph in graph_names(store) if not v.is_computed(graph)], consume)
    in_store = np.zeros(len(model.quads), np.bool_)
    in_store[distinct(*found)] = True
    return Edit(ids_where(in_store & ~model.quads.alive), ids_where(model.quads.alive & ~in_store))


def rebuild(
    store: Store, write: Callable[[Difference], None], progress: Progress, *, limited: bool
) -> tuple[Publisher, Lookup, int]:
    """Also counts the computed quads that had to be added or removed."""
    progress.stage("Reading the store")
    publisher = Publisher(model := Model())
    with ThreadPoolExecutor(_READING_THREADS) as pool:
        audit = Audit(store, pool)
        edit = unnoticed_edit(store, model)
        model.edit(edit)
        progress.stage("Applying the rules")
        reasoned = model.reason(edit, limited=limited)
    write(structure := audit.missing(publisher.structure(reasoned)))
    progress.stage("Weighing the evidence")
    publication = publisher.choose(model.infer(reasoned.statements), reasoned.statements)
    wanted = publisher.show(publication)
    wanted.extend(publisher.run(publication))
    wanted.extend(all_rates(publisher.tables()))
    beliefs = audit.missing(wanted)
    beliefs.extend(audit.surplus())
    write(beliefs)
    return publisher, publisher.lookup(None, None), structure.size + beliefs.size
