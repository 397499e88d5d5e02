"""Finding resources by their labels and by the ends of their IRIs."""

from collections.abc import Hashable
from dataclasses import dataclass
from urllib.parse import unquote
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.curation.naming import Namer, Term, label_properties
from oxibelief.curation.ranking import ranked
from oxibelief.curation.voter import activity
from oxibelief.errors import InputError
from oxibelief.rdf.terms import read_term
from oxibelief.rdf.texts import Texts, as_texts, flags, to_numpy
from oxibelief.store.tables import Tables

_MOST_WORDS = 8
_OWN_NAME = -1
_PLAIN_NAME = f"^<{v.OB}(user|source):"
# Letters that Unicode does not decompose into a plain one and an accent, and marks that keyboards vary.
_LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ς": "σ"} | dict(
    zip("øłđðħŧıŋ", "olddhtin", strict=True)
)
_MARKS = {"[‘’ʼʻ]": "'", "[“”„«»]": "", r"\p{Pd}": "-"}


@dataclass(frozen=True)
class Hit:
    term: Term
    statements: int  # that mention it, or that it has answered
    alias: Term | None = None  # the label that fits, where it is shown by another


class _Names:
    """Every name, folded. Terms and statements are only ever appended, so this need only catch up."""

    def __init__(self) -> None:
        self.folded: Texts = as_texts([])
        self.term: Ids = NO_IDS
        self.statement: Ids = NO_IDS  # that gives the label, or _OWN_NAME
        self._terms_read = self._statements_read = 0

    def catch_up(self, tables: Tables) -> None:
        terms, rows = tables.terms, tables.statements.rows
        # Later terms may belong to a change that is yet to be refused, and lose their ids.
        new = slice(
            self._terms_read, max(self._terms_read, int(rows[self._statements_read :].max(initial=-1)) + 1)
        )
        iris = new.start + ids_where((terms.kind[new] == Kind.IRI) & ~terms.in_ob[new])
        labels = self._statements_read + ids_where(
            np.isin(rows[self._statements_read :, 1], label_properties(tables))
        )
        labels = labels[terms.kind[rows[labels, 2]] == Kind.LITERAL]
        if len(iris) or len(labels):
            names = _local_names(terms.texts.take(iris)), _lexical_forms(terms.texts.take(rows[labels, 2]))
            self.folded = pa.concat_arrays([self.folded, *map(_folded, names)])
            self.term = np.concatenate([self.term, iris, rows[labels, 0]])
            self.statement = np.concatenate([self.statement, np.full(len(iris), _OWN_NAME, np.int32), labels])
        self._terms_read, self._statements_read = new.stop, len(rows)


_names: WeakKeyDictionary[Hashable, _Names] = WeakKeyDictionary()


def search(tables: Tables, query: str, count: int, start: int = 0) -> tuple[list[Hit], int]:
    """The best resources whose name has every word of the query, and how many there are."""
    statements = tables.statements
    if not (words := _words(query)):
        return [], 0
    names = _index(tables)
    found, folded = np.arange(len(names.term)), names.folded
    for word in sorted(words, key=len, reverse=True):
        has_word = pc.match_substring(folded, word)
        found, folded = found[flags(has_word)], folded.filter(has_word)

    # The more of a name that the query covers the better, above all from its start.
    phrase = " ".join(words)
    fit = len(phrase) / to_numpy(pc.utf8_length(folded)) + flags(pc.starts_with(folded, phrase)) / 2
    labels = names.statement[found]
    fit[labels != _OWN_NAME] *= tables.holds[labels[labels != _OWN_NAME]]
    merit = np.zeros(len(tables.terms))
    np.maximum.at(merit, names.term[found], fit)
    if (named := _named_outright(tables, query)) >= 0:
        merit[named] = np.inf

    mentions = np.bincount(statements.rows.ravel(), minlength=len(merit))
    mentions -= np.bincount(statements.rows[~tables.holds].ravel(), minlength=len(merit))
    terms = ids_where((merit > 0) & (mentions > 0))
    best, namer = ranked(terms, merit[terms] + np.log(mentions[terms]) / 20, start + count), Namer(tables)

    def hit(term: int) -> Hit:
        named, own = namer.term_with_id(term), ids_where(names.term[found] == term)
        if not len(own) or having_words([f"{named.name} {named.in_words}"], query)[0]:
            return Hit(named, int(mentions[term]))
        label = labels[own[fit[own].argmax()]]
        alias = None if label == _OWN_NAME else namer.term_with_id(statements.rows[label, 2])
        return Hit(named, int(mentions[term]), alias)

    return list(map(hit, best[start:].tolist())), len(terms)


