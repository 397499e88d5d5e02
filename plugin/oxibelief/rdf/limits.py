"""Limits on terms and rules."""

import pyarrow.compute as pc
from pyoxigraph import RdfFormat, parse

from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.terms import parser_cause
from oxibelief.rdf.texts import Texts

# Oxigraph recurses into triple terms, and a few thousand levels overflow its stack.
MAX_TRIPLE_DEPTH = 100

# Its parsers hold a token in 2**24 bytes, along with what follows it.
MAX_TERM_BYTES = 2**24 - 2**10

# A rule is joined once for each of its patterns. Hand-written and mined rules seldom have over a dozen.
MAX_RULE_PATTERNS = 100
MAX_RULE_LENGTH = 100_000

_TOO_DEEP = " )>>" * (MAX_TRIPLE_DEPTH + 1)


def refuse_unreadable(terms: Texts) -> None:
    """Oxigraph stores terms that its parsers refuse. A store that took one could not load its own export."""
    if len(long := terms.filter(pc.greater(pc.binary_length(terms), MAX_TERM_BYTES))):
        text = long[0].as_py()
        raise LimitError(
            f"The term {text[:40]}… is too long: it takes {len(text.encode()) / 2**20:.1f} MB in N-Triples, "
            "where a line break or a quote takes two bytes, and the limit is 16 MB"
        )
    if pc.any(pc.ends_with(terms, _TOO_DEEP)).as_py():
        raise LimitError(f"Triple terms nest deeper than the limit of {MAX_TRIPLE_DEPTH}")
    # An rdf:langString without its language, and a blank node with a colon in its label.
    untagged = terms.filter(pc.match_substring_regex(terms, r"angString>( \)>>)*$"))
    blank = terms.filter(pc.match_substring_regex(terms, r"^(<<\( (.* )?)?_:[^ ]*:"))
    for text in (*untagged.to_pylist(), *blank.to_pylist()):
        try:
            list(parse(f"<a:> <a:> {text} .", RdfFormat.N_TRIPLES))
        except SyntaxError as error:
            cause = parser_cause(error) if "angString" in error.msg else "a blank node's label has a colon"
            raise InputError(f"{text[:200]} is not a valid RDF term: {cause}") from None
