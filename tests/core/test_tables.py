import numpy as np
import pytest
from pyoxigraph import RdfFormat, parse, serialize

from oxibelief.arrays.table import Table, TooManyMatchesError
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import graph_text
from oxibelief_functions.identity import term_text
from tests.core.support import HEADER


@pytest.mark.parametrize("seed", range(5))
def test_a_table_agrees_with_a_list(seed):
    random, table, twin = np.random.default_rng(seed), Table(width=3), []
    for _ in range(20):
        rows = random.integers(-3, 9, (random.integers(0, 120), 3)).tolist()
        ids = table.intern(rows)
        for row in rows:
            if row not in twin:
                twin.append(row)
        assert ids.tolist() == [twin.index(row) for row in rows]
        keys = random.integers(-3, 10, (10, 2)).tolist()
        expected = [(k, i) for k, key in enumerate(keys) for i, row in enumerate(twin) if row[::2] == key]
        assert sorted(zip(*table.match((0, 2), keys), strict=True)) == expected


def test_a_join_stops_at_its_limit():
    table = Table(width=2)
    table.intern([[0, number] for number in range(1000)])
    assert len(table.match((0,), [0, 0], most=2000)[1]) == 2000
    with pytest.raises(TooManyMatchesError):
        table.match((0,), [0, 0], most=1999)


@pytest.mark.parametrize(
    "term",
    [
        ":o",
        "_:b",
        '""',
        '" "',
        '"a <urn:g>"',
        '"a <b"^^:type',
        '"a _:b"@en',
        '"ends .\\n"',
        '"a )>>"',
        '"Åsgård \\t\\"x\\""@en--rtl',
        '<<( :s :p "a b" )>>',
        "<<( _:s :p <<( :s :p :o )>> )>>",
    ],
)
def test_n_quads_split_as_the_parser_splits_them(term):
    quads = list(
        parse(f"{HEADER} :s :p {term} . :g {{ _:s :p {term} }} _:g {{ :s :p {term} }}", RdfFormat.TRIG)
    )
    expected = [(*map(term_text, quad.triple), graph_text(quad.graph_name)) for quad in quads]
    assert list(Quads.from_nquads(serialize(quads, format=RdfFormat.N_QUADS))) == expected


@pytest.mark.parametrize("seed", range(5))
def test_a_truncated_table_finds_only_what_is_left(seed):
    random, table, twin = np.random.default_rng(seed), Table(width=2), []
    for _ in range(20):
        rows = random.integers(0, 15, (random.integers(0, 80), 2)).tolist()
        table.intern(rows)
        twin = [list(row) for row in dict.fromkeys(map(tuple, twin + rows))]
        if random.random() < 0.7:
            table.match((1,), [0])
        del twin[random.integers(0, len(twin) + 1) :]
        table.truncate(len(twin))
        assert table.find(rows).tolist() == [twin.index(row) if row in twin else -1 for row in rows]
        assert sorted(table.match((1,), [3])[1]) == [at for at, row in enumerate(twin) if row[1] == 3]
