"""The one form that every write takes before it reaches the store."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from oxibelief.rdf.quads import Quads

# In a quad to remove, any term. As its graph: any of the user's graphs, or ob:feedback.
ANY = "*"


@dataclass(frozen=True)
class Change:
    """Remove what matches `remove`, then add `add`. Terms are canonical, and blank nodes keep their names."""

    add: Quads = field(default_factory=Quads.of)
    remove: Quads = field(default_factory=Quads.of)
    create: tuple[str, ...] = ()  # graphs that exist afterwards, even if empty
    drop: tuple[str, ...] = ()  # graphs that are emptied first, and exist afterwards only if filled again
    prefixes: Mapping[str, str] = field(default_factory=dict)  # to know from now on; known ones stay


def whole_graphs(*graphs: str) -> Quads:
    """Patterns that match everything in these graphs."""
    return Quads.of((ANY, ANY, ANY, graph) for graph in graphs)
