"""Runs the stages, from the user's quads to their posteriors. It is only ever a cache of the store.

Terms, quads and statements have ids that all stages share. Every other table belongs to the stage that
writes it, and this module hands each stage what it needs of the earlier ones.
"""

from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table, savepoint
from oxibelief.arrays.types import NO_IDS, Ids, distinct
from oxibelief.closure.closure import Closure, ClosureChange, ClosureTooLargeError
from oxibelief.errors import LimitError
from oxibelief.grounding.identity import identities
from oxibelief.inference.engine import Engine
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.program import Claims, GroundProgram
from oxibelief.progress import Progress
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import TripleText, short
from oxibelief.rdf.texts import Texts, release_memory
from oxibelief.settings import DERIVATIONS_PER_STATEMENT, Configuration, read_configuration
from oxibelief.store.evidence.annotations import AnnotationCopies
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.features import features
from oxibelief.store.evidence.reading import Evidence
from oxibelief.store.evidence.user_quads import GRAPH, Edit, UserQuads
from oxibelief.store.grounding_stage import GroundingStage, Inputs, Stages
from oxibelief.store.limits import closure_limit
from oxibelief.store.rulebook import Rulebook

# Inference starts afresh, and so equals a rebuild exactly, where that costs about as much as updating.
SMALL_STORE = 2_000
_LARGE_SHARE = 0.1

