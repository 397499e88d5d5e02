"""Write RDF 1.2 in RDF 1.1, in a way that can be undone exactly.

A reifier of one triple becomes an rdf:Statement, which every tool knows, marked as an ob:Reifier. Any other
triple term becomes a blank node with the same three properties, marked as an ob:TripleTerm. A literal's base
direction goes into its datatype, as JSON-LD puts it.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags
from oxibelief.formats.rdf_files import MAX_TRIPLE_DEPTH
from oxibelief.formats.reifiers import spelled_out, triple_parts, triple_terms
from oxibelief.formats.selections import among, of_class, same_subject, starting, with_unique_terms
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import Texts, content_keys, flags, joined, key_iris

_FORM = (v.SUBJECT, v.PREDICATE, v.OBJECT)
_I18N = "https://www.w3.org/ns/i18n#"
_STATEMENT = f"<{v.RDF}Statement>"


def to_rdf11(quads: Quads) -> Iterator[Quads]:
    """`quads` must hold everything that is said about each of its reifiers."""
    plain = _plain_reifiers(quads)
    for chunk in quads.take(~plain).chunks(50_000):
        yield from _without_triple_terms(chunk)
    for chunk in quads.take(plain).chunks(50_000):
        described = _described(chunk.column(0), chunk.column(2), chunk.column(3), _STATEMENT, v.REIFIER)
        yield from _without_triple_terms(described)


def from_rdf11(quads: Quads) -> Quads:
    if pc.any(pc.match_substring(quads.terms, _I18N)).as_py():
        directed = rf'"\^\^<{_I18N}([a-z]{{2,3}}(?:-[a-z0-9]{{2,8}})?)_(ltr|rtl)>$'
        quads = Quads(pc.replace_substring_regex(quads.terms, directed, r'"@\1--\2'), quads.rows)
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
    spelling = among(quads, 0, nodes) & (quads.having(1, _FORM) | of_class(quads, _STATEMENT, v.REIFIER))
    return Quads.concat([quads.take(~spelling), Quads.from_columns(nodes, v.REIFIES, triples, graphs)])


def _plain_reifiers(quads: Quads) -> Flags:
    """The rdf:reifies quads that are their subject's only pointer at a triple."""
    pointers = quads.having(1, [v.REIFIES]) & starting(quads, 2, "<<")
    owners = with_unique_terms(quads).rows[pointers, 0]
    only = pointers.copy()
    only[pointers] = np.bincount(owners)[owners] == 1
    return only & ~same_subject(quads, quads.having(1, _FORM) | of_class(quads, _STATEMENT))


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


def _without_directions(quads: Quads) -> Quads:
    if not flags(pc.or_(pc.ends_with(quads.terms, "--ltr"), pc.ends_with(quads.terms, "--rtl"))).any():
        return quads
    terms = pc.replace_substring_regex(quads.terms, r'"@([a-z0-9-]+)--(ltr|rtl)$', rf'"^^<{_I18N}\1_\2>')
    return Quads(terms, quads.rows)


def _described(nodes: Texts, triples: Texts, graphs: Texts, *classes: str) -> Quads:
    nodes, graphs = pc.dictionary_encode(nodes), pc.dictionary_encode(graphs)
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
