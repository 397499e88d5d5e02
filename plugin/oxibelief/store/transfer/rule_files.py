"""Query files as rules: a CONSTRUCT is a rule and an ASK a constraint, named after the file."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from urllib.parse import quote

from pyoxigraph import Literal
from xxhash import xxh3_64_hexdigest

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief.formats.options import Remarks
from oxibelief.formats.queries import QueryFile
from oxibelief.formats.syntax import plain_name
from oxibelief.formats.values import probability
from oxibelief.rdf.change import ANY
from oxibelief.rdf.quads import Quads, QuadText
from oxibelief.sparql.rules import PROPERTY_OF_FORM, query_form, read_rules
from oxibelief.store.evidence.user_rules import DeclaredRules
from oxibelief.store.tables import Tables

# With a colon or an equals sign it must be a strength. Without, only a number makes it more than prose.
_STRENGTH = re.compile(r"^[ \t]*#[#+ \t]*(?:ob:)?strength[ \t]*(?:[:=]|(?=[-.\d]))(.*)", re.I | re.M)


def rule_files(
    queries: Iterable[QueryFile], prefixes: Mapping[str, str], remarks: Remarks
) -> list[tuple[str, Quads]]:
    """The quads of each file, by its name."""
    found: dict[str, tuple[QueryFile, Quads]] = {}
    for query in queries:
        name = _rule_name(query)
        if name in found and found[name][0].text != query.text:
            raise InputError(f"{found[name][0].name} and {query.name} would both be {name}; rename one")
        try:
            if quads := _rule_quads(name, query, prefixes, remarks):
                found[name] = query, Quads.of(quads)
        except (InputError, LimitError) as error:
            if not remarks.skip_bad:
                raise type(error)(f"{query.name} cannot be a rule or constraint. {error}") from None
            remarks.reject(query.name, str(error))
    return [(query.name, quads) for query, quads in found.values()]


def earlier_versions(tables: Tables, files: Iterable[tuple[str, Quads]], remarks: Remarks) -> Quads:
    """Patterns for what these rules replace. A file that is as it was keeps a strength given elsewhere."""
    declared = DeclaredRules(tables.quads, tables.terms, tables.configuration.prefixes)
    outdated = []
    for file, quads in files:
        for name, property_, value, _ in quads:
            said = declared.describe(name)
            if property_ == v.STRENGTH:
                outdated.append((name, v.STRENGTH, ANY, ANY))
            elif (texts := [text for kind in v.RULE_PROPERTIES for text in said.get(kind, ())]) != [value]:
                noun = "rule" if property_ == v.CONSTRUCT else "constraint"
                remarks.notes.append(f"{file} {'replaces' if texts else 'is'} the {noun} {name}")
                outdated += [(name, part, ANY, ANY) for part in (*v.RULE_PROPERTIES, v.STRENGTH) if texts]
    return Quads.of(outdated)


def _rule_name(query: QueryFile) -> str:
    """A pipe's name says nothing of what comes through it, so such a rule is named after its text."""
    path = PurePath(plain_name(query.name))
    digest = xxh3_64_hexdigest(query.text.strip().encode(errors="replace"))
    local = quote(path.stem, errors="replace") if path.suffix else digest
    return f"<{v.RULE_NAMESPACE}{local}>"


def _rule_quads(name: str, query: QueryFile, prefixes: Mapping[str, str], remarks: Remarks) -> list[QuadText]:
    form = query_form(query.text, prefixes)
    if form not in PROPERTY_OF_FORM:
        if query.in_folder:
            remarks.notes.append(f"{query.name} was left out, since it is neither a CONSTRUCT nor an ASK")
            return []
        raise InputError("It is neither a CONSTRUCT nor an ASK. To run it, use `oxibelief query` or `update`")
    read_rules(name, PROPERTY_OF_FORM[form], query.text, prefixes)
    values = [(PROPERTY_OF_FORM[form], str(Literal(query.text.rstrip())))]
    for written in map(str.strip, _STRENGTH.findall(query.text)):
        try:
            values.append((v.STRENGTH, probability(written)))
        except ValueError:
            raise InputError(f"Its strength must be a number from 0 to 1, not {written!r}") from None
    if len(set(values)) > 2:
        raise InputError("It gives two strengths")
    return [(name, property_, value, v.DEFAULT_GRAPH) for property_, value in values]
