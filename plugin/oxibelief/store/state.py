"""The graph ob:state: the store's format version, and which generation its computed graphs belong to.

A store without a generation is stale: a large write has begun and not ended.
"""

from contextlib import suppress
from typing import NamedTuple

from pyoxigraph import Store

from oxibelief import vocabulary as v
from oxibelief.errors import StoreError
from oxibelief.rdf.terms import TripleText, to_graph
from oxibelief_functions.identity import term_text

FORMAT_VERSION = 2

# Format 1 knew only the rules of RDFS. With this setting, its stores keep their statements.
FORMAT_1_SETTING = (v.SETTINGS, v.ob("rules"), '"rdfs"')


_IS_BEHIND, _ASKED = v.ob("isBehind"), v.ob("askedThreshold")


class State(NamedTuple):
    generation: str | None = None
    is_behind: bool = False  # ob:beliefs and ob:derivations have yet to catch up with the generation
    asked: float | None = None  # the threshold of ob:above:asked
    version: int | None = FORMAT_VERSION  # None until the plugin has written to the store


STALE = State()


def graph_triples(store: Store, graph: str) -> list[TripleText]:
    quads = store.quads_for_pattern(None, None, None, to_graph(graph))
    return [(term_text(quad.subject), str(quad.predicate), term_text(quad.object)) for quad in quads]


def read_state(store: Store) -> State:
    values = {
        predicate: text.partition("^^")[0].strip('"') for _, predicate, text in graph_triples(store, v.STATE)
    }
    version = values.get(v.FORMAT_VERSION)
    if version not in (None, "1", str(FORMAT_VERSION)):
        raise StoreError(
            f"The store has format version {version}, and this Oxibelief reads version {FORMAT_VERSION}. "
            "Upgrade Oxibelief to open it"
        )
    asked = None
    with suppress(KeyError, ValueError):
        asked = float(values[_ASKED])
    return State(values.get(v.GENERATION), _IS_BEHIND in values, asked, int(version) if version else None)


def migrate(store: Store) -> None:
    """From format 1, in one atomic update. The store is left stale, and a journal still fits it."""
    subject, name, _ = FORMAT_1_SETTING
    setting = (
        f"INSERT {{ GRAPH {v.SETTINGS} {{ {' '.join(FORMAT_1_SETTING)} }} }} "
        f"WHERE {{ FILTER NOT EXISTS {{ GRAPH {v.SETTINGS} {{ {subject} {name} ?value }} }} }}"
    )
    store.update(";\n".join([setting, *state_operations(STALE)]))


def state_operations(state: State) -> list[str]:
    """SPARQL Update operations that record it."""
    stamp = f'; {v.GENERATION} "{state.generation}"' if state.generation else ""
    stamp += f"; {_IS_BEHIND} true" if state.is_behind else ""
    stamp += "" if state.asked is None else f'; {_ASKED} "{state.asked!r}"^^<{v.XSD}double>'
    return [
        f"CLEAR SILENT GRAPH {v.STATE}",
        f"INSERT DATA {{ GRAPH {v.STATE} {{ {v.STATE} {v.FORMAT_VERSION} {FORMAT_VERSION} {stamp} }} }}",
    ]
