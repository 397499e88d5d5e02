"""Whatever a table's cells hold, they are read back as they were written, or the line is named."""

import csv
import io
import json
import random
import re

import openpyxl
import pandas
import pytest

from oxibelief.errors import InputError
from oxibelief.formats.grids import read_grids
from oxibelief.formats.inputs import each_input
from oxibelief.formats.options import ReadOptions, Remarks

HEADER = ["subject", "predicate", "object", "note"]
PIECES = [*'aé中😀,;\t|""\'\\ #\n', "\r\n", '"x"', '"x"@en', "007", "1e5", "NA", "\u2028", ", "]
SEPARATORS = ",;\t|"


def grid_of(content, **options):
    options = ReadOptions(**options)
    for source in each_input([io.BytesIO(content)], options, Remarks()):
        [grid] = read_grids(source, options, Remarks())
    return grid


def rows_of(grid):
    return [list(row) for row in zip(*(grid.column(at).to_pylist() for at in range(4)), strict=True)]


def with_csv(rows, rng):
    text = io.StringIO()
    quoting, end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=rng.choice(SEPARATORS), quoting=quoting, lineterminator=end)
    writer.writerow(HEADER)
    # A short row with a quoted separator cannot be told from a full one with stray quotes.
    writer.writerows(row if row[3] or writer.dialect.delimiter in "".join(row) else row[:3] for row in rows)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def with_pandas(rows, rng):
    frame = pandas.DataFrame(rows, columns=HEADER)
    kind = rng.choice([*SEPARATORS, "lines", "list", "parquet"])
    if kind in SEPARATORS:
        return frame.to_csv(sep=kind, index=False).encode()
    return (
        frame.to_parquet()
        if kind == "parquet"
        else frame.to_json(orient="records", lines=kind == "lines").encode()
    )


def with_openpyxl(rows, _rng):
    workbook, output = openpyxl.Workbook(), io.BytesIO()
    for row in (HEADER, *rows):
        workbook.active.append(row)
    workbook.save(output)
    return output.getvalue()


@pytest.mark.parametrize(("write", "count"), [(with_csv, 300), (with_pandas, 120), (with_openpyxl, 15)])
def test_written_cells_are_read_back(write, count):
    rng, refusals = random.Random(0), []
    pieces = [piece for piece in PIECES if write is not with_openpyxl or "\r" not in piece]  # XML drops it
    for _ in range(count):
        rows = [["".join(rng.choices(pieces, k=rng.randrange(5))) for _ in HEADER] for _ in range(4)]
        try:
            assert rows_of(grid_of(write(rows, rng))) == rows
        except InputError as error:
            refusals.append(str(error))
    assert all(re.search(r"line \d+: .*quote", refusal) for refusal in refusals)
    assert len(refusals) <= count / 20


@pytest.mark.parametrize("separator", SEPARATORS)
def test_cells_joined_with_no_quoting_never_move(separator):
    rng, read = random.Random(1), 0
    cells = ["a", "b c", "d", '"Little" Wren', '"x"@en', '5"', '"She is', 'not."', 'a "b" c']
    for _ in range(150):
        rows = [rng.choices(cells, [9, 9, 9, 2, 2, 2, 1, 1, 2], k=4) for _ in range(3)]
        text = "\n".join(map(separator.join, [HEADER, *rows]))
        try:
            found = rows_of(grid_of(text.encode()))
        except InputError as error:
            assert re.search(r"line [234]:", str(error))
        else:
            assert found == rows
            read += 1
    assert read > 50


def test_each_row_knows_its_line():
    text = 'Title\n\nsubject,predicate,object,note\na,b\n"a\n\nb",c,d,e\n\na,"b\nc"\na,b,c,d,,\na,b,c,d'
    grid = grid_of(text.encode())
    assert [int(grid.place(row).split()[-1]) for row in range(6)] == [4, 5, 8, 9, 11, 12]


def test_a_long_cell_beside_a_short_row():
    long = "x, " * 700_000
    rows = rows_of(grid_of(f'{",".join(HEADER)}\na,b,c,"{long}"\na,b,c'.encode()))
    assert rows == [["a", "b", "c", long], ["a", "b", "c", ""]]


@pytest.mark.parametrize(
    "document",
    [
        [["a", "b", "c", 0.5]],
        [["head", "relation", "tail", "score"], ["a", "b", "c", 0.5]],
        {"model": "m", "triples": [{"subject": "a", "predicate": "b", "object": ["c"], "score": 0.5}]},
        {"subject": "a", "predicate": "b", "object": "c", "score": 0.5},
    ],
)
def test_the_shapes_of_json_that_models_write(document):
    for indent in (None, 2):
        grid = grid_of(json.dumps(document, indent=indent).encode())
        assert (grid.header[3], rows_of(grid)) == ("score", [["a", "b", "c", "0.5"]])
