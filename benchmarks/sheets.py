"""Takes a review sheet through a spreadsheet, fills it in, and loads it.

python -m benchmarks.sheets

It uses Gnumeric's `ssconvert` and LibreOffice's `soffice`, whichever are installed.
"""

import csv
import io
import shutil
import subprocess
import sys
import warnings
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl

from oxibelief import KnowledgeBase
from oxibelief.curation.sheet import review_sheet

# The first statement in the queue has a comma in its subject.
FACTS = r"""
PREFIX : <http://example.org/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
PREFIX ob: <urn:oxibelief:>
<http://example.org/Paris,_Texas> a :Town . :Town rdfs:subClassOf :Place, :Thing .
:Sørensen rdfs:label "Søren Sørensen"@da, "Сёрен"@ru, "索伦"@zh, "=1+1", "@SUM(A1)" .
:wren :code "01234", "2310009E13", "1/2", "TRUE", -5, 1.50, "2026-03-01"^^xsd:date, [] .
:wren :note "one; two, \"three\"\nfour\tfive" .
<< :wren :code "1/2" >> ob:comment "Halb, oder „eins von zwei“?\n=A1" ; ob:by "bo" .
"""
ANSWERS = [(True, None), (False, 'Zoë says: no, "never"; 索伦'), ("unsure", None), (None, "Ask Åsa")]


def gnumeric(source, target):
    subprocess.run(["ssconvert", source, target], check=True, capture_output=True)


def libreoffice(source, target):
    """It is told to save UTF-8, as its dialog would offer."""
    filter_ = "csv:Text - txt - csv (StarCalc):44,34,76" if target.suffix == ".csv" else "xlsx"
    profile = f"-env:UserInstallation={(target.parent / 'profile').as_uri()}"
    options = ["--headless", "--convert-to", filter_, "--outdir", target.parent]
    subprocess.run(["soffice", profile, *options, source], check=True, capture_output=True)


def knowledge_base():
    kb = KnowledgeBase()
    kb.load(io.BytesIO(FACTS.encode()), format="turtle")
    return kb


def faults(convert, folder, user):
    with knowledge_base() as kb:
        items = kb.review(by=user)
    assert "," in items[0].statement.subject.text
    sheet = review_sheet(items, user)
    (folder / "sheet.csv").write_bytes(sheet)
    convert(folder / "sheet.csv", folder / "sheet.xlsx")

    workbook = openpyxl.load_workbook(folder / "sheet.xlsx")
    header, *rows = workbook.active.rows
    columns, *written = csv.reader(io.StringIO(sheet.decode("utf-8-sig"), newline=""))
    if [cell.value for cell in header] != columns or len(rows) != len(written):
        yield "it is split wrongly"
        return
    for row, cells, (vote, comment) in zip(rows, written, cycle(ANSWERS)):
        if [cell.value for cell in row[:3]] != cells[:3] or any(cell.data_type == "f" for cell in row):
            yield f"{cells[:3]} is not shown as it was written"
        row[columns.index("vote")].value, row[columns.index("comment")].value = vote, comment
    workbook.save(folder / "filled.xlsx")
    convert(folder / "filled.xlsx", folder / "filled.csv")

    for name in ("filled.xlsx", "filled.csv"):
        with knowledge_base() as kb:
            kb.load(folder / name)
            for item, expected in zip(items, cycle(ANSWERS)):
                explanation = kb.explain(*item.statement.triple)
                votes = (each for each in explanation.feedback if each.by.name == user)
                vote = next(("unsure" if each.is_unsure else each.value for each in votes), None)
                comment = next((each.text for each in explanation.comments if each.by.name == user), None)
                if (vote, comment) != expected:
                    yield f"{name} gives {item.statement} {(vote, comment)}, and not {expected}"


def main():
    programs = {"ssconvert": gnumeric, "soffice": libreoffice}
    installed = [convert for program, convert in programs.items() if shutil.which(program)]
    if not installed:
        sys.exit("Install Gnumeric or LibreOffice Calc")
    failed = False
    warnings.filterwarnings("ignore", "Workbook contains no default style")  # as Gnumeric writes it
    for convert in installed:
        for user in ("Zoë", "007"):
            with TemporaryDirectory() as scratch:
                found = list(faults(convert, Path(scratch), user))
            print(f"{convert.__name__}, {user}:", "\n  ".join(found) or "every answer loads")
            failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
