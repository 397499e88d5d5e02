"""A batch's twin: the same files in one store's model."""

import numpy as np
import pyarrow.parquet as pq

from oxibelief.formats.columns import TRIPLE


def by_triple(table):
    columns = table.to_pydict()
    triples = list(zip(*(columns.pop(name) for name in TRIPLE), strict=True))
    assert len(set(triples)) == len(triples)
    return dict(zip(triples, zip(*columns.values(), strict=True), strict=True))


def exported(kb, folder):
    kb.export(path := folder / "one-store.parquet")
    return by_triple(pq.read_table(path))


def differences(expected, out):
    """In each confidence. All else must be equal."""
    found = by_triple(pq.read_table(out / "statements"))
    assert {triple: row[1:] for triple, row in found.items()} == {
        triple: row[1:] for triple, row in expected.items()
    }
    return np.array([abs(found[triple][0] - row[0]) for triple, row in expected.items()])
