"""Terms and statements as people read them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan
from urllib.parse import unquote

import numpy as np
from pyoxigraph import Literal, NamedNode

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids
from oxibelief.curation.expressions import Expressions
from oxibelief.grounding.axiom_forms import owl
from oxibelief.rdf.terms import TripleText, short, to_term
from oxibelief.store.tables import Tables

# Language tags in lower case, the preferred first. Everyone is taken to read English too.
reader_languages: ContextVar[tuple[str, ...]] = ContextVar("reader_languages", default=())

# In order of preference.
_LABEL_PROPERTIES = (
    v.LABEL,
    "<http://www.w3.org/2004/02/skos/core#prefLabel>",
    "<https://schema.org/name>",
    "<http://schema.org/name>",
    "<http://xmlns.com/foaf/0.1/name>",
    "<http://purl.org/dc/terms/title>",
    "<http://purl.org/dc/elements/1.1/title>",
    "<http://www.w3.org/2004/02/skos/core#altLabel>",
)

_PHRASES = {
    v.TYPE: "is a",
    v.SUBCLASS_OF: "is a subclass of",
    v.SUBPROPERTY_OF: "is a subproperty of",
    v.DOMAIN: "has the domain",
    v.RANGE: "has the range",
    v.DISJOINT_WITH: "is disjoint with",
    v.SAME_AS: "is the same as",
    v.DIFFERENT_FROM: "is different from",
    owl("equivalentClass"): "is equivalent to",
    owl("equivalentProperty"): "is equivalent to",
    owl("propertyDisjointWith"): "is disjoint with",
    owl("inverseOf"): "is the inverse of",
    owl("complementOf"): "is the complement of",
    owl("intersectionOf"): "is the intersection of",
    owl("unionOf"): "is the union of",
    owl("disjointUnionOf"): "is the disjoint union of",
    owl("oneOf"): "consists of",
    owl("propertyChainAxiom"): "follows from the chain",
    owl("hasKey"): "has the key",
    v.FUNCTIONAL_PROPERTY: "functional property",
    v.TRANSITIVE_PROPERTY: "transitive property",
    owl("SymmetricProperty"): "symmetric property",
    owl("AsymmetricProperty"): "asymmetric property",
    owl("IrreflexiveProperty"): "irreflexive property",
    owl("InverseFunctionalProperty"): "inverse functional property",
}

# "An agent, an hour, an MP3, an unknown", but "a unit, a European, a one-off, a URL".
_VOWEL_SOUND = re.compile(
    r"""[AEFHILMNORSX](?![a-z]) | rdfs?: | xsd:  # letters that are spelled out
    | (?!U[A-Z]) (?i: hour | honou?r | honest | heir | un(?!i[^dmn])
                   | (?!eu | one\b | u[^aeiou][aeiou]) [aeiou] )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Term:
    text: str  # N-Triples
    name: str  # prefixed where possible; a blank class expression or list is spelled out
    label: str | None

    @property
    def in_words(self) -> str:
        """Its label or, failing that, the most readable part of it."""
        if words := _PHRASES.get(self.text, self.label):
            return words
        term = to_term(self.text)
        if isinstance(term, Literal):
            if not self.name.startswith('"'):
                return self.name
            mark = self.name[self.name.rindex('"') + 1 :]
            return f"“{term.value}”{f' ({_last_part(term.datatype)})' if mark.startswith('^^') else mark}"
        if not isinstance(term, NamedNode) or self.name != self.text:
            return self.name
        return _last_part(term)


@dataclass(frozen=True)
class Statement:
    subject: Term
    predicate: Term
    object: Term
    confidence: float | None  # None outside the closure
    is_asserted: bool

    @property
    def terms(self) -> tuple[Term, Term, Term]:
        return self.subject, self.predicate, self.object

    @property
    def triple(self) -> TripleText:
        return self.subject.text, self.predicate.text, self.object.text

    @property
    def words(self) -> tuple[str, str, str]:
        subject, predicate, object_ = (term.in_words for term in self.terms)
        if self.predicate.text == v.TYPE and object_.startswith(("(", "{")):
            predicate = "is in the class"
        elif self.predicate.text == v.TYPE and _VOWEL_SOUND.match(object_.removeprefix(":")):
            predicate = "is an"
        return subject, predicate, object_

    @property
    def in_words(self) -> str:
        return " ".join(self.words)

    def __str__(self) -> str:
        predicate = "a" if self.predicate.text == v.TYPE else self.predicate.name
        return f"{self.subject.name} {predicate} {self.object.name}"


