"""Which column of a table plays which role."""

import re
from collections.abc import Mapping, Sequence

from oxibelief.errors import InputError

TRIPLE = ("subject", "predicate", "object")

# The first of these headers that a table has takes the role.
HEADERS = {
    "subject": ("subject", "inputsubject", "s", "head"),
    "predicate": ("predicate", "inputpredicate", "p", "relation", "property"),
    "object": ("object", "inputobject", "o", "tail"),
    "user": ("user", "voter", "by", "workerid", "worker", "annotator"),
    "vote": ("vote", "answervote"),
    "belief": ("belief",),
    "verdict": ("verdict",),
    "time": ("time", "at", "timestamp", "date"),
    "score": ("score", "confidence"),
    "source": ("source",),
    "truth": ("truth",),
}


def check_roles(named: Mapping[str, str]) -> None:
    for role in named:
        if role not in HEADERS:
            raise InputError(f"A column cannot be the {role!r}; the roles are {', '.join(HEADERS)}")


def triple_roles_in(row: Sequence[str], named: Mapping[str, str]) -> int:
    """How many of subject, predicate and object this row names. A header names all three."""
    matches = _matches(row, named)
    return sum(role in matches for role in TRIPLE)


def find_columns(name: str, header: Sequence[str], named: Mapping[str, str]) -> dict[str, int]:
    """The position of each role's column. `named` gives the user's own choice of headers."""
    matches = _matches(header, named)
    for role in HEADERS:
        if role not in matches and (role in TRIPLE or named.get(role)):
            raise InputError(f"{name} has no column {named.get(role) or role!r}. {advice(header, role)}")
        if len(matches.get(role, ())) > 1:
            raise InputError(f"{name} has more than one column {header[matches[role][0]]!r}; rename one")
    return {role: positions[0] for role, positions in matches.items()}


def advice(header: Sequence[str], role: str) -> str:
    headers = ", ".join(repr(cell[:40]) for cell in header[:60] if cell) or "none"
    return f"Its headers are: {headers}. Name the right one with --column {role}=HEADER"


def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold() or header.strip()


def _matches(row: Sequence[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, cell in enumerate(row):
        positions.setdefault(_key(cell), []).append(position)
    chosen = {role: _key(header) for role, header in named.items()}
    matches = {}
    for role, usual in HEADERS.items():
        keys = [chosen[role]] if role in chosen else [key for key in usual if key not in chosen.values()]
        if found := [positions[key] for key in keys if key and key in positions]:
            matches[role] = found[0]
    return matches
