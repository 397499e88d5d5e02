"""Finding resources by their labels and by the ends of their IRIs."""

from collections.abc import Hashable
from dataclasses import dataclass
from urllib.parse import unquote
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief.arrays.types import NO_IDS, Ids, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.curation.naming import Namer, Term, label_properties
from oxibelief.curation.ranking import ranked
from oxibelief.errors import InputError
from oxibelief.rdf.terms import read_term
from oxibelief.rdf.texts import Texts, as_texts, flags, to_numpy
from oxibelief.store.tables import Tables

_MOST_WORDS = 8
_OWN_NAME = -1


@dataclass(frozen=True)
class Hit:
    term: Term
    statements: int  # that mention it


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


def search(tables: Tables, query: str, count: int) -> tuple[list[Hit], int]:
    """The best resources whose name has every word of the query, and how many there are."""
    statements = tables.statements
    words = _folded(as_texts([query]))[0].as_py().split()[:_MOST_WORDS]
    if not words:
        return [], 0
    names = _names.setdefault(tables.numbering, _Names())
    names.catch_up(tables)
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
    best, namer = ranked(terms, merit[terms] + np.log(mentions[terms]) / 20, count), Namer(tables)
    return [Hit(namer.term_with_id(term), int(mentions[term])) for term in best], len(terms)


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
    """In lower case, without accents, and with spaces for underscores."""
    has_accents = pc.invert(pc.string_is_ascii(texts))
    bare = pc.replace_substring_regex(pc.utf8_normalize(texts.filter(has_accents), "NFKD"), r"\p{Mn}", "")
    return pc.replace_substring(pc.utf8_lower(pc.replace_with_mask(texts, has_accents, bare)), "_", " ")
