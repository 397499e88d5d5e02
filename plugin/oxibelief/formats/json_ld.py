"""What a JSON-LD processor does not say: which context is remote, and what it has dropped."""

import json
import re
from typing import IO, Any

import numpy as np
import pyarrow.compute as pc
from pyoxigraph import RdfFormat, parse

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief.formats.layers import layers
from oxibelief.formats.options import Remarks
from oxibelief.rdf.quads import Quads

# Oxigraph recurses into objects, and into terms defined by other terms. A few thousand overflow its stack.
MAX_DEPTH = 1_000

_NAMING = {"@id", "@type", "@reverse"}
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def check(name: str, content: IO[bytes], remarks: Remarks) -> None:
    annotations = 0
    too_deep = LimitError(f"{name}: its JSON nests too deeply; the limit is about {MAX_DEPTH:,} levels")

    def check_object(members: dict[str, Any]) -> dict[str, Any]:
        nonlocal annotations
        annotations += "@annotation" in members
        for key in ("@context", "@import"):
            contexts = members.get(key)
            for context in contexts if isinstance(contexts, list) else [contexts]:
                if isinstance(context, str):
                    raise InputError(
                        f"{name} uses the remote context {context}, and nothing is fetched from the network. "
                        'Download it, and put the value of its "@context" in place of that address'
                    )
                if isinstance(context, dict) and _longest_definition(context) > MAX_DEPTH:
                    raise LimitError(
                        f"{name}: its context defines terms by one another, nested over {MAX_DEPTH:,} deep"
                    )
        # To save memory, only what may be a long context or a term's definition is kept.
        return (
            members if len(members) > MAX_DEPTH else {key: members[key] for key in _NAMING & members.keys()}
        )

    text = content.read()
    if _depth(text) > MAX_DEPTH:
        raise too_deep
    try:
        json.loads(text, object_hook=check_object, parse_int=str)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: bad JSON: {error.msg}") from None
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8; save it as that") from None
    except RecursionError:  # Python 3.11 gives up a little earlier
        raise too_deep from None
    if annotations:
        remarks.notes.append(
            f'Uses of "@annotation" in {name}: {annotations:,} left out, as JSON-LD 1.1 lacks it. '
            "Write scores and votes on an rdf:Statement, or in Turtle"
        )
    content.seek(0)


def report_losses(name: str, content: IO[bytes], base: str, kept: int, remarks: Remarks) -> None:
    """JSON-LD drops a triple whose key or IRI is not valid, in silence. A lenient parser keeps it."""
    content.seek(0)
    if sum(1 for _ in parse(content, RdfFormat.JSON_LD, base_iri=base, lenient=True)) == kept:
        return
    content.seek(0)
    lost = [
        q for q in map(str, parse(content, RdfFormat.JSON_LD, base_iri=base, lenient=True)) if _is_invalid(q)
    ]
    if lost and not kept:
        raise InputError(f'{name} gives no triple: it has no "@context" for its keys, or no valid IRI')
    if lost:
        example = re.sub(r"_:\w+", "[]", lost[0])[:200]
        remarks.notes.append(
            f"Triples in {name} with an undefined key or a bad IRI: {len(lost):,} left out, such as {example}"
        )


def report_undeclared(name: str, quads: Quads, remarks: Remarks) -> None:
    """With no prefix ob in the context, "ob:score" is a valid IRI of its own."""
    odd = quads.terms.filter(pc.match_substring_regex(quads.terms, f"^<({'|'.join(v.PREFIXES)}):"))
    if len(odd):
        term = odd[0].as_py()[1:-1]
        prefix = term.partition(":")[0]
        remarks.notes.append(
            f'{name} uses "{term}" with no such prefix, so it has no effect. '
            f'Add "{prefix}": "{v.PREFIXES[prefix]}" to its "@context"'
        )


def _depth(text: bytes) -> int:
    structure = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    marks = np.frombuffer(structure, np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~is_quote & ~np.logical_xor.accumulate(is_quote)]
    steps = np.where((brackets == ord("{")) | (brackets == ord("[")), np.int8(1), np.int8(-1))
    return int(np.cumsum(steps, dtype=np.int32).max(initial=0))


def _longest_definition(context: dict[str, Any]) -> int:
    """At most how many terms of this context a processor has in hand at once while it defines one."""
    uses = {}
    for term, definition in context.items():
        texts = [term, *(definition.values() if isinstance(definition, dict) else [definition])]
        names = {name for text in texts if isinstance(text, str) for name in (text, text.partition(":")[0])}
        uses[term] = (names & context.keys()) - {term}
    levels, tangled = layers(uses)
    return len(levels) + len(tangled)


def _is_invalid(quad: str) -> bool:
    try:
        list(parse(f"{quad} .", RdfFormat.N_QUADS))
    except SyntaxError:
        return True
    return False
