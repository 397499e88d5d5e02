"""Asking Oxigraph's parser about a text, without running it."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pyoxigraph import DefaultGraph, NamedNode, Store

from oxibelief import vocabulary as v
from oxibelief.errors import ForbiddenError, InputError
from oxibelief.sparql.tokens import Prologue, position

_NETWORK_WORD = re.compile(r"(?<=ser)[vw](?=ice)|(?<=l)[op](?=ad)", re.I | re.A)
_SWAP = str.maketrans("vwopVWOP", "wvpoWVPO")
_ERROR = re.compile(r"error at (\d+):(\d+): expected (?:one of )?(.*)", re.S)
_LONGEST_KEYWORD = len("ENCODE_FOR_URI")

# The parser needs only their names.
AGGREGATES: dict[NamedNode, Any] = {NamedNode(f"{v.OB}anyHolds"): object}

_EMPTY = Store()
FAILING_START = "CLEAR GRAPH <a:>;"


def check_query(text: str, prologue: Prologue) -> None:
    # These options contradict each other, which Oxigraph notices just after it has parsed the query.
    with suppress(ValueError):
        _EMPTY.query(
            text,
            prefixes=prologue.prefixes,
            base_iri=prologue.base,
            custom_aggregate_functions=AGGREGATES,
            use_default_graph_as_union=True,
            default_graph=DefaultGraph(),
        )


def check_update(text: str, prologue: Prologue) -> None:
    """`text` starts with FAILING_START, so all of it is parsed and none of it runs."""
    assert text.startswith(FAILING_START)
    with suppress(RuntimeError):
        _EMPTY.update(
            text, prefixes=prologue.prefixes, base_iri=prologue.base, custom_aggregate_functions=AGGREGATES
        )


def refuse_network(text: str, prologue: Prologue, check: Callable[[str, Prologue], None]) -> None:
    """Refuse a text in which Oxigraph would read SERVICE or LOAD as a keyword, however it is spelled.

    Misspell both words throughout. That is harmless in names and strings, so only a keyword stops it parsing.
    """
    misspelled = _misspell(text)
    if misspelled == text:
        return
    try:
        check(
            misspelled,
            Prologue({_misspell(name): iri for name, iri in prologue.prefixes.items()}, prologue.base),
        )
    except SyntaxError:
        check(text, prologue)
        raise network_refusal() from None


def network_refusal() -> ForbiddenError:
    return ForbiddenError("SERVICE and LOAD reach the network, which is not allowed without --allow-network")


def syntax_error(
    text: str, prologue: Prologue, check: Callable[[str, Prologue], None], parsed: str, start: int = 0
) -> InputError:
    """Word Oxigraph's complaint about `parsed`, whose first character stands at `start` in `text`."""
    found = _complaint(check, parsed, prologue)
    if found and not any(map(_is_sentence, found[3].split(", "))):
        found = _complaint(check, parsed + " " * _LONGEST_KEYWORD, prologue)
    if not found:
        return InputError(f"Syntax error in the request that starts at {position(text, max(0, start))}")
    lines_before, expected = parsed.split("\n")[: int(found[1]) - 1], found[3].split(", ")
    offset = start + sum(map(len, lines_before)) + len(lines_before) + int(found[2]) - 1
    # Oxigraph points to where the last keyword that it tried would have ended. The padding gives it room.
    if all(map(str.isidentifier, expected)):
        offset -= min(map(len, expected))
    offset = max(0, min(offset, start + len(parsed)))
    near = " ".join(text[max(0, offset - 20) : offset + 20].split())
    reasons = filter(_is_sentence, expected)  # the rest are those keywords, which mislead
    return InputError(". ".join([f"Syntax error at {position(text, offset)}, near {near!r}", *reasons]))


def _complaint(check: Callable[[str, Prologue], None], text: str, prologue: Prologue) -> re.Match[str] | None:
    try:
        check(text, prologue)
    except SyntaxError as error:
        return _ERROR.match(error.msg)
    return None


def _is_sentence(text: str) -> bool:
    return text[:1].isalpha() and text.count(" ") >= 2


def _misspell(text: str) -> str:
    return _NETWORK_WORD.sub(lambda letter: letter[0].translate(_SWAP), text)
