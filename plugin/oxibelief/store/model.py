"""The user's quads with everything computed from them, in memory. It is only ever a cache of the store."""

from dataclasses import dataclass

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import Ids, Words, distinct, ids_where
from oxibelief.closure.closure import Closure, ClosureChange, ClosureTooLargeError
from oxibelief.errors import LimitError
from oxibelief.inference.engine import Engine
from oxibelief.inference.problem import Claims, Problem
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import TripleText, short
from oxibelief.rdf.texts import Texts, content_keys, joined
from oxibelief.settings import DERIVATIONS_PER_STATEMENT, Configuration, read_configuration
from oxibelief.store.evidence.annotations import AnnotationCopies
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.reading import Evidence
from oxibelief.store.evidence.user_quads import GRAPH, Edit, UserQuads

# Inference starts afresh, and so equals a rebuild exactly, where that costs about as much as updating.
SMALL_PROBLEM = 2_000
_LARGE_SHARE = 0.1

_HUGE_EDIT = 1_000_000
_TEXT_BATCH = 200_000


class Inputs(Table):
    """What inference is told of each statement. Its rows match those of the statements."""

    key_high = Column(np.uint64)
    key_low = Column(np.uint64)
    origin = Column(np.int8)
    given = Column(np.float64)
    is_declaration = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=0)

    def keys(self, ids: Ids) -> Words:
        """Each statement's 128-bit key, as two big-endian words."""
        return np.column_stack([self.key_high[ids], self.key_low[ids]]).astype(">u8")


@dataclass(frozen=True)
class Reasoned:
    """What an edit has changed, short of confidences."""

    statements: Ids
    closure: ClosureChange
    annotations: Edit


@dataclass(frozen=True)
class Inferred:
    """Whose confidence or reliability may have moved."""

    statements: Ids
    voters: Ids
    afresh: bool


