"""A rule's text uses the store's prefixes, which need not be those of the file or update that brings it."""

from collections.abc import Mapping

from pyoxigraph import Literal

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.limits import MAX_RULE_LENGTH
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.values import text_of
from oxibelief.sparql.tokens import Prologue, prefixes_in, tokenize


def prefixes_of_rules(quads: Quads, declared: Mapping[str, str]) -> dict[str, str]:
    """Those that the texts of the rules among these quads may use."""
    texts = quads.take(quads.having(1, v.RULE_PROPERTIES)).column(2).to_pylist()
    return prefixes_in(" ".join(texts), declared)


def with_own_prefixes(quads: Quads, meant: Mapping[str, str], known: Mapping[str, str]) -> Quads:
    """Each rule's text declares the prefixes that it uses and that are not `known` as they are `meant`."""
    others = {name: iri for name, iri in meant.items() if known.get(name) != iri}
    if not others or not (is_rule := quads.having(1, v.RULE_PROPERTIES)).any():
        return quads
    prefixes = {**known, **meant}
    rules = [(s, p, _declaring(text, others, prefixes), g) for s, p, text, g in quads.take(is_rule)]
    return Quads.concat([quads.take(~is_rule), Quads.of(rules)])


def _declaring(term: str, wanted: Mapping[str, str], prefixes: Mapping[str, str]) -> str:
    text = text_of(term)
    header = "".join(
        f"PREFIX {name}: <{iri}>\n"
        for name, iri in sorted(prefixes_in(text, wanted).items())
        if _words(text, prefixes) != _words(text, {**prefixes, name: ""})  # its meaning matters
    )
    return str(Literal(header + text)) if header else term


def _words(text: str, prefixes: Mapping[str, str]) -> list[str]:
    try:
        return [token.value for token in tokenize(text[:MAX_RULE_LENGTH], Prologue(dict(prefixes), None))]
    except (InputError, LimitError):
        return []  # the check of the change says what is wrong
