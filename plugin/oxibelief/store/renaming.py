"""Gives a resource another name wherever the user's graphs have it, as if they had been written so."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow.compute as pc
from pyoxigraph import Literal

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, distinct, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.change import Change
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import author_named, read_term, read_user, short
from oxibelief.rdf.texts import as_texts, content_keys, flags, joined, key_iris
from oxibelief.rdf.values import text_of
from oxibelief.sparql.splicing import spliced
from oxibelief.sparql.tokens import Prologue, tokenize
from oxibelief.store.evidence.user_quads import GRAPH, OBJECT, PREDICATE, SUBJECT
from oxibelief.store.reifier_names import IS_GENERATED, renamed_reifiers
from oxibelief.store.tables import Tables

# What users name themselves, though it is under ob:.
_FREE = tuple(
    f"<{namespace}"
    for namespace in (
        v.USER_NAMESPACE,
        v.SOURCE_NAMESPACE,
        v.FILE_NAMESPACE,
        v.RULE_NAMESPACE,
        v.SAMPLE_NAMESPACE,
    )
)


def read_names(tables: Tables, old: Any, new: Any) -> tuple[str, str]:
    """A plain name is a user's or else a source's, and only they can be given one."""
    prefixes = tables.configuration.prefixes
    source = read_user(old, prefixes)
    is_user = source.startswith(f"<{v.USER_NAMESPACE}")
    as_source = source.replace(v.USER_NAMESPACE, v.SOURCE_NAMESPACE, 1)
    if is_user and not is_named(tables, source) and is_named(tables, as_source):
        source, target = as_source, read_user(new, prefixes).replace(v.USER_NAMESPACE, v.SOURCE_NAMESPACE, 1)
    elif is_user:
        target = read_user(new, prefixes)
    else:
        target = read_term(new, prefixes, plain_text=False)
    if source.startswith("<<"):
        raise InputError(f"Only an IRI, a blank node or a user can be renamed, and {source} is none")
    if target.startswith(('"', "<<", "_:")):
        raise InputError(f"The new name {target} must be an IRI")
    for name, reserved in ((source, (f"<{v.OB}", f"<{v.RDF}")), (target, (f"<{v.OB}", v.REIFIES))):
        if name.startswith(reserved) and not name.startswith(_FREE):
            raise InputError(f"{short(name, v.PREFIXES)} has a meaning of its own, and is not for renaming")
    if source == target:
        raise InputError(f"The old and the new name are both {short(source, prefixes)}")
    return source, target


def renaming(tables: Tables, old: str, new: str, graphs: list[str]) -> Change:
    """`graphs` are the store's named graphs, of which the tables do not know the empty ones."""
    quads, terms = tables.quads, tables.terms
    names = {old: new}
    changed = _changed_terms(tables, names, old)

    # What the plugin names after its content must follow. Else a later vote on the old name would replace it.
    subjects = distinct(quads.rows[_mentioning(tables, changed), SUBJECT])
    subjects = subjects[subjects != terms.id_of(old)]
    reifiers = subjects[flags(pc.match_substring_regex(terms.texts.take(subjects), IS_GENERATED))]
    described = quads.rows[quads.living((SUBJECT,), reifiers)]
    names |= renamed_reifiers(tables, *_before_and_after(tables, described, changed))
    statements = tables.statements.rows[_is_among(tables, changed)[tables.statements.rows].any(axis=1)]
    was, becomes = _before_and_after(tables, statements, changed)
    names |= _statement_iris(tables, was, becomes)
    changed |= _changed_terms(tables, names, f"<{v.OB}")

    literals = _changed_literals(tables, old, new)
    ids = distinct(_mentioning(tables, changed), np.fromiter(literals, np.int32))
    if not len(ids) and old not in graphs:
        raise InputError(
            f"Nothing in the knowledge base is named {short(old, tables.configuration.prefixes)}"
        )
    before, after = _before_and_after(tables, quads.rows[ids], changed)
    has_literal = np.isin(ids, list(literals))
    rewritten = Quads.of(
        (subject, predicate, literals[quad], graph)
        for quad, (subject, predicate, _, graph) in zip(
            ids[has_literal].tolist(), after.take(has_literal), strict=True
        )
    )
    create, drop = ((new,), (old,)) if old in graphs else ((), ())
    return Change(Quads.concat([after.take(~has_literal), rewritten]), before, create, drop)


