import shutil
from contextlib import nullcontext
from io import BytesIO

from pyoxigraph import NamedNode

from oxibelief import vocabulary as v
from oxibelief.rdf.terms import short
from oxibelief.sparql.scope import Extent
from oxibelief.store.disk.serialization import frame, frames
from oxibelief_functions.identity import term_text

PREFIXES = {"": "http://example.org/", **v.PREFIXES}
HEADER = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())


def turtle(text, name="test.trig"):
    """A file to load, with the usual prefixes."""
    file = BytesIO((HEADER + text).encode())
    file.name = name
    return file


def rows(kb, query, **options):
    """A query's solutions, sorted, with terms prefixed."""
    solutions = kb.query(query, **options)
    return sorted(
        tuple((term and short(term_text(term), PREFIXES)) or "" for term in row) for row in solutions
    )


def value(kb, expression):
    """An expression's value as a number, boolean or text; None if it is unbound."""
    ((term,),) = kb.query(f"SELECT ({expression} AS ?value) {{}}")
    if term is None or isinstance(term, NamedNode):
        return term and term.value
    return term.value == "true" if term.datatype.value.endswith("boolean") else float(term.value)


def confidences(kb):
    """Every published confidence, by triple."""
    query = "SELECT ?t ?c { GRAPH ob:beliefs { ?r rdf:reifies ?t ; ob:confidence ?c } }"
    found = [(short(term_text(t), PREFIXES)[4:-4], float(c.value)) for t, c in kb.query(query)]
    assert len(dict(found)) == len(found)
    return dict(found)


def graph(kb, name):
    quads = kb.store.quads_for_pattern(None, None, None, NamedNode(v.OB + name))
    return {" ".join(short(term_text(term), PREFIXES) for term in quad.triple) for quad in quads}


def contents(store):
    """Every quad but the generation stamp."""
    return {str(quad) for quad in store if str(quad.graph_name) != v.STATE}


def as_if_killed(kb, copy, store=None):
    """A copy of its folder as that would be left if the process died now."""
    with kb.lock if store is None else nullcontext():
        (kb.reader().store_for(Extent.PROMPT) if store is None else store).backup(copy)
        shutil.copytree(kb.folder / "oxibelief", copy / "oxibelief")
    return copy


def saved_and_loaded(content):
    ((again, _),) = frames(bytearray(b"".join(frame(content))))
    return again
