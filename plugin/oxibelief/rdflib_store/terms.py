"""pyoxigraph's terms and results as rdflib's."""

from typing import Any

import pyoxigraph as ox
from rdflib import BNode, Graph, Literal, URIRef, Variable
from rdflib.query import Result

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.sparql.query import Results

_STRING = ox.NamedNode(f"{v.XSD}string")


def to_rdflib(term: Any) -> Any:
    if isinstance(term, ox.NamedNode):
        return URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return BNode(term.value)
    if isinstance(term, ox.Triple):
        raise InputError(f"rdflib cannot hold the triple term <<( {term} )>>; select its parts instead")
    if term.language or term.datatype == _STRING:
        return Literal(term.value, lang=term.language)
    return Literal(term.value, datatype=URIRef(term.datatype.value))


def to_result(results: Results) -> Result:
    if isinstance(results, ox.QueryBoolean):
        result = Result("ASK")
        result.askAnswer = bool(results)
    elif isinstance(results, ox.QueryTriples):
        result = Result("CONSTRUCT")
        result.graph = Graph()
        for triple in results:
            result.graph.add(tuple(map(to_rdflib, triple)))
    else:
        result = Result("SELECT")
        names = result.vars = [Variable(variable.value) for variable in results.variables]
        result.bindings = [
            {name: to_rdflib(term) for name, term in zip(names, solution, strict=True) if term is not None}
            for solution in results
        ]
    return result
