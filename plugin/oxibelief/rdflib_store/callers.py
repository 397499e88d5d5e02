"""Who is calling the store. rdflib does not say, and passes the same arguments for different requests.

A Graph without a name, a ConjunctiveGraph's default context and a scratch graph all arrive as a blank node.
A Dataset and its default graph send the same updates. Mistaking one for another would erase triples.
"""

import inspect
from collections.abc import Iterator
from types import FrameType

from rdflib import Graph
from rdflib.store import Store


def calling_graphs(store: Store) -> list[Graph]:
    """The graphs on this store whose methods are running, innermost first."""
    callers = (frame.f_locals.get("self") for frame in _frames_in("rdflib.graph"))
    # One that is still making its store has none yet.
    return [each for each in callers if isinstance(each, Graph) and getattr(each, "store", store) is store]


def is_parsing() -> bool:
    return any(_frames_in("rdflib.plugins.parsers."))


def _frames_in(module: str) -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith(module):
            yield frame
