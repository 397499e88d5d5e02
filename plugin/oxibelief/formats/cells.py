"""Read whole columns of terms. Common spellings are converted by Arrow; the rest go to `rdf.terms`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Flags, Ids, ids_where
from oxibelief.errors import InputError
from oxibelief.formats.spreadsheet import unguarded
from oxibelief.rdf.terms import read_source, read_term, read_triple, read_user
from oxibelief.rdf.texts import TEXT, Texts, as_texts, flags, joined, to_numpy

# Each pattern matches only cells that are certainly valid, and whose canonical text is plain to see.
_LETTER = r"A-Za-z\x{C0}-\x{167F}\x{3001}-\x{D7FF}"
_IRI_PART = rf"(?:[{_LETTER}0-9._~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{{2}})*"
_IRI = rf"(?:https?://[A-Za-z0-9.-]+/|urn:[a-z]){_IRI_PART}(?:#{_IRI_PART})?"
_PREFIXED = r"^(?:[A-Za-z][A-Za-z0-9_-]*)?:[A-Za-z0-9_][^\s\\]*$"
_STRING = r'^"[ !#-\[\]-~]*"(?:@[a-z]{2})?$'
_PLAIN_TEXT = r"^[A-Z][A-Za-z0-9 ,.()'-]*$"
_INTEGER = r"^(?:0|-?[1-9][0-9]{0,17})$"
_PLAIN_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"

_SOME_IRI = "<a:>"


@dataclass(frozen=True)
class Column:
    """Each distinct cell is read once. An empty or unreadable cell has the empty text as its value."""

    values: Texts
    codes: Ids  # for each row, a position in `values`
    faults: Mapping[int, str]  # why the cell at a position could not be read

    def filled(self) -> Flags:
        return flags(pc.not_equal(self.values, ""))[self.codes]

    def faulty(self) -> Flags:
        faulty = np.zeros(len(self.values), np.bool_)
        faulty[list(self.faults)] = True
        return faulty[self.codes]

    def at(self, rows: Ids) -> Texts:
        return self.values.take(self.codes[rows])


def distinct_cells(cells: Any) -> tuple[Texts, Ids]:
    if not len(cells):  # pyarrow 18 cannot combine no chunks
        return as_texts([]), NO_IDS
    encoded = pc.dictionary_encode(cells).combine_chunks()
    return pc.utf8_trim_whitespace(unguarded(encoded.dictionary)), to_numpy(encoded.indices)


def read_each(cells: Texts, codes: Ids, read: Callable[[str], str], known: Texts | None = None) -> Column:
    """Call `read` on the cells for which `known` is null."""
    known = pa.nulls(len(cells), TEXT) if known is None else known
    unread = flags(known.is_null())
    values, faults = [], {}
    for position, cell in zip(ids_where(unread).tolist(), cells.filter(unread).to_pylist(), strict=True):
        try:
            values.append(read(cell) if cell else "")
        except InputError as error:
            values.append("")
            faults[position] = str(error)
    return Column(pc.replace_with_mask(known, unread, as_texts(values)) if values else known, codes, faults)


def read_terms(role: str, column: Any, prefixes: Mapping[str, str]) -> Column:
    """A column of subjects, predicates, objects, users or sources."""
    cells, codes = distinct_cells(column)
    readers: dict[str, Callable[[str], str]] = {
        "subject": lambda cell: read_triple(cell, _SOME_IRI, _SOME_IRI, prefixes)[0],
        "predicate": lambda cell: read_triple(_SOME_IRI, cell, _SOME_IRI, prefixes)[1],
        "object": lambda cell: read_term(cell, prefixes),
        "user": lambda cell: read_user(cell, prefixes),
        "source": lambda cell: read_source(cell, prefixes),
    }
    if role == "source":  # there are few, and not every IRI can name one
        return read_each(cells, codes, readers[role])
    return read_each(cells, codes, readers[role], _common_terms(role, cells, prefixes))


def _common_terms(role: str, cells: Texts, prefixes: Mapping[str, str]) -> Texts:
    """The term of each cell that has a common spelling, and null for the others."""
    bare = rf"^{_IRI}$" if "urn" not in prefixes else rf"^{_IRI.replace('|urn:[a-z]', '')}$"
    spellings: list[tuple[str, Callable[[Texts], Texts]]] = [
        (bare, lambda iris: joined("<", iris, ">")),
        (rf"^<{_IRI}>$", lambda iris: iris),
        (_PREFIXED, lambda names: _expanded(names, prefixes)),
    ]
    if role == "object":
        spellings += [
            (_STRING, lambda strings: strings),
            (_PLAIN_TEXT, lambda texts: joined('"', texts, '"')),
            (_INTEGER, lambda numbers: joined('"', numbers, f'"^^<{v.XSD}integer>')),
        ]
    if role == "user":
        spellings.append((_PLAIN_NAME, lambda names: joined(f"<{v.USER_NAMESPACE}", names, ">")))
    terms, positions = [], []
    left = np.arange(len(cells), dtype=np.int32)
    for pattern, convert in spellings:
        matching = flags(pc.match_substring_regex(cells, pattern))
        terms.append(convert(cells.filter(matching)))
        positions.append(left[matching])
        cells, left = cells.filter(~matching), left[~matching]
    order = np.argsort(np.concatenate([*positions, left]), kind="stable")
    return pa.concat_arrays([*terms, pa.nulls(len(left), TEXT)]).take(order)


def _expanded(names: Texts, prefixes: Mapping[str, str]) -> Texts:
    parts = pc.split_pattern(names, ":", max_splits=1)
    known = pc.index_in(pc.list_element(parts, 0), as_texts(list(prefixes)))
    iris = joined(as_texts(list(prefixes.values())).take(known), pc.list_element(parts, 1))
    return pc.if_else(pc.match_substring_regex(iris, f"^{_IRI}$"), joined("<", iris, ">"), None)