Sizes: TypeAlias = tuple[int, ...]  # of the tables in `Model.numbered`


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
        # Every triple that holds, has feedback, or once did; and hidden atoms.
        self.statements = Table(width=3)
        self.evidence = Evidence(self.statements)
        self.annotations = AnnotationCopies()
        self.closure = Closure(statements=self.statements)
        self.rulebook = Rulebook()
        self.grounding = GroundingStage(self.statements, self.terms)
        self.configuration = read_configuration([], strict=True)
        self.engine = Engine(self.configuration.settings.model_options)
        self._settings_quads: set[int] = set()
        self._engine_options: ModelOptions | None = None  # those of the last full run

    @property
    def numbered(self) -> tuple[Terms, Table, Table, Table, Table]:
        """The tables whose ids are known outside the model."""
        return (
            self.terms,
            self.quads,
            self.statements,
            self.evidence.voters,
            self.grounding.grounder.hidden.atoms,
        )

    @property
    def inputs(self) -> Inputs:
        return self.grounding.inputs

    @property
    def sizes(self) -> Sizes:
        return tuple(map(len, self.numbered))

    def as_quads(self, ids: Ids) -> Quads:
        return Quads(self.terms.texts, self.quads.rows.take(ids, axis=0))

    def count_data(self, quads: Ids) -> int:
        """How many of these quads are not settings or prefixes."""
        return int(np.count_nonzero(self.quads.rows[:, GRAPH][quads] != self.terms.named[v.SETTINGS]))

    def triple_texts(self, statements: Ids) -> Texts:
        """Each statement as "s p o"."""
        return self.terms.triple_texts(self.statements.rows.take(statements, axis=0))

    def triple(self, statement: int) -> TripleText:
        subject, predicate, object_ = map(self.terms.text, self.statements.rows[statement])
        return subject, predicate, object_

    def show(self, statement: int) -> str:
        return " ".join(short(text, self.configuration.prefixes) for text in self.triple(statement))

    def find(self, triple: TripleText) -> int | None:
        """The id of a triple that holds, has feedback, or once did."""
        statement = int(self.statements.find(list(map(self.terms.id_of, triple)))[0])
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

    def forget_unused(self, sizes: Sizes) -> None:
        """Drop the terms and quads that were numbered, since it had these sizes, for changes never made."""
        self.quads.truncate(sizes[1])
        self.terms.truncate(sizes[0])

    def follow(self, edit: Edit, progress: Progress) -> tuple[Reasoned, Inferred]:
        """Reason and infer. After a `LimitError` all is as it was before."""
        reasoned, options = None, self._engine_options
        try:
            owners = self.evidence, self.rulebook, self.closure, *self.grounding.parts
            with savepoint(LimitError, *owners), self.annotations.savepoint(LimitError):
                progress.stage("Applying the rules")
                reasoned = self.reason(edit)
                progress.stage("Weighing the evidence")
                return reasoned, self.infer(reasoned.statements)
        except LimitError:
            if reasoned and options:  # the engine has no savepoint
                self._infer_afresh(options)
            raise

    def reason(self, edit: Edit, *, limited: bool = True, also: Ids = NO_IDS) -> Reasoned:
        """Bring the evidence and the closure up to date. The statements in `also` count as changed."""
        edited = np.concatenate(edit)
        about = self.evidence.describe(edited, self.quads, self.terms)
        annotations = self.annotations.reread(about, self.quads)
        restated = self.evidence.reread(about, self.quads, limited=limited)
        del about
        closure = self._close(edited, restated, limited)
        stages = Stages(self.terms, self.quads, self.evidence, self.closure, self.configuration.settings)
        changed = distinct(restated, closure.statements, also)
        return Reasoned(
            self.grounding.update(stages, closure, changed, edited, self.rulebook.lexicon(self.terms)),
            closure,
            annotations,
        )

    def infer(self, changed: Ids) -> Inferred:
        options, size = self.configuration.settings.model_options, len(self.statements)
        if options == self._engine_options and not len(changed):
            return Inferred(changed, changed, afresh=False)
        is_small = size + len(self.evidence.votes) + self.closure.derivation_count <= SMALL_STORE
        if options != self._engine_options or is_small or len(changed) > _LARGE_SHARE * size:
            self._infer_afresh(options)
            voters = np.arange(len(self.evidence.voters), dtype=np.int32)
            return Inferred(np.arange(size, dtype=np.int32), voters, afresh=True)
        moved = self.engine.update(self.program(), changed)
        votes = self.evidence.votes
        voters = votes.rows[votes.match((0,), changed)[1], 1]
        return Inferred(distinct(moved.statements, changed), distinct(moved.voters, voters), afresh=False)

    def program(self) -> GroundProgram:
        evidence, summary, voters = self.evidence, self.evidence.summary, self.evidence.voters.rows[:, 0]
        marks = evidence.graphs.of(voters)
        return GroundProgram(
            seed=self.inputs.key_high,
            origin=self.inputs.origin,
            given=self.inputs.given,
            is_declaration=self.inputs.is_declaration,
            belief=summary.belief,
            verdict=summary.verdict,
            is_sampled=summary.is_sampled,
            derivations=self.closure.derivations,
            votes=evidence.votes,
            verdicts=evidence.verdicts,
            voter_seed=self.terms.rows.view(np.uint64)[voters, 0],
            coverage=evidence.graphs.coverage[marks],
            claims=Claims(
                table=evidence.said,
                has_sources=len(evidence.claims) > 0,
                triples=self.statements.rows,
                is_plain=summary.is_plain,
                graph_prior=summary.graph_prior,
                voter_terms=voters,
                voter_prior=evidence.graphs.prior[marks],
                identify=self._identify,
                links=self.grounding.grounder.links,
            ),
            features=partial(features, self.terms, self.statements, summary),
            hidden=self.grounding.hidden,
        )

    def _identify(self, values: Ids) -> Ids:
        links = self.statements.rows[self.grounding.grounder.links][:, ::2]
        return identities(values, links, self.terms.kind, self.terms.text)

    def _infer_afresh(self, options: ModelOptions) -> None:
        self.engine, self._engine_options = Engine(options), options
        # Each of the closure, inference and publishing makes arrays too large for what the last has freed.
        release = release_memory if len(self.statements) > SMALL_STORE else lambda: None
        release()
        self.engine.run(self.program())
        release()

    def _close(self, edited: Ids, restated: Ids, limited: bool) -> ClosureChange:
        summary, settings = self.evidence.summary, self.configuration.settings
        asserted = summary.asserted[restated]
        facts = self.closure.facts
        gained = int(asserted.sum()) - int(facts.asserted[restated[restated < len(facts)]].sum())
        most = settings.max_derivations + DERIVATIONS_PER_STATEMENT * (self.closure.asserted_count + gained)
        rules, items = self.rulebook.reread(
            edited, self.quads, self.terms, self.configuration, self.evidence.list_cells
        )
        try:
            return self.closure.update(
                restated,
                asserted,
                summary.voted_on(restated),
                self.rulebook.lexicon(self.terms),
                linear=settings.model not in ("D1", "D2"),
                most=most if limited else 2**31 - 1,
                rules=rules,
                items=items,
            )
        except ClosureTooLargeError as error:
            raise closure_limit(error, most, self.statements, self.terms, self.configuration) from None
