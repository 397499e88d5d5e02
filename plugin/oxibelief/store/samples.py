"""Random samples as quads of ob:feedback: what was drawn, from what, and with what probability."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyoxigraph import Literal

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, Words, ids_where
from oxibelief.errors import InputError
from oxibelief.inference.program import Origin
from oxibelief.rdf.change import ANY
from oxibelief.rdf.feedback import reifiers_named_after
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import to_term
from oxibelief.rdf.texts import Texts, as_texts, content_keys, flags, joined, key_iris
from oxibelief.rdf.values import time_literal
from oxibelief.store.evidence.reports import KIND, REIFIER, STATEMENT
from oxibelief.store.evidence.user_quads import OBJECT, PREDICATE, SUBJECT
from oxibelief.store.publishing.layout import DECIMALS, doubles
from oxibelief.store.tables import Tables

Frame = NDArray[np.void]

# A frame lists the statements that a draw could take. A quad each would be a third of the store again.
FRAME = np.dtype([("key", np.uint64), ("confidence", np.float64), ("probability", np.float64)])
_PACKED = np.dtype([("key", "<u8"), ("confidence", "<f4"), ("probability", "<f4")])
_PER_LITERAL = 3000


class Draw(NamedTuple):
    frame: Frame
    drawn: Words  # keys
    is_shuffled: bool  # they are in the order in which the judges get them


class Recorded(NamedTuple):
    draws: list[Draw]  # the earliest first
    statements: Ids  # all that they drew
    reifiers: Ids  # of each of those
    unframed: int  # statements that are said to be drawn, with no record of what from


NO_SAMPLES = Recorded([], NO_IDS, NO_IDS, 0)


def population(tables: Tables) -> Flags:
    """The asserted statements, apart from those that are trusted outright: schema, and priors of 1."""
    summary, ids = tables.summary, ids_where(tables.asserted)
    origin, _ = summary.origins(ids, tables.holds[ids])
    prior = np.where(np.isnan(summary.prior[ids]), summary.graph_prior[ids], summary.prior[ids])
    chosen = np.zeros(len(tables.statements), np.bool_)
    chosen[ids[(origin != Origin.SCHEMA) & (prior != 1)]] = True
    return chosen


def keys_of(tables: Tables, statements: Ids) -> Words:
    """Two bytes of its property's hash and six of its own, so that sorting groups them by property."""
    properties, of_statement = np.unique(tables.statements.rows[statements, PREDICATE], return_inverse=True)
    hashes = content_keys(tables.terms.texts.take(properties)).view(">u8")[:, 0]
    keys: Words = hashes[of_statement] >> 48 << 48 | tables.inputs.key_high[statements] >> 16
    return keys


def frame_of(keys: Words, confidence: Floats, probability: Floats) -> Frame:
    frame = np.empty(len(keys), FRAME)
    frame["key"], frame["confidence"], frame["probability"] = keys, confidence, probability
    return frame


def read_samples(tables: Tables) -> Recorded:
    terms, reports = tables.terms, tables.reports
    frames = _quads_with(tables, v.FRAME)
    drawn_in = _quads_with(tables, v.DRAWN_IN)
    positions = {
        subject: _integer(tables, term) for subject, term in _quads_with(tables, v.POSITION).tolist()
    }
    pointers = reports.rows[reports.alive & (reports.rows[:, KIND] == terms.named[v.DRAWN_IN])]

    def members(samples: Iterable[int]) -> Ids:
        reifiers = drawn_in[np.isin(drawn_in[:, 1], list(samples)), 0]
        found: Ids = pointers[np.isin(pointers[:, REIFIER], reifiers)]
        return found

    samples = sorted(set(frames[:, 0].tolist()), key=lambda each: (positions.get(each, 0), terms.text(each)))
    draws, rows = [], [pointers[:0]]
    for sample in samples:
        own = members([sample])
        order = np.array([positions.get(reifier, 0) for reifier in own[:, REIFIER].tolist()], np.int64)
        rows.append(own[np.argsort(order)])
        frame = _unpacked(tables, sample, frames[frames[:, 0] == sample, 1])
        draws.append(Draw(frame, keys_of(tables, rows[-1][:, STATEMENT]), bool(order.all())))
    drawn = np.concatenate(rows)
    unframed = members(set(drawn_in[:, 1].tolist()) - {*samples, *positions})[:, STATEMENT]
    return Recorded(
        draws, drawn[:, STATEMENT], drawn[:, REIFIER], len(np.setdiff1d(unframed, drawn[:, STATEMENT]))
    )


def recorded_sources(tables: Tables, recorded: Recorded) -> Ids:
    """Rows of a drawn statement and a source's term, which outlast the statement's deletion."""
    statement = dict(zip(recorded.reifiers.tolist(), recorded.statements.tolist(), strict=True))
    claims = _quads_with(tables, v.CLAIMED_BY).tolist()
    rows = [(statement[reifier], source) for reifier, source in claims if reifier in statement]
    return np.array(rows, np.int32).reshape(-1, 2)


