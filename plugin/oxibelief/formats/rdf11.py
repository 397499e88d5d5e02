"""Write RDF 1.2 in RDF 1.1, in a way that can be undone exactly.

A reifier of one triple becomes an rdf:Statement, which every tool knows, marked as an ob:Reifier. Any other
triple term becomes a blank node with the same three properties, marked as an ob:TripleTerm. A literal's base
direction goes into its datatype, as JSON-LD puts it.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import Literal

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags
from oxibelief.errors import InputError
from oxibelief.formats.owl import CARDINALITY, NON_NEGATIVE
from oxibelief.formats.reifiers import spelled_out, triple_parts, triple_terms
from oxibelief.formats.selections import among, of_class, same_subject, starting, with_unique_terms
from oxibelief.rdf.limits import MAX_TRIPLE_DEPTH
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import Texts, as_texts, content_keys, flags, joined, key_iris

_FORM = (v.SUBJECT, v.PREDICATE, v.OBJECT)
_I18N = "https://www.w3.org/ns/i18n#"
_DIRECTED = rf'"\^\^<{_I18N}[a-z0-9-]+_(ltr|rtl)>( \)>>)*$'


def to_rdf11(quads: Quads) -> Iterator[Quads]:
    """`quads` must hold everything that is said about each of its reifiers."""
    plain = _plain_reifiers(quads)
    for chunk in quads.take(~plain).chunks(50_000):
        yield from _without_triple_terms(chunk)
    for chunk in quads.take(plain).chunks(50_000):
        described = _described(chunk.column(0), chunk.column(2), chunk.column(3), v.STATEMENT, v.REIFIER)
        yield from _without_triple_terms(described)


def from_rdf11(quads: Quads) -> Quads:
    quads = _with_directions(quads)
    for _ in range(MAX_TRIPLE_DEPTH):
        marked = same_subject(quads, of_class(quads, v.TRIPLE_TERM))
        outer = quads.having(1, [v.OBJECT]) & among(quads, 2, quads.take(marked).column(0))
        innermost = marked & ~same_subject(quads, outer)
        nodes, triples, _graphs = _triples_described(quads.take(innermost))
        if not len(nodes):
            break
        quads = quads.take(~among(quads, 0, nodes))
        quads = Quads(pc.coalesce(triples.take(pc.index_in(quads.terms, nodes)), quads.terms), quads.rows)
        quads = quads.take(~starting(quads, 1, "<<") & ~starting(quads, 3, "<<"))
    nodes, triples, graphs = _triples_described(quads.take(same_subject(quads, of_class(quads, v.REIFIER))))
    if not len(nodes):
        return quads
    spelling = among(quads, 0, nodes) & (quads.having(1, _FORM) | of_class(quads, v.STATEMENT, v.REIFIER))
    return Quads.concat([quads.take(~spelling), Quads.from_columns(nodes, v.REIFIES, triples, graphs)])


def refuse_lookalikes(quads: Quads) -> None:
    """Data that is already spelled this way would come back as RDF 1.2."""
    marked = quads.take(of_class(quads, v.REIFIER, v.TRIPLE_TERM)).column(2)
    directed = quads.take(flags(pc.match_substring_regex(quads.terms, _DIRECTED))[quads.rows[:, 2]]).column(2)
    for terms in (marked, directed):
        if len(terms):
            raise InputError(
                f"The data uses {terms[0].as_py()[:200]}, which in this export would stand for RDF 1.2. "
                "Leave out --rdf11 to get a copy that loads back exactly"
            )


def _plain_reifiers(quads: Quads) -> Flags:
    """The rdf:reifies quads that are their subject's only pointer at a triple."""
    pointers = quads.having(1, [v.REIFIES]) & starting(quads, 2, "<<")
    owners = with_unique_terms(quads).rows[pointers, 0]
    only = pointers.copy()
    only[pointers] = np.bincount(owners)[owners] == 1
    return only & ~same_subject(quads, quads.having(1, _FORM) | of_class(quads, v.STATEMENT))


def _without_triple_terms(quads: Quads) -> Iterator[Quads]:
    while len(quads):
        holds_triple = starting(quads, 2, "<<")
        if not holds_triple.all():
            rest = quads.take(~holds_triple)
            yield _without_directions(rest)
        if not holds_triple.any():
            return
        subject, predicate, triples, graph = map(quads.take(holds_triple).column, range(4))
        nodes = joined("_:t", pc.utf8_trim(key_iris("", content_keys(triples)), "<>"))
        yield Quads.from_columns(subject, predicate, nodes, graph)
        quads = _described(nodes, triples, graph, v.TRIPLE_TERM)


def _with_directions(quads: Quads) -> Quads:
    typed = flags(pc.match_substring_regex(quads.terms, _DIRECTED))
    typed &= ~flags(pc.ends_with(quads.terms, " )>>"))
    if not typed.any():
        return quads
    parts = (text.rpartition("^^") for text in quads.terms.filter(typed).to_pylist())
    tagged = as_texts([value + _direction_tag(datatype) for value, _, datatype in parts])
    return Quads(pc.replace_with_mask(quads.terms, typed, tagged), quads.rows)


@lru_cache(maxsize=256)
def _direction_tag(datatype: str) -> str:
    language, direction = datatype[len(_I18N) + 1 : -1].split("_")
    try:
        Literal("", language=language)
    except ValueError:
        return f"^^{datatype}"
    return f"@{language}--{direction}"


def _without_directions(quads: Quads) -> Quads:
    if not flags(pc.or_(pc.ends_with(quads.terms, "--ltr"), pc.ends_with(quads.terms, "--rtl"))).any():
        return quads
    terms = pc.replace_substring_regex(quads.terms, r'"@([a-z0-9-]+)--(ltr|rtl)$', rf'"^^<{_I18N}\1_\2>')
    return Quads(terms, quads.rows)


def _described(nodes: Texts, triples: Texts, graphs: Texts, *classes: str) -> Quads:
    nodes, graphs = pc.dictionary_encode(nodes), pc.dictionary_encode(graphs)
    triples = pc.replace_substring_regex(triples, CARDINALITY, NON_NEGATIVE)
    pairs = [*((v.TYPE, class_) for class_ in classes), *zip(_FORM, triple_parts(triples), strict=True)]
    quads = Quads.concat([Quads.from_columns(nodes, *pair, graphs) for pair in pairs])
    # Each node's quads go together, which Turtle and RDF/XML abbreviate.
    return quads.take(np.arange(len(quads), dtype=np.int32).reshape(len(pairs), -1).T.ravel())


def _triples_described(quads: Quads) -> tuple[Texts, Texts, Texts]:
    """The nodes whose three properties make a valid triple, with those triples and their graphs."""
    if not len(quads):
        return quads.terms[:0], quads.terms[:0], quads.terms[:0]
    table = spelled_out(quads, _FORM)
    node, graph, s, p, o = (pa.concat_arrays([quads.terms[:0], *column.chunks]) for column in table.columns)
    valid = flags(pc.match_substring_regex(s, "^(<[^<]|_:)")) & flags(pc.match_substring_regex(p, "^<[^<]"))
    return node.filter(valid), triple_terms(s, p, o).filter(valid), graph.filter(valid)