def search_voters(tables: Tables, query: str, count: int) -> tuple[list[Hit], int]:
    """The most active people and sources whose name has every word of the query, and how many there are."""
    if not (words := _words(query)):
        return [], 0
    answers, namer = activity(tables), Namer(tables)
    voters = ids_where(answers > 0)
    fits = np.all(_having(tables, voters, words), axis=0) | (voters == _named_outright(tables, query))
    best = ranked(voters[fits], answers[voters[fits]], count).tolist()
    return [Hit(namer.term_with_id(each), int(answers[each])) for each in best], int(fits.sum())


def mentioning(tables: Tables, query: str, among: Flags) -> Flags:
    """Those of these statements that have each word of the query in a name or a value."""
    if not (words := _words(query)):
        return among
    ids, has_word, chosen = ids_where(among), np.zeros(len(tables.terms), np.bool_), among.copy()
    rows = tables.statements.rows[ids]
    terms = distinct(rows)
    for fits in _having(tables, terms, words):
        has_word[terms] = fits | (terms == _named_outright(tables, query))
        chosen[ids] &= has_word[rows].any(axis=1)
    return chosen


def having_words(names: list[str], query: str) -> Flags:
    fits, folded = np.ones(len(names), np.bool_), _folded(as_texts(names))
    for word in _words(query):
        fits &= flags(pc.match_substring(folded, word))
    return fits


def _having(tables: Tables, terms: Ids, words: list[str]) -> list[Flags]:
    """For each word, which of these terms have it in their own text or in a label."""
    names, texts = _index(tables), tables.terms.texts.take(terms)
    is_literal = tables.terms.kind[terms] == Kind.LITERAL
    own = _folded(
        pc.if_else(is_literal, texts, _local_names(pc.replace_substring_regex(texts, _PLAIN_NAME, "/")))
    )
    is_label = (names.statement != _OWN_NAME) & np.isin(names.term, terms)
    is_label[is_label] = tables.holds[names.statement[is_label]]
    labels, labelled = names.folded.filter(is_label), names.term[is_label]
    return [
        flags(pc.match_substring(own, word))
        | np.isin(terms, labelled[flags(pc.match_substring(labels, word))])
        for word in words
    ]


def _index(tables: Tables) -> _Names:
    names = _names.setdefault(tables.numbering, _Names())
    names.catch_up(tables)
    return names


def _words(query: str) -> list[str]:
    words = (word.strip("'") for word in _folded(as_texts([query]))[0].as_py().split())
    return list(filter(None, words))[:_MOST_WORDS]


def _named_outright(tables: Tables, query: str) -> int:
    try:
        return tables.terms.id_of(read_term(query, tables.configuration.prefixes, plain_text=False))
    except InputError:
        return -1


def _local_names(iris: Texts) -> Texts:
    paths = pc.replace_substring(pc.utf8_rtrim(iris, "/#>"), "#", "/")
    parts = pc.split_pattern(paths, "/", max_splits=1, reverse=True)
    names = parts.values.take(to_numpy(parts.offsets)[1:] - 1)
    is_encoded = pc.match_substring(names, "%")
    return pc.replace_with_mask(
        names, is_encoded, as_texts(list(map(unquote, names.filter(is_encoded).to_pylist())))
    )


def _lexical_forms(literals: Texts) -> Texts:
    quoted = pc.list_element(pc.split_pattern(literals, '"', max_splits=1, reverse=True), 0)
    return pc.replace_substring(pc.utf8_ltrim(quoted, '"'), '\\"', '"')


def _folded(texts: Texts) -> Texts:
    """In lower case, without accents or quotation marks, and with spaces for underscores."""
    has_accents = pc.invert(pc.string_is_ascii(texts))
    bare = pc.replace_substring_regex(pc.utf8_normalize(texts.filter(has_accents), "NFKD"), r"\p{Mn}", "")
    bare = pc.utf8_lower(bare)
    for pattern, plain in (_LETTERS | _MARKS).items():
        bare = pc.replace_substring_regex(bare, pattern, plain)
    lowered = pc.ascii_lower(pc.replace_with_mask(texts, has_accents, bare))
    return pc.replace_substring(pc.replace_substring(lowered, "_", " "), '"', "")
