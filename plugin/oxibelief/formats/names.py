"""Plain names, such as `Wych elm`, as IRIs under a base."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from oxibelief.rdf.terms import is_plain_text, normal_name

_UNSAFE = re.compile(r"[^\w.~-]+|^\.+$")


def is_name(role: str, cell: str, prefixes: Mapping[str, str]) -> bool:
    """An object with no letter, such as a date, stays a literal. A subject is never one."""
    if role == "object":
        return is_plain_text(cell, prefixes) and any(map(str.isalpha, cell))
    if role == "predicate" and cell == "a":
        return False
    return is_plain_text(cell, prefixes) or cell.startswith(tuple("0123456789")) or cell in ("true", "false")


def name_iri(name: str, base: str) -> str:
    """Spaces become underscores, and other punctuation is percent-encoded."""
    local = _UNSAFE.sub(
        lambda odd: quote(odd[0], safe="").replace(".", "%2E"), normal_name(name).replace(" ", "_")
    )
    return f"<{base}{'' if base.endswith(('/', '#', ':', '_', '=')) else '/'}{local}>"
