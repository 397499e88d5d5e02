"""Fills in a sheet of the made-up claims in example-claims.csv, as you would by hand."""

import csv
import io
import sys

rows = csv.DictReader(io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig"))
filled = csv.DictWriter(sys.stdout, rows.fieldnames, lineterminator="\n")
filled.writeheader()
for row in rows:
    a, relation, b = (row[part].strip(">").rpartition("/")[2] for part in ("subject", "predicate", "object"))
    is_true = int(a) == int(b) ** 2 if relation == "squareOf" else int(a) % int(b) == 0
    filled.writerow(row | {"user": "calculator", "verdict": is_true})