def sample_quads(tables: Tables, frame: Frame, drawn: Ids, *, is_shuffled: bool) -> Quads:
    """The record of a new sample of these statements."""
    earlier = set(_quads_with(tables, v.DRAWN_IN)[:, 1].tolist())
    numbers = [
        _integer(tables, term) for node, term in _quads_with(tables, v.POSITION).tolist() if node in earlier
    ]
    number = _integers([max(numbers, default=0) + 1])[0].as_py()
    triples = joined("<<( ", tables.triple_texts(drawn), " )>>")
    name = content_keys(joined(triples, number)).sum(axis=0, dtype=np.int32)
    sample = key_iris(v.SAMPLE_NAMESPACE, name[None])[0].as_py()

    packed = frame[np.argsort(frame["key"])].astype(_PACKED)
    about = [(v.POSITION, number), (v.AT, time_literal(datetime.now(UTC)))]
    for start in range(0, len(packed), _PER_LITERAL):
        text = b64encode(packed[start : start + _PER_LITERAL].tobytes()).decode()
        about.append((v.FRAME, f'"{text}"^^<{v.XSD}base64Binary>'))

    reifiers = reifiers_named_after(v.DRAWN_IN, triples, sample)
    probability = packed["probability"][np.searchsorted(packed["key"], keys_of(tables, drawn))]
    claims = tables.claims[np.isin(tables.claims[:, 0], drawn)]
    order = np.argsort(drawn)
    claimed = reifiers.take(order[np.searchsorted(drawn, claims[:, 0], sorter=order)])
    # Earlier feedback was given by choice, and must not pass for a random sample's answers.
    was_chosen = tables.summary.voted_on(drawn) & ~tables.summary.is_sampled[drawn] & is_shuffled
    columns = [
        (reifiers, v.REIFIES, triples),
        (reifiers, v.DRAWN_IN, sample),
        (reifiers.filter(was_chosen), v.JUDGED_BEFORE, sample),
        (reifiers, v.PROBABILITY, doubles(np.maximum(probability.astype(np.float64), 10.0**-DECIMALS))),
        (claimed, v.CLAIMED_BY, tables.terms.texts.take(tables.voters[claims[:, 1]])),
        *([(reifiers, v.POSITION, _integers(range(1, len(drawn) + 1)))] if is_shuffled else []),
    ]
    return Quads.concat(
        [
            Quads.of((sample, *pair, v.FEEDBACK) for pair in about),
            *(Quads.from_columns(*triple, v.FEEDBACK) for triple in columns if len(triple[0])),
        ]
    )


def table_sample(tables: Tables, triples: list[Texts]) -> tuple[Quads, list[str]]:
    """The record of tables' triple terms as a simple random sample, and notes. Its verdicts must come later.

    Those that were drawn before stay in their own sample, so a sheet or a growing table can be loaded again.
    """
    is_member, earlier = population(tables), read_samples(tables).statements
    members, listed = ids_where(is_member), pc.unique(pa.concat_arrays(triples))
    keys = keys_of(tables, members)
    is_listed = flags(pc.is_in(joined("<<( ", tables.triple_texts(members), " )>>"), listed))
    is_free = ~np.isin(members, earlier)
    drawn, notes = members[is_listed & is_free], []
    if outside := len(listed) - int(is_listed.sum()):
        notes.append(f"Triples left out of the sample, as schema, certain or not asserted: {outside:,}")
    if not len(drawn):
        return Quads.of(), notes

    confidence, is_judged = tables.confidence[members], tables.summary.voted_on(members)
    by_chance = is_judged[is_free & ~is_listed].mean() * len(drawn) if (is_free & ~is_listed).any() else 0
    if is_judged[is_free & is_listed].sum() > by_chance + 3 * np.sqrt(by_chance + 0.25):
        confidence = np.full(len(members), 0.5)
        notes.append(
            "The confidences have already learned from feedback on this sample, so it cannot judge their "
            "ranking. It gives the accuracy; for an export at a precision, use `oxibelief sample --restart`"
        )
    frame = frame_of(keys, confidence, np.full(len(members), len(drawn) / is_free.sum()))
    return sample_quads(tables, frame, drawn, is_shuffled=False), notes


def all_frames() -> Quads:
    """Patterns to remove. Without its frame a sample no longer counts in an audit, and still teaches."""
    return Quads.of([(ANY, v.FRAME, ANY, ANY)])


def _quads_with(tables: Tables, predicate: str) -> Ids:
    """Rows of subject and object."""
    quads = tables.quads
    found: Ids = quads.rows[quads.alive & (quads.rows[:, PREDICATE] == tables.terms.named[predicate])]
    return np.unique(found[:, (SUBJECT, OBJECT)], axis=0)


def _integers(numbers: Iterable[int]) -> Texts:
    return as_texts([f'"{number}"^^<{v.XSD}integer>' for number in numbers])


def _integer(tables: Tables, term: int) -> int:
    """Or 0."""
    value = to_term(tables.terms.text(term))
    return (
        int(value.value)
        if isinstance(value, Literal) and value.value.isdecimal() and len(value.value) < 18
        else 0
    )


def _unpacked(tables: Tables, sample: int, literals: Ids) -> Frame:
    try:
        texts = (tables.terms.text(literal).split('"')[1] for literal in literals)
        frame = np.concatenate([np.frombuffer(b64decode(text, validate=True), _PACKED) for text in texts])
    except (IndexError, ValueError):
        frame = np.empty(0, _PACKED)
    numbers = np.concatenate([frame["confidence"], frame["probability"]])
    if not len(frame) or not ((numbers >= 0) & (numbers <= 1)).all():
        raise InputError(
            f"The ob:frame of {tables.terms.text(sample)} is damaged. Draw a new sample with --restart"
        )
    return frame_of(
        frame["key"], frame["confidence"].astype(np.float64).round(DECIMALS), frame["probability"]
    )