class Model:
    def __init__(self) -> None:
        self.terms = Terms()
        self.quads = UserQuads()
        self.closure = Closure()
        self.evidence = Evidence(self.closure.statements)
        self.annotations = AnnotationCopies()
        self.inputs = Inputs()
        self.configuration = read_configuration([], strict=True)
        self.engine = Engine(self.configuration.settings.model_options)
        self._settings_quads: set[int] = set()
        self._engine_options: object = None  # those of the last full run

    def as_quads(self, ids: Ids) -> Quads:
        return Quads(self.terms.texts, self.quads.rows.take(ids, axis=0))

    def count_data(self, quads: Ids) -> int:
        """How many of these quads are not settings or prefixes."""
        return int(np.count_nonzero(self.quads.rows[:, GRAPH][quads] != self.terms.named[v.SETTINGS]))

    def triple_texts(self, statements: Ids) -> Texts:
        """Each statement as "s p o"."""
        rows, texts = self.closure.statements.rows.take(statements, axis=0), self.terms.texts
        return joined(texts.take(rows[:, 0]), " ", texts.take(rows[:, 1]), " ", texts.take(rows[:, 2]))

    def triple(self, statement: int) -> TripleText:
        subject, predicate, object_ = map(self.terms.text, self.closure.statements.rows[statement])
        return subject, predicate, object_

    def show(self, statement: int) -> str:
        return " ".join(short(text, self.configuration.prefixes) for text in self.triple(statement))

    def find(self, triple: TripleText) -> int | None:
        """The id of a triple that holds, has feedback, or once did."""
        statement = int(self.closure.statements.find(list(map(self.terms.id_of, triple)))[0])
        return statement if statement >= 0 else None

    def configuration_after(self, edit: Edit, *, strict: bool) -> tuple[Configuration, set[int]]:
        def in_settings(ids: Ids) -> set[int]:
            return set(ids[self.quads.rows[:, GRAPH][ids] == self.terms.named[v.SETTINGS]].tolist())

        ids = (self._settings_quads - in_settings(edit.removed)) | in_settings(edit.added)
        if ids == self._settings_quads:
            return self.configuration, ids
        quads = self.as_quads(np.fromiter(ids, np.int32))
        return read_configuration((quad[:3] for quad in quads), strict=strict), ids

    def edit(self, edit: Edit) -> None:
        """Change the quads. Nothing follows from that until `reason` is told of it."""
        self.configuration, self._settings_quads = self.configuration_after(edit, strict=False)
        self.quads.apply(edit)

    def reason(self, edit: Edit, *, limited: bool = True) -> Reasoned:
        """Bring the evidence and the closure up to date. A `LimitError` leaves this model useless."""
        about = self.evidence.describe(np.concatenate(edit), self.quads, self.terms)
        annotations = self.annotations.reread(about, self.quads)
        restated = self.evidence.reread(about, self.quads)
        del about
        closure = self._close(restated, limited)
        changed = distinct(restated, closure.statements)
        self._name_new_statements()
        origins = self.evidence.standing.origins(changed, self.closure.statements.holds[changed])
        self.inputs.origin[changed], self.inputs.given[changed] = origins
        if len(edit.added) > max(_HUGE_EDIT, _LARGE_SHARE * len(self.quads)):
            # Writing is about to need the memory, and building these again costs little beside that.
            for indexed in (self.terms, self.quads, self.closure, self.evidence.reports):
                indexed.forget_indexes()
        return Reasoned(changed, closure, annotations)

    def infer(self, changed: Ids) -> Inferred:
        options, size = self.configuration.settings.model_options, len(self.closure.statements)
        if options == self._engine_options and not len(changed):
            return Inferred(changed, changed, afresh=False)
        is_small = size + len(self.evidence.votes) + self.closure.derivation_count <= SMALL_PROBLEM
        if options != self._engine_options or is_small or len(changed) > _LARGE_SHARE * size:
            self.engine, self._engine_options = Engine(options), options
            self.engine.run(self.problem())
            voters = np.arange(len(self.evidence.voters), dtype=np.int32)
            return Inferred(np.arange(size, dtype=np.int32), voters, afresh=True)
        moved = self.engine.update(self.problem(), changed)
        votes = self.evidence.votes
        voters = votes.rows[votes.match((0,), changed)[1], 1]
        return Inferred(distinct(moved.statements, changed), distinct(moved.voters, voters), afresh=False)

    def problem(self) -> Problem:
        evidence, voters = self.evidence, self.evidence.voters.rows[:, 0]
        return Problem(
            seed=self.inputs.key_high,
            origin=self.inputs.origin,
            given=self.inputs.given,
            is_declaration=self.inputs.is_declaration,
            belief=evidence.standing.belief,
            verdict=evidence.standing.verdict,
            derivations=self.closure.derivations,
            votes=evidence.votes,
            voter_seed=self.terms.rows.view(np.uint64)[voters, 0],
            coverage=evidence.graphs.coverage[evidence.graphs.of(voters)],
            claims=Claims(evidence.claims, self.closure.statements.rows, evidence.standing.trusted),
        )

    def _close(self, restated: Ids, limited: bool) -> ClosureChange:
        standing, settings = self.evidence.standing, self.configuration.settings
        asserted = standing.asserted[restated]
        gained = int(asserted.sum()) - int(self.closure.statements.asserted[restated].sum())
        most = settings.max_derivations + DERIVATIONS_PER_STATEMENT * (self.closure.asserted_count + gained)
        try:
            return self.closure.update(
                restated,
                asserted,
                standing.judged(restated),
                self.terms.lexicon,
                linear=settings.model not in ("D1", "D2"),
                most=most if limited else 2**31 - 1,
            )
        except ClosureTooLargeError as error:
            culprit = short(self.terms.text(error.predicate), self.configuration.prefixes)
            raise LimitError(
                f"The closure would have over {most:,} derivations, and was still growing through {culprit}. "
                "Check the axioms about that property, or raise the setting max_derivations"
            ) from None

    def _name_new_statements(self) -> None:
        inputs, statements = self.inputs, self.closure.statements
        first = inputs.size
        inputs.size = self.evidence.standing.size = len(statements)
        for start in range(first, inputs.size, _TEXT_BATCH):
            ids = np.arange(start, min(start + _TEXT_BATCH, inputs.size), dtype=np.int32)
            inputs.key_high[ids], inputs.key_low[ids] = content_keys(self.triple_texts(ids)).view(">u8").T
        kind, transitive = self.terms.ids(v.TYPE, v.TRANSITIVE_PROPERTY)
        new = statements.rows[first:]
        inputs.is_declaration[first + ids_where((new[:, 1] == kind) & (new[:, 2] == transitive))] = True
