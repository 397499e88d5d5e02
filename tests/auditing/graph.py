"""A graph from two sources, whose truth is known."""

import csv
from io import StringIO

SIZE = 240
SCHEMA = """
    :sits rdfs:subPropertyOf :is .
    :known :is :sure {| ob:prior 1 |} .
"""


def is_true(subject):
    """The first half are, and one in four of the rest."""
    number = int(subject.strip("<>").rpartition("n")[2])
    return number < SIZE // 2 or number % 4 == 0


def table(header, rows):
    file = StringIO()
    csv.writer(file).writerows([header.split(","), *rows])
    file.seek(0)
    file.name = "table.csv"
    return file


def claims(numbers, source="ab"):
    rows = [
        (source[n % len(source)], f":n{n}", ":sits" if n % 3 else ":lies", ":here", max(0.99 - n / 260, 0.02))
        for n in numbers
    ]
    return table("source,subject,predicate,object,score", rows)


def verdicts(triples, blank=()):
    rows = [(*triple, "ana", "" if triple in blank else is_true(triple[0])) for triple in triples]
    return table("subject,predicate,object,user,verdict", rows)
