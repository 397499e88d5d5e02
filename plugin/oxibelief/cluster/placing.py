"""Which partition gets each quad.

What a quad means depends on the other quads of its subject, so they first meet in the subject's partition.
From there a report goes on to the partition of the statement that it is about. What bears on all statements
goes to every partition: settings, the marks of graphs, rules, and OWL's lists.
"""

from collections.abc import Callable

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Flags, Ids, distinct
from oxibelief.cluster.tasks import Result, by_receiver, frozen, opened
from oxibelief.formats.reifiers import triple_parts
from oxibelief.formats.selections import of_class, same_subject, starting, with_unique_terms
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import Texts, content_keys
from oxibelief.store.evidence.description import equal_pairs

LISTED = v.DRAWN_IN  # as a graph, for the triples of a table that is a random sample

_SPELLED_SUBJECTS = [form[0] for form in v.REIFICATION_FORMS]
_ABOUT_INDIVIDUALS = v.SAME_AS, v.DIFFERENT_FROM, *v.REIFICATION_FORMS[1]
_MARKS = v.PRIOR, v.COVERS, v.STRENGTH, *v.RULE_PROPERTIES


def owners(keys: Ids, partitions: int) -> Ids:
    """The partition of each term, from its 128-bit key."""
    return np.asarray(keys[:, 3].astype(np.uint32) % partitions, np.int32)


def by_subject(quads: Quads, partitions: int) -> dict[int, Quads]:
    return _split(quads, _owners_at(quads, quads.rows[:, 0], partitions))


def by_target(quads: Quads, partitions: int) -> dict[int, Quads]:
    """All the quads of each reifier, for the partition of each triple that it points at.

    A reifier must have one position among the terms.
    """
    reifies = quads.rows[quads.having(1, [v.REIFIES]) & starting(quads, 2, "<<")]
    spelled = quads.rows[quads.having(1, _SPELLED_SUBJECTS)]
    targets = np.append(
        _owners_at(quads, reifies[:, 2], partitions, lambda triples: triple_parts(triples)[0]),
        _owners_at(quads, spelled[:, 2], partitions),
    )
    pairs = Table(width=2)
    pairs.intern(np.column_stack([np.append(reifies[:, 0], spelled[:, 0]), targets]))
    reifiers, receivers = pairs.rows.T
    rows, pair = equal_pairs(quads.rows[:, 0], reifiers)
    return _split(quads.take(rows), receivers[pair])


def place(partitions: int, _number: int, inbox: list[bytes] | None) -> Result:
    """Keeps the statements, sends the reports on, and reports the quads that every partition needs."""
    quads = with_unique_terms(Quads.concat(list(opened(inbox))))
    points = (quads.having(1, [v.REIFIES]) & starting(quads, 2, "<<")) | quads.having(1, _SPELLED_SUBJECTS)
    counts = ~quads.having(3, [v.SETTINGS, LISTED])
    is_report = same_subject(quads, points & counts) & counts
    if is_report.any():
        is_report &= same_subject(quads, starting(quads, 1, f"<{v.OB}") & counts)
    is_common = _is_common(quads) & ~is_report
    outbox = by_target(quads.take(is_report), partitions)
    return Result(
        frozen(quads.take(~is_report & ~is_common).compacted()),
        {receiver: frozen(part) for receiver, part in outbox.items()},
        quads.take(is_common).compacted(),
    )


def _is_common(quads: Quads) -> Flags:
    may_own_list = starting(quads, 1, f"<{v.OWL}") & ~quads.having(1, _ABOUT_INDIVIDUALS)
    is_common = may_own_list & ~starting(quads, 2, '"')
    is_common |= quads.having(1, [*_MARKS, *v.SWRL_PROPERTIES, v.FIRST, v.REST])
    is_common |= of_class(quads, v.SOURCE, v.SWRL_VARIABLE, v.SWRL_SAME, v.SWRL_DIFFERENT)
    return (is_common | quads.having(3, [v.SETTINGS])) & ~quads.having(3, [LISTED])


def _owners_at(
    quads: Quads, terms: Ids, partitions: int, part: Callable[[Texts], Texts] = lambda whole: whole
) -> Ids:
    """Of the terms at these positions, or of a part of each."""
    used, found = distinct(terms), np.empty(len(quads.terms), np.int32)
    found[used] = owners(content_keys(part(quads.terms.take(used))), partitions)
    return found[terms]


def _split(quads: Quads, receivers: Ids) -> dict[int, Quads]:
    parts, position = {}, np.empty(len(quads.terms), np.int32)
    for receiver, chosen in by_receiver(receivers):
        used = distinct(rows := quads.rows.take(chosen, axis=0))
        position[used] = np.arange(len(used))
        parts[receiver] = Quads(quads.terms.take(used), position[rows])
    return parts