def told_apart(statements: Iterable[Statement]) -> list[Statement]:
    """Where several would read the same, the terms in which they differ go by their names."""
    listed, alike = list(statements), defaultdict(set)
    for each in listed:
        alike[each.words].add(tuple(term.name for term in each.terms))

    def spelled(statement: Statement) -> Statement:
        columns = zip(statement.terms, zip(*alike[statement.words], strict=True), strict=True)
        subject, predicate, object_ = (
            replace(term, label=term.name) if len(set(names)) > 1 else term for term, names in columns
        )
        return replace(statement, subject=subject, predicate=predicate, object=object_)

    return list(map(spelled, listed))


def _last_part(iri: NamedNode) -> str:
    return unquote(re.split("[/#]", iri.value.rstrip("/#"))[-1]).replace("_", " ")


def _is_opaque(text: str) -> bool:
    """Whether its own name is a code, such as Q42 or GO_0008150, so that any label says more."""
    term = to_term(text)
    name = _last_part(term) if isinstance(term, NamedNode) else ""
    return sum(map(str.isdigit, name)) >= sum(map(str.isalpha, name)) / 2


def label_properties(tables: Tables) -> Ids:
    """Those that the knowledge base uses, the preferred first."""
    ids = np.array([tables.terms.id_of(text) for text in _LABEL_PROPERTIES], np.int32)
    return ids[ids >= 0]


class Namer:
    """Remembers what it has looked up, so it serves one generation."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._confidence = tables, tables.confidence
        self._properties = label_properties(self._tables)
        self._languages = (*reader_languages.get(), "en")
        self._known: dict[str, Term] = {}

    def term(self, text: str) -> Term:
        if text not in self._known:
            self._known[text] = (text.startswith("_:") and self._expression(text)) or self._plain(text)
        return self._known[text]

    def term_with_id(self, term: int) -> Term:
        return self.term(self._tables.terms.text(term))

    def rule(self, name: str) -> str:
        """A user's rule or constraint goes by its subject, and a blank one by its label if it has one."""
        if not name.startswith(("<", "_:")):
            return name
        term = self.term(name)
        return f"“{term.label}”" if term.label and name.startswith("_:") else term.name

    def statement(self, statement: int) -> Statement:
        subject, predicate, object_ = map(self.term, self._tables.triple(statement))
        confidence = float(self._confidence[statement])
        is_asserted = bool(self._tables.asserted[statement])
        return Statement(subject, predicate, object_, None if isnan(confidence) else confidence, is_asserted)

    def triple(self, triple: TripleText) -> Statement:
        """It may be one that the knowledge base has never seen."""
        if (statement := self._tables.find(triple)) is not None:
            return self.statement(statement)
        subject, predicate, object_ = map(self.term, triple)
        return Statement(subject, predicate, object_, confidence=None, is_asserted=False)

    def statements(self, ids: Ids) -> tuple[Statement, ...]:
        return tuple(map(self.statement, ids.tolist()))

    def _plain(self, text: str) -> Term:
        return Term(text, short(text, self._tables.configuration.prefixes), self._label(text))

    def _expression(self, text: str) -> Term | None:
        name, words = (each.of(self._tables.terms.id_of(text)) for each in self._spellings)
        return Term(text, name, self._label(text) or words) if name else None

    @cached_property
    def _spellings(self) -> tuple[Expressions, Expressions]:
        return (
            Expressions(self._tables, lambda text: short(text, self._tables.configuration.prefixes)),
            Expressions(self._tables, lambda text: self._plain(text).in_words),
        )

    def _label(self, text: str) -> str | None:
        """One that is believed before one that is not, then by the reader's languages, then by property."""
        tables = self._tables
        statements, terms = tables.statements, tables.terms
        keys = np.column_stack([np.full(len(self._properties), terms.id_of(text)), self._properties])
        preferences, found = statements.match((0, 1), keys)
        choices = []
        for preference, statement in zip(preferences.tolist(), found.tolist(), strict=True):
            label = to_term(terms.text(statements.rows[statement, 2]))
            if tables.holds[statement] and isinstance(label, Literal) and label.value.strip():
                distance = self._distance(label.language)
                if distance < 2 * len(self._languages) or _is_opaque(text):
                    choices.append((self._confidence[statement] < 0.5, distance, preference, label.value))
        return min(choices)[-1] if choices else None

    def _distance(self, tag: str | None) -> int:
        """Twice the place of its language among the reader's, and one more for another region's."""
        for place, language in enumerate(self._languages):
            if tag is None or tag.partition("-")[0] == language.partition("-")[0]:
                return 2 * place + (tag not in (None, language, language.partition("-")[0]))
        return 2 * len(self._languages)
