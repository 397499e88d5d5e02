"""Read whole columns of terms. Common spellings are converted by Arrow; the rest go to `rdf.terms`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import Literal

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Flags, Ids, ids_where
from oxibelief.errors import InputError
from oxibelief.formats.grid import UNREADABLE
from oxibelief.formats.names import is_name, name_iri
from oxibelief.formats.spreadsheet import unguarded
from oxibelief.rdf.terms import normal_name, read_source, read_term, read_triple, read_user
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

_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!)")

# What becomes of a user's number or a gap on the way through R, pandas or a spreadsheet.
_MANGLED_NAME = r"^(?:NA|N/A|n/a|<NA>|NaN|nan|NULL|null|None|\\N|[0-9]+\.0|[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+)$"


@dataclass(frozen=True)
class Column:
    """Each distinct cell is read once. An empty or unreadable cell has the empty text as its value."""

    values: Texts
    codes: Ids  # for each row, a position in `values`
    faults: Mapping[int, str]  # why the cell at a position could not be read
    names: Texts | None = None  # beside each value, the label of the plain name that it was made from

    def equals(self, value: str) -> Flags:
        return flags(pc.equal(self.values, value))[self.codes]

    def with_default(self, value: str) -> "Column":
        return replace(self, values=pc.if_else(pc.equal(self.values, ""), value, self.values))

    def filled(self) -> Flags:
        return ~self.equals("")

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
            if cell.startswith(UNREADABLE):
                raise InputError(cell[1:200])
            if _SPREADSHEET_ERROR.fullmatch(cell):
                raise InputError(f"{cell} is a spreadsheet's error, and not a value")
            values.append(read(cell) if cell else "")
        except InputError as error:
            values.append("")
            faults[position] = str(error)
    return Column(pc.replace_with_mask(known, unread, as_texts(values)) if values else known, codes, faults)


def read_terms(role: str, column: Any, prefixes: Mapping[str, str], base: str | None = None) -> Column:
    """A column of subjects, predicates, objects, users or sources. With a base, plain names become IRIs."""
    cells, codes = distinct_cells(column)
    readers: dict[str, Callable[[str], str]] = {
        "subject": lambda cell: read_triple(cell, _SOME_IRI, _SOME_IRI, prefixes)[0],
        "predicate": lambda cell: read_triple(_SOME_IRI, cell, _SOME_IRI, prefixes)[1],
        "object": lambda cell: read_term(cell, prefixes),
        "user": lambda cell: read_user(_unmangled(cell), prefixes),
        "source": lambda cell: "" if cell == "NA" else read_source(_unmangled(cell), prefixes),
    }
    if role == "source":  # there are few, and not every IRI can name one
        return read_each(cells, codes, readers[role])
    names: dict[str, str] = {}

    def read(cell: str) -> str:
        if (role not in ("subject", "predicate") and not base) or not is_name(role, cell, prefixes):
            return readers[role](cell)
        if not base:
            raise InputError(
                f"{cell!r} is not an IRI; write it in full or prefixed, or give --base IRI for plain names"
            )
        names[cell] = _label(cell)
        return name_iri(cell, base)

    terms = read_each(cells, codes, read, _common_terms(role, cells, prefixes, plain_text=not base))
    return (
        replace(terms, names=as_texts([names.get(cell, "") for cell in cells.to_pylist()]))
        if names
        else terms
    )


def has_names(role: str, column: Any, prefixes: Mapping[str, str]) -> bool:
    cells = distinct_cells(column)[0]
    others = cells.filter(pc.invert(pc.match_substring_regex(cells, rf"^$|^{_IRI}$|{_PREFIXED}")))
    return any(is_name(role, cell.as_py(), prefixes) for cell in others)


def read_labels(column: Any) -> Column:
    return read_each(*distinct_cells(column), _label)


def _label(name: str) -> str:
    return str(Literal(normal_name(name)))


def _unmangled(name: str) -> str:
    if not re.match(_MANGLED_NAME, name):
        return name
    if name.endswith(".0"):
        return name.removesuffix(".0")
    raise InputError(f"{name!r} is a missing value or a rounded number; if it is a name, write it as an IRI")


def _common_terms(role: str, cells: Texts, prefixes: Mapping[str, str], plain_text: bool) -> Texts:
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
            (_INTEGER, lambda numbers: joined('"', numbers, f'"^^<{v.XSD}integer>')),
        ]
    if role == "object" and plain_text:
        spellings.append((_PLAIN_TEXT, lambda texts: joined('"', texts, '"')))
    if role == "user":
        spellings.append((_MANGLED_NAME, lambda names: pa.nulls(len(names), TEXT)))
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
