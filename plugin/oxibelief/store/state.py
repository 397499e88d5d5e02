"""The graph ob:state: the store's format version, and which generation its computed graphs belong to.

A store without a generation is stale: a large write has begun and not ended.
"""

from typing import NamedTuple

from pyoxigraph import Store

from oxibelief import vocabulary as v
from oxibelief.errors import StoreError
from oxibelief.rdf.terms import TripleText, to_graph
from oxibelief_functions.identity import term_text

FORMAT_VERSION = 1


class State(NamedTuple):
    is_known: bool  # the plugin has written to this store before
    generation: str | None


def graph_triples(store: Store, graph: str) -> list[TripleText]:
    quads = store.quads_for_pattern(None, None, None, to_graph(graph))
    return [(term_text(quad.subject), str(quad.predicate), term_text(quad.object)) for quad in quads]


def read_state(store: Store) -> State:
    values = {
        predicate: text.partition("^^")[0].strip('"') for _, predicate, text in graph_triples(store, v.STATE)
    }
    version = values.get(v.FORMAT_VERSION)
    if version not in (None, str(FORMAT_VERSION)):
        raise StoreError(
            f"The store has format version {version}, and this Oxibelief reads version {FORMAT_VERSION}. "
            "Upgrade Oxibelief to open it"
        )
    return State(version is not None, values.get(v.GENERATION))


def state_operations(generation: str | None) -> list[str]:
    """SPARQL Update operations that record a generation, or that there is none."""
    stamp = f'; {v.GENERATION} "{generation}"' if generation else ""
    return [
        f"CLEAR SILENT GRAPH {v.STATE}",
        f"INSERT DATA {{ GRAPH {v.STATE} {{ {v.STATE} {v.FORMAT_VERSION} {FORMAT_VERSION} {stamp} }} }}",
    ]
