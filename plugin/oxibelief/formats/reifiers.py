"""Find reifiers among quads, in the form of RDF 1.2 and in both of RDF 1.1."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags
from oxibelief.formats.selections import same_subject, starting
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


def annotating(quads: Quads) -> Flags:
    """The quads that hold a triple term or an ob: property or class, or that describe a reifier."""
    in_vocabulary, holds_triple = starting(quads, 1, f"<{v.OB}"), starting(quads, 2, "<<")
    spells_triple = same_subject(quads, quads.having(1, [form[0] for form in v.REIFICATION_FORMS]))
    is_reifier = same_subject(quads, quads.having(1, [v.REIFIES]) & holds_triple)
    is_reifier |= spells_triple & same_subject(quads, in_vocabulary)
    is_marked = quads.having(1, [v.TYPE]) & starting(quads, 2, f"<{v.OB}")
    return in_vocabulary | holds_triple | is_reifier | is_marked


def triple_terms(subjects: Texts, predicates: Texts, objects: Texts) -> Texts:
    return joined("<<( ", subjects, " ", predicates, " ", objects, " )>>")


def triple_parts(triples: Texts) -> list[Texts]:
    inner = pc.binary_slice(triples.cast(pa.large_binary()), len("<<( "), -len(" )>>")).cast(triples.type)
    parts = pc.split_pattern(inner, " ", max_splits=2)
    return [pc.list_element(parts, position) for position in range(3)]
