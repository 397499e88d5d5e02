"""Which line of a table is its header, and which column plays which role."""

import csv
import re
from collections.abc import Mapping, Sequence

from oxibelief.errors import InputError
from oxibelief.formats.options import ReadOptions

TRIPLE = ("subject", "predicate", "object")

# The first of these headers that a table has takes the role.
HEADERS = {
    "subject": ("subject", "inputsubject", "s", "head", "subjectid"),
    "predicate": ("predicate", "inputpredicate", "p", "relation", "property", "predicateid"),
    "object": ("object", "inputobject", "o", "tail", "objectid"),
    "user": ("user", "voter", "by", "workerid", "worker", "annotator", "assignmentworkerid"),
    "vote": ("vote", "answervote", "outputvote"),
    "belief": ("belief",),
    "verdict": ("verdict",),
    "comment": ("comment",),
    "time": ("time", "at", "timestamp", "date"),
    "status": ("assignmentstatus", "status"),
    "score": ("score", "confidence", "probability"),
    "source": ("source",),
    "negated": ("negated", "isnegated", "negation", "predicatemodifier"),
    "truth": (),
    "subject_label": (),
    "object_label": (),
}

# Titles and notes may fill this many rows above the header, after any lines of comment.
HEADER_WITHIN = 50

_SEPARATORS = ",;\t|"
_COMMENTS = re.compile(rb"(?>(?:#[^\r\n]*(?:\r\n?|\n)){0,100000})")
_HEADER_BYTES = 100_000
_NO_HEADER = ". If it has no header, give one, as in --header subject,predicate,object,score"


def check_roles(named: Mapping[str, str]) -> None:
    for role in named:
        if role not in HEADERS:
            raise InputError(f"A column cannot be the {role!r}; the roles are {', '.join(HEADERS)}")


def names_a_triple(row: Sequence[str], named: Mapping[str, str]) -> bool:
    return header_merit(row, named)[0] == len(TRIPLE)


def header_merit(row: Sequence[str], named: Mapping[str, str]) -> tuple[int, int]:
    """The header is the first row that names most of a triple's columns; failing that, the widest."""
    matches = _matches(row, named)
    roles = sum(role in matches for role in TRIPLE)
    return roles, 0 if roles == len(TRIPLE) else sum(map(bool, row))


def find_header(name: str, content: bytes, options: ReadOptions) -> tuple[bytes, Sequence[str], str]:
    """What stands above the header of delimited text, the header's cells, and their separator."""
    comments = _COMMENTS.match(content)[0].splitlines(keepends=True)  # type: ignore[index]
    # The last line that starts with # may be the header itself.
    above = b"".join(comments if options.header else comments[:-1])
    lines = content[len(above) : len(above) + _HEADER_BYTES].splitlines(keepends=True)[: HEADER_WITHIN + 1]
    texts = [line.decode(errors="ignore") for line in lines] or [""]
    if options.header:
        return (
            above,
            options.header,
            max(_SEPARATORS, key=lambda each: texts[0].count(each) == len(options.header) - 1),
        )
    readings = [
        (at, next(csv.reader(texts[at:], delimiter=separator)), separator)
        for at in range(len(texts))
        for separator in _SEPARATORS
    ]
    at, header, separator = max(readings, key=lambda reading: header_merit(reading[1], options.columns))
    if not header:
        raise InputError(f"{name} is empty")
    return above + b"".join(lines[:at]), header, separator


def find_columns(name: str, header: Sequence[str], named: Mapping[str, str]) -> dict[str, int]:
    """The position of each role's column. `named` gives the user's own choice of headers."""
    matches = _matches(header, named)
    for role in HEADERS:
        if role not in matches and (role in TRIPLE or named.get(role)):
            hint = _NO_HEADER if role == "subject" else ""
            raise InputError(
                f"{name} has no column {named.get(role) or role!r}. {advice(header, role)}{hint}"
            )
        if len(matches.get(role, ())) > 1:
            raise InputError(f"{name} has more than one column {header[matches[role][0]]!r}; rename one")
    return {role: positions[0] for role, positions in matches.items()}


def advice(header: Sequence[str], role: str) -> str:
    return f"Its headers are: {listed(header)}. Name the right one with --column {role}=HEADER"


def listed(header: Sequence[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in header[:60] if cell) or "none"


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold() or header.strip()


def _matches(row: Sequence[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, cell in enumerate(row):
        positions.setdefault(header_key(cell), []).append(position)
    chosen = {role: header_key(header) for role, header in named.items()}
    matches = {}
    for role, usual in HEADERS.items():
        keys = [chosen[role]] if role in chosen else [key for key in usual if key not in chosen.values()]
        if found := [positions[key] for key in keys if key and key in positions]:
            matches[role] = found[0]
    return matches
