"""Alignments in the Alignment API's format. Matchers' files are seldom valid RDF, so they are read as XML."""

from urllib.parse import urljoin

import pyarrow as pa

from oxibelief import vocabulary as v
from oxibelief.formats.columns import TRIPLE
from oxibelief.formats.grid import UNREADABLE, Grid
from oxibelief.formats.inputs import File
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.sssom import SKOS
from oxibelief.formats.xml_input import XmlReader
from oxibelief.rdf.texts import as_texts

# An alignment does not say whether it links classes, properties or individuals, and SKOS suits them all.
_PREDICATES = {
    **dict.fromkeys(("=", "equivalence", "equivrelation"), f"<{SKOS}exactMatch>"),
    **dict.fromkeys(("<", "subsumedby", "subsumedrelation"), f"<{SKOS}broadMatch>"),
    **dict.fromkeys((">", "subsumes", "subsumerelation"), f"<{SKOS}narrowMatch>"),
    **dict.fromkeys(("%", "incompatrelation"), v.DISJOINT_WITH),
    **dict.fromkeys(("instanceof", "hasinstance"), v.TYPE),
}
_ENTITIES = ("entity1", "entity2")
_COMPLEX = f"{UNREADABLE}it is an expression, and only links between two named entities are read"


def read_alignment(file: File, options: ReadOptions, remarks: Remarks) -> Grid:
    reader = _Cells(file, options.base or "")
    reader.read()
    if reader.undecided:
        remarks.notes.append(f"Cells of {file.name} whose relation is '?': {reader.undecided:,} left out")
    columns, lines = [pa.chunked_array([as_texts(cells)]) for cells in reader.columns], reader.lines
    return Grid(
        file.name,
        [*TRIPLE, "score"],
        columns.__getitem__,
        lambda row: f"{file.name}, line {lines[row]}",
        prefixes={"skos": SKOS},
        is_a_source=True,
    )


class _Cells(XmlReader):
    def __init__(self, file: File, base: str) -> None:
        super().__init__(file)
        self.columns: list[list[str]] = [[], [], [], []]
        self.lines: list[int] = []
        self.undecided = 0
        self._base = base
        self._path: list[str] = []  # the open elements, from a Cell down
        self._cell: dict[str, str] = {}
        self._pieces: list[str] = []
        self._first_line = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        name, path = name.rpartition(":")[2], self._path
        if not path and name != "Cell":
            self._base = attributes.get("xml:base", self._base)
            return
        path.append(name)
        self._pieces.clear()
        given = {key.rpartition(":")[2]: value for key, value in attributes.items()}
        if len(path) == 1:
            self._cell, self._first_line = given, self.line
        elif len(path) > 3 and path[1] in _ENTITIES:
            self._cell[path[1]] = _COMPLEX
        elif len(path) <= 3 and (iri := given.get("resource") or given.get("about")):
            self.spend(len(iri))
            self._cell[path[1]] = f"<{iri.strip() if ':' in iri else urljoin(self._base, iri)}>"

    def text(self, text: str) -> None:
        if len(self._path) == 2:
            self.spend(len(text))
            self._pieces.append(text)

    def end(self, name: str) -> None:
        if len(self._path) == 2:
            self._cell.setdefault(self._path[1], "".join(self._pieces).strip())
        elif len(self._path) == 1:
            self._add(self._cell)
        del self._path[-1:]

    def _add(self, cell: dict[str, str]) -> None:
        relation = cell.get("relation") or "="
        if relation == "?":
            self.undecided += 1
            return
        word = relation.rpartition(".")[2].lower()
        unknown = relation if ":" in relation else f"{UNREADABLE}the relation {relation!r} is not known"
        subject, object_ = (cell.get(key, "") for key in _ENTITIES[:: -1 if word == "hasinstance" else 1])
        row = subject, _PREDICATES.get(word, unknown), object_, cell.get("measure", "")
        for column, value in zip(self.columns, row, strict=True):
            column.append(value)
        self.lines.append(self._first_line)
