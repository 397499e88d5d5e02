"""Order names by what they depend on, without recursion."""

from collections import defaultdict
from collections.abc import Mapping, Set


def layers(needs: Mapping[str, Set[str]]) -> tuple[list[list[str]], list[str]]:
    """Layers whose names need only those of earlier ones, and the names that a cycle keeps out of all."""
    waiting = {name: len(needed) for name, needed in needs.items()}
    needed_by = defaultdict(list)
    for name, needed in needs.items():
        for other in needed:
            needed_by[other].append(name)
    found = []
    layer = [name for name, count in waiting.items() if not count]
    while layer:
        found.append(layer)
        layer = []
        for name in (name for done in found[-1] for name in needed_by[done]):
            waiting[name] -= 1
            if not waiting[name]:
                layer.append(name)
    return found, [name for name, count in waiting.items() if count]
