"""Find reifiers among quads, in the form of RDF 1.2 and in both of RDF 1.1."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.formats.selections import starting
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import Texts, joined


def values_of(quads: Quads, predicate: str, name: str) -> Any:
    """An Arrow table of `node`, `graph`, and the predicate's values under this name."""
    using = quads.take(quads.having(1, [predicate]))
    return pa.table({"node": using.column(0), "graph": using.column(3), name: using.column(2)})


def spelled_out(quads: Quads, form: Sequence[str]) -> Any:
    """A table of `node`, `graph`, `s`, `p` and `o`, for the nodes that have the form's three properties."""
    table = values_of(quads, form[0], "s")
    for predicate, name in zip(form[1:], "po", strict=True):
        table = table.join(values_of(quads, predicate, name), ["node", "graph"], join_type="inner")
    return table.sort_by("node")  # a join's order varies from run to run


def reified(quads: Quads) -> Any:
    """A table of `node`, `graph` and the `triple` term that the node points at."""
    tables = [values_of(quads.take(starting(quads, 2, "<<")), v.REIFIES, "triple")]
    for form in v.REIFICATION_FORMS:
        if quads.having(1, form[:1]).any():
            parts = spelled_out(quads, form)
            triples = triple_terms(*(parts[name] for name in "spo"))
            tables.append(parts.select(["node", "graph"]).append_column("triple", triples))
    return pa.concat_tables(tables)


def triple_terms(subjects: Texts, predicates: Texts, objects: Texts) -> Texts:
    return joined("<<( ", subjects, " ", predicates, " ", objects, " )>>")


def triple_parts(triples: Texts) -> list[Texts]:
    inner = pc.binary_slice(triples.cast(pa.large_binary()), len("<<( "), -len(" )>>")).cast(triples.type)
    parts = pc.split_pattern(inner, " ", max_splits=2)
    return [pc.list_element(parts, position) for position in range(3)]
