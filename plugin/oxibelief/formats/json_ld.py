"""What a JSON-LD processor does not say: which context is remote, and what it has dropped."""

import json
import re
from typing import IO, Any

from pyoxigraph import RdfFormat, parse

from oxibelief.errors import InputError, LimitError
from oxibelief.formats.options import Remarks


def check(name: str, content: IO[bytes]) -> None:
    def check_object(members: dict[str, Any]) -> None:
        for key in ("@context", "@import"):
            contexts = members.get(key)
            for context in contexts if isinstance(contexts, list) else [contexts]:
                if isinstance(context, str):
                    raise InputError(
                        f"{name} uses the remote context {context}, and nothing is fetched from the network. "
                        'Download it, and put the value of its "@context" in place of that address'
                    )

    try:
        json.load(content, object_hook=check_object, parse_int=str)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: bad JSON: {error.msg}") from None
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8; save it as that") from None
    except RecursionError:
        raise LimitError(f"{name}: its JSON nests too deeply; the limit is about 1,000 levels") from None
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


def _is_invalid(quad: str) -> bool:
    try:
        list(parse(f"{quad} .", RdfFormat.N_QUADS))
    except SyntaxError:
        return True
    return False
