"""Query results as a pandas data frame."""

from typing import Any

from pyoxigraph import Literal, NamedNode, QueryBoolean, QuerySolutions, QueryTriples

from oxibelief import vocabulary as v
from oxibelief.formats.optional import import_pandas
from oxibelief_functions.identity import Term, term_text

_PYTHON_VALUES: dict[str, Any] = {
    f"{v.XSD}integer": int,
    f"{v.XSD}decimal": float,
    f"{v.XSD}double": float,
    f"{v.XSD}float": float,
    f"{v.XSD}boolean": {"true": True, "false": False}.__getitem__,
}


def to_frame(results: QuerySolutions | QueryTriples | QueryBoolean) -> Any:
    """Numbers and booleans become Python's, IRIs and other literals plain text, and unbound is missing."""
    pandas = import_pandas()
    if isinstance(results, QueryBoolean):
        return pandas.DataFrame({"boolean": [bool(results)]})
    if isinstance(results, QuerySolutions):
        names = [variable.value for variable in results.variables]
    else:
        names = ["subject", "predicate", "object"]
    return pandas.DataFrame([[_value(term) for term in row] for row in results], columns=names)


def _value(term: Term | None) -> object:
    if term is None:
        return None
    if isinstance(term, Literal):
        try:
            return _PYTHON_VALUES.get(term.datatype.value, str)(term.value)
        except (ValueError, KeyError):  # an ill-typed literal, such as "many"^^xsd:integer
            return term.value
    return term.value if isinstance(term, NamedNode) else term_text(term)
