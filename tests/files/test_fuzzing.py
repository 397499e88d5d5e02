"""Seeded random input: the fast readers agree with the slow ones, and damage never gives a traceback."""

import io
import random
from contextlib import suppress

import openpyxl
import pyarrow as pa
import pytest
from pyoxigraph import RdfFormat, parse, serialize

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, OxibeliefError
from oxibelief.formats.cells import read_terms
from oxibelief.formats.dataset import read_dataset
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.spreadsheet import guard
from oxibelief.formats.times import read_times
from oxibelief.formats.values import read_probabilities
from oxibelief.rdf.terms import canonical, read_term, read_triple, read_user
from tests.core.support import HEADER as PREFIXES
from tests.files.helpers import EX

KNOWN = {**v.PREFIXES, "": EX, "e": f"{EX}e#", "http": f"{EX}odd/", "port": "http://example.org:"}
STARTS = [
    "",
    "",
    EX,
    f"<{EX}",
    "urn:",
    "https://a.b",
    ":",
    "e:",
    "port:",
    "http:",
    "no:",
    '"',
    "_:",
    "A",
    "<<( :a :p ",
]
PIECES = [
    *"aZ09 :/#?%.-_@'\"\\<>(),=+\t\n\0é中\u2003\u1680😀",
    "%41",
    "@en",
    "^^xsd:int",
    "true",
    "12",
    " )>>",
    "wren",
]
ENDS = ["", "", "", ">", '"', '"@en', '"@EN']

SLOW = {
    "subject": lambda cell, known: read_triple(cell, ":p", ":o", known)[0],
    "predicate": lambda cell, known: read_triple(":s", cell, ":o", known)[1],
    "object": read_term,
    "user": read_user,
}


def column(cells):
    return pa.chunked_array([cells], pa.large_string())


@pytest.mark.parametrize("known", [KNOWN, {**KNOWN, "urn": EX}], ids=["usual", "urn as a prefix"])
@pytest.mark.parametrize("role", SLOW)
def test_a_column_of_terms_reads_as_its_cells_do(role, known):
    def slowly(cell):
        with suppress(InputError):
            return SLOW[role](cell, known) if cell.strip() else ""
        return ""

    rng = random.Random(1)
    cells = [
        rng.choice(STARTS) + "".join(rng.choices(PIECES, k=rng.randrange(4))) + rng.choice(ENDS)
        for _ in range(6000)
    ]
    fast = read_terms(role, column([guard(cell) for cell in cells]), known)
    terms = fast.values.take(fast.codes).to_pylist()
    assert dict(zip(cells, terms, strict=True)) == {cell: slowly(cell) for cell in cells}
    assert sum(map(bool, terms)) > 500


def test_numbers_and_times_are_spelled_as_the_store_spells_them():
    rng = random.Random(2)
    pieces = [
        "2026",
        "-03",
        "-04",
        "T10:30",
        ":00",
        ".120",
        "Z",
        "+02:00",
        "0",
        "1",
        "9" * 20,
        "May",
        "PST",
        *" /.,%e-",
    ]
    cells = ["".join(rng.choices(pieces, k=rng.randrange(1, 6))) for _ in range(3000)]
    cells += ["2026-03-04" + cell for cell in cells]
    for read in (read_probabilities(column(cells)), read_times(column(cells), None)):
        values = [value for value in read.values.to_pylist() if value]
        assert len(values) > 10
        assert values == canonical(values)


def workbook():
    book, output = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["subject", "predicate", "object", "user", "vote"])
    book.active.append([":a", ":p", 3, "ana", True])
    book.save(output)
    return output.getvalue()


TURTLE = (
    PREFIXES
    + """:a :p [ :q "é"@en, 3 ] {| ob:vote true |} .
:r a ob:Reifier ; rdf:subject :a ; rdf:predicate :p ; rdf:object :t .
:t a ob:TripleTerm ; rdf:subject :r ; rdf:predicate :p ; rdf:object :t, :a ."""
)
PLAIN = list(parse(PREFIXES + ':a :p [ :q "é"@en, 3 ] .', RdfFormat.TURTLE))
SAMPLES = {
    "csv": (
        'Title\nsubject,predicate,object,user,vote,belief,time\n:a,a,"x, ""y""",José,1,0.5,25/03/2026\n'
        f'{EX}b,:p,"z"@en,bo,no,,2026-03-04T10:00:00Z\n'
    ).encode(),
    "scores": b"s\tp\to\tscore\n:a\t:p\t3\t0,5\n",
    "xlsx": workbook(),
    "turtle": TURTLE.encode(),
    **{name: serialize(PLAIN, format=RdfFormat.from_extension(name)) for name in ("nq", "rdf", "jsonld")},
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused(name):
    rng = random.Random(3)
    refused = 0
    for attempt in range(150):
        content = bytearray(SAMPLES[name])
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(content) + 1)
            content[at : at + rng.choice([0, 1, 1, 9])] = rng.choice(
                [b"", rng.randbytes(1), *map(str.encode, PIECES)]
            )
        options = ReadOptions(skip_bad=attempt % 2 == 0)
        try:
            dataset = read_dataset([io.BytesIO(content)], KNOWN, options, Remarks(options.skip_bad))
        except OxibeliefError:
            refused += 1
            continue
        for quads in [*(quads for _, quads in dataset.files), *(change.add for change in dataset.feedback)]:
            assert len(list(parse(quads.to_nquads(), RdfFormat.N_QUADS))) == len(quads)
    assert 0 < refused < 150