def is_named(tables: Tables, name: str) -> bool:
    return bool(len(_mentioning(tables, {tables.terms.id_of(name): name})))


def _changed_terms(tables: Tables, names: Mapping[str, str], clue: str) -> dict[int, str]:
    """By id, the new text of these names and of the triple terms that hold them. Those all contain `clue`."""
    terms = tables.terms
    changed = dict(zip(terms.lookup(as_texts(list(names))).tolist(), names.values(), strict=True))
    changed.pop(-1, None)
    holders = ids_where((terms.kind == Kind.TRIPLE) & flags(pc.match_substring(terms.texts, clue)))
    for term, text in zip(holders.tolist(), terms.texts.take(holders).to_pylist(), strict=True):
        # Only the innermost object can be a literal, so all the names come before the first quote.
        head, *literal = text.partition('"')
        renamed = "".join([" ".join(names.get(word, word) for word in head.split(" ")), *literal])
        if renamed != text:
            changed[term] = renamed
    return changed


def _is_among(tables: Tables, changed: Mapping[int, str]) -> Flags:
    chosen, ids = np.zeros(len(tables.terms), np.bool_), np.fromiter(changed, np.int32)
    chosen[ids[ids >= 0]] = True
    return chosen


def _mentioning(tables: Tables, changed: Mapping[int, str]) -> Ids:
    """The settings are left out, since a prefix's namespace is no resource."""
    quads = tables.quads
    found = ids_where(quads.alive & _is_among(tables, changed)[quads.rows].any(axis=1))
    return found.compress(quads.rows[found, GRAPH] != tables.terms.named[v.SETTINGS])


def _before_and_after(tables: Tables, rows: Ids, changed: Mapping[int, str]) -> tuple[Quads, Quads]:
    """They have the same rows."""
    used = distinct(rows)
    texts, places = tables.terms.texts.take(used), np.searchsorted(used, rows).astype(np.int32)
    is_changed = _is_among(tables, changed)[used]
    renamed = as_texts([changed[term] for term in used[is_changed].tolist()])
    return Quads(texts, places), Quads(pc.replace_with_mask(texts, is_changed, renamed), places)


def _statement_iris(tables: Tables, before: Quads, after: Quads) -> dict[str, str]:
    """Users' quads have them only where an update has copied them."""
    if not pc.any(pc.starts_with(tables.terms.texts, f"<{v.STATEMENT_NAMESPACE}")).as_py():
        return {}
    old, new = (key_iris(v.STATEMENT_NAMESPACE, _keys(each)).to_pylist() for each in (before, after))
    return dict(zip(old, new, strict=True))


def _keys(statements: Quads) -> Ids:
    subject, predicate, object_ = map(statements.column, range(3))
    return content_keys(joined(subject, " ", predicate, " ", object_))


def _changed_literals(tables: Tables, old: str, new: str) -> dict[int, str]:
    """By quad, the new object where a literal spells the name: an author's, or one in the text of a rule."""
    quads, terms = tables.quads, tables.terms
    found = ids_where(quads.alive & np.isin(quads.rows[:, PREDICATE], terms.ids(v.BY, *v.RULE_PROPERTIES)))
    found = found[terms.kind[quads.rows[found, OBJECT]] == Kind.LITERAL]
    is_credit = quads.rows[found, PREDICATE] == terms.named[v.BY]
    credits = found[is_credit]
    aliases = [
        name
        for name in distinct(quads.rows[credits, OBJECT]).tolist()
        if text_of(terms.text(name)).strip() and author_named(terms.text(name)) == old
    ]
    literals = dict.fromkeys(credits[np.isin(quads.rows[credits, OBJECT], aliases)].tolist(), new)
    for quad in found[~is_credit].tolist():
        text = text_of(terms.text(quads.rows[quad, OBJECT]))
        if (renamed := _in_sparql(text, old, new, tables.configuration.prefixes)) != text:
            literals[quad] = str(Literal(renamed))
    return literals


def _in_sparql(text: str, old: str, new: str, prefixes: Mapping[str, str]) -> str:
    try:
        tokens = list(tokenize(text, Prologue(dict(prefixes), None)))
    except (InputError, LimitError):
        return text  # another tool wrote it, and it has no effect
    return spliced(
        text,
        (
            (token.start, token.end, new)
            for before, token in pairwise(tokens)
            if token.kind == "iri" and f"<{token.value}>" == old
            if before.kind != "name" and before.symbol not in ("BASE", "^^")  # no namespace or datatype
        ),
    )
