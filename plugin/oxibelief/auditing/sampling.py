"""Draw statements to check."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, ids_where
from oxibelief.auditing import design
from oxibelief.auditing.study import Study
from oxibelief.auditing.survey import Survey
from oxibelief.curation.naming import Namer
from oxibelief.curation.sheet import sheet_bytes
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.change import Change
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import TripleText, read_source, read_term
from oxibelief.settings import parse_threshold
from oxibelief.store.evidence.user_quads import GRAPH, PREDICATE
from oxibelief.store.samples import Frame, all_frames, frame_of, sample_quads
from oxibelief.store.tables import Tables

MOST_DRAWN = 100_000

_EXAMPLES = 5


@dataclass(frozen=True)
class Drawn:
    """A statement to check. It comes without its confidence, which would sway the judge."""

    subject: str  # N-Triples
    predicate: str
    object: str
    name: str  # with prefixes
    in_words: str

    @property
    def triple(self) -> TripleText:
        return self.subject, self.predicate, self.object


@dataclass(frozen=True)
class Sample:
    statements: tuple[Drawn, ...]  # shuffled; check them in this order
    notes: tuple[str, ...]

    def sheet(self, by: str | None = None) -> bytes:
        """A CSV table to fill in and load."""
        header = "subject", "predicate", "object", "user", "verdict", "statement"
        return sheet_bytes([header, *((*each.triple, by, None, each.in_words) for each in self.statements)])


class Scope(NamedTuple):
    """The part of the graph to draw from. None is no restriction."""

    source: Any = None
    property: Any = None
    min_confidence: float | None = None


def draw_sample(
    tables: Tables, size: int, seed: int | None, scope: Scope, *, restart: bool
) -> tuple[Sample, Change]:
    """The sample, and the change that records it."""
    if not isinstance(size, int | np.integer) or size < 1:
        raise InputError(f"The size of a sample must be a whole number from 1, and {size!r} is not")
    if size > MOST_DRAWN:
        raise LimitError(f"A sample can have at most {MOST_DRAWN:,} statements")
    if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
        raise InputError(f"The seed must be a whole number from 0, and {seed!r} is not")
    study = Study(tables, restart=restart)
    # A later draw with the same seed must not repeat the first one's random numbers.
    rng = np.random.default_rng(None if seed is None else [seed, len(study.recorded.draws)])
    frame, rows = draw_rows(study.survey, _within(study, scope), size, rng)
    drawn = study.statement[rows]
    is_open = tables.summary.verdict[drawn] == 0

    notes = [f"Drew {len(drawn):,} of {len(frame):,} statements"]
    if len(drawn) < size:
        notes[0] += ", which is all that were left to check"
    if not is_open.all():
        notes.append(
            f"Drawn statements that have a verdict already, and are not listed: {(~is_open).sum():,}"
        )
    if earlier := len(study.open_statements):
        notes.append(
            f"Statements of earlier draws with no verdict yet: {earlier:,}. --pending lists them too"
        )
    record = sample_quads(tables, frame, drawn, is_shuffled=True)
    change = Change(add=record, remove=all_frames() if restart else Quads.of())
    return Sample(_named(tables, drawn[is_open]), tuple(notes)), change


def draw_rows(survey: Survey, within: Flags, size: int, rng: np.random.Generator) -> tuple[Frame, Ids]:
    """The frame of a new draw, and the rows that it takes."""
    # What had a verdict before any draw could take it is known, and needs no estimate.
    rows = ids_where(within & survey.is_present & (survey.is_framed | (survey.verdict == 0)))
    is_free = ~survey.is_drawn[rows]
    if not is_free.any():
        raise InputError("Nothing is left to draw: each of these statements is drawn or judged already")
    confidence = survey.confidence[rows]
    probability = design.probabilities(confidence, survey.planned[rows], is_free, size)
    drawn = rows[design.draw(probability * is_free, rng)]
    return frame_of(survey.key[rows], confidence, probability), drawn


def pending_sample(tables: Tables) -> Sample:
    statements = Study(tables).open_statements
    return Sample(_named(tables, statements), (f"Drawn statements with no verdict yet: {len(statements):,}",))


def _within(study: Study, scope: Scope) -> Flags:
    """Which rows of the survey."""
    tables, survey = study.tables, study.survey
    chosen = study.population.copy()
    if not chosen.any():
        raise InputError("There is nothing to draw from: no asserted statement but schema and priors of 1")
    if scope.source is not None:
        quads = tables.quads.rows[tables.quads.alive]
        quads = quads[quads[:, GRAPH] != tables.terms.named[v.DEFAULT_GRAPH]]
        statements = tables.statements.find(quads[:, :GRAPH])
        is_member = np.append(chosen, False)[statements]
        graph = _part(tables, "source or graph", scope.source, read_source, quads[is_member, GRAPH])
        chosen &= np.isin(np.arange(len(chosen)), statements[quads[:, GRAPH] == graph])
    if scope.property is not None:
        properties = tables.statements.rows[:, PREDICATE]
        given = v.TYPE if scope.property == "a" else scope.property
        chosen &= properties == _part(tables, "property", given, read_term, properties[chosen])
    within: Flags = survey.is_present & chosen[study.statement]
    if scope.min_confidence is not None:
        within &= survey.confidence >= parse_threshold(scope.min_confidence)
        if not within.any():
            raise InputError(
                f"There is no statement with a confidence of {scope.min_confidence} or more to draw"
            )
    return within


def _part(tables: Tables, kind: str, given: Any, read: Callable[..., str], terms: Ids) -> int:
    """The one of these terms that is meant, by its IRI or in the words that an audit shows for it."""
    terms, counts = np.unique(terms, return_counts=True)
    with suppress(InputError):
        if (term := tables.terms.id_of(read(str(given), tables.configuration.prefixes))) in terms:
            return term
    namer, largest = Namer(tables), terms[np.argsort(-counts, kind="stable")].tolist()
    meant = [term for term in largest if namer.term_with_id(term).in_words == str(given).strip()]
    if len(meant) == 1:
        return int(meant[0])
    names = ", ".join(namer.term_with_id(term).name for term in (meant or largest)[:_EXAMPLES])
    if meant:
        raise InputError(f"More than one {kind} is called {given}; choose one, such as {names}")
    others = f". These have the most: {names}" if names else ""
    raise InputError(f"No {kind} {given} has statements to draw{others}")


def _named(tables: Tables, statements: Ids) -> tuple[Drawn, ...]:
    return tuple(
        Drawn(*each.triple, str(each), each.in_words) for each in Namer(tables).statements(statements)
    )
