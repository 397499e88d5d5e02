"""An rdflib store: `Graph(store="Oxibelief")` and `Dataset(store="Oxibelief")`.

A Graph without a name is the whole knowledge base, inferences included. Every other graph on the same store
holds what was put in it, as in rdflib's Memory store.
"""

from oxibelief.rdflib_store.store import OxibeliefStore

__all__ = ["OxibeliefStore"]
