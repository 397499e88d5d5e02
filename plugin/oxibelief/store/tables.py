"""What readers see of the model: each stage's results, which they cannot write to."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Table, read_only
from oxibelief.arrays.types import Flags, Floats, Ids
from oxibelief.closure.rules import Rule
from oxibelief.grounding.generalisations import Rates, applying
from oxibelief.grounding.open_clashes import Matches
from oxibelief.inference.engine import Engine
from oxibelief.inference.program import GroundProgram, Said
from oxibelief.inference.results import Breakdown
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.graph_marks import GraphMarks
from oxibelief.store.evidence.reports import Reports
from oxibelief.store.evidence.summary import EvidenceSummary
from oxibelief.store.evidence.user_quads import UserQuads
from oxibelief.store.grounding_stage import Inputs
from oxibelief.store.model import Model


class InferenceResults:
    """What inference has found, and the questions that it answers."""

    def __init__(self, engine: Engine, program: GroundProgram) -> None:
        self._engine, self.program = engine, program
        self.options, self.convergence, self.base_rate = engine.options, engine.convergence, engine.base_rate
        self.confidence = read_only(engine.confidence[: len(program.origin)])  # before it is rounded
        self.reliabilities, self.vote_totals = engine.reliabilities, engine.vote_totals
        self.one_sided = engine.one_sided

    def all_hold(self, statements: Ids) -> float:
        return self._engine.all_hold(self.program, statements)

    def any_holds(self, statements: Ids) -> float:
        return self._engine.any_holds(self.program, statements)

    def breakdown(self, statement: int) -> Breakdown:
        return self._engine.breakdown(self.program, statement)

    def contradictions(self) -> Ids:
        return self._engine.contradictions(self.program)

    def prospects(self, worth: Floats, rate: Floats) -> tuple[Ids, Floats]:
        return self._engine.prospects(self.program, worth, rate)

    def teaching(self, statements: Ids) -> Floats:
        return self._engine.teaching(self.program, statements)

    def next_vote(self, statements: Ids) -> Floats:
        return self._engine.next_vote(self.program, statements)


class Tables:
    """Good until the next change."""

    def __init__(self, model: Model, published: Floats) -> None:
        self._model = model
        self.numbering: Hashable = model  # the same for all tables whose ids mean the same
        self.configuration = model.configuration
        self.confidence = read_only(published)  # NaN for a statement that does not hold
        self.find, self.triple, self.show = model.find, model.triple, model.show
        self.triple_texts, self.as_quads = model.triple_texts, model.as_quads

    # What has an id

    @cached_property
    def terms(self) -> Terms:
        return self._model.terms.read_only()

    @cached_property
    def quads(self) -> UserQuads:
        return self._model.quads.read_only()

    @cached_property
    def statements(self) -> Table:
        return self._model.statements.read_only()

    @cached_property
    def voters(self) -> Ids:
        """Their terms."""
        return read_only(self._model.evidence.voters.rows[:, 0])

    # Evidence

    @cached_property
    def summary(self) -> EvidenceSummary:
        return self._model.evidence.summary.read_only()

    @cached_property
    def reports(self) -> Reports:
        return self._model.evidence.reports.read_only()

    @cached_property
    def graphs(self) -> GraphMarks:
        return self._model.evidence.graphs.read_only()

    @property
    def votes(self) -> Ids:
        """Rows of a statement and a voter whose vote on it counts."""
        votes = self._model.evidence.votes
        return votes.rows.compress(votes.value != 0, axis=0)

    @cached_property
    def claims(self) -> Ids:
        """Rows of a statement and a source that asserts it."""
        return read_only(self._model.evidence.claims)

    @cached_property
    def said(self) -> Said:
        return self._model.evidence.said.read_only()

    @cached_property
    def is_annotation(self) -> Flags:
        """Which quads ob:annotations has a copy of."""
        return read_only(self._model.annotations.copied)

    # The ground program

    @cached_property
    def holds(self) -> Flags:
        return read_only(self._model.closure.facts.holds)

    @cached_property
    def asserted(self) -> Flags:
        return read_only(self._model.closure.facts.asserted)

    @cached_property
    def derivations(self) -> Derivations:
        return self._model.closure.derivations.read_only()

    @property
    def rules(self) -> Sequence[Rule]:
        return self._model.closure.rules

    @property
    def firing(self) -> Floats:
        """Each derivation's probability of firing once its premises hold."""
        variable = self._model.grounding.grounder.firings.variable
        return np.where(variable > 0, self._model.inputs.given[variable], 1.0)

    @cached_property
    def matches(self) -> Derivations:
        """Of the constraints."""
        return self._model.closure.matches.read_only()

    @cached_property
    def clashes(self) -> Matches:
        """The same, each with the clash that it is in."""
        _, _, clash, allowed, value, strength = self._model.grounding.matches(self._model.closure)
        return Matches(
            self.rules,
            self.matches,
            read_only(clash),
            read_only(allowed),
            read_only(value),
            read_only(strength),
        )

    @cached_property
    def inputs(self) -> Inputs:
        return self._model.inputs.read_only()

    @property
    def rates(self) -> Rates:
        """Of the axioms and rules that have been tested."""
        return self._model.grounding.strengths.rates

    @cached_property
    def generalised(self) -> Ids:
        """The derivations whose strength is learned."""
        return applying(self._model.closure, self.rates.general)

    # Inference

    @cached_property
    def posteriors(self) -> InferenceResults:
        return InferenceResults(self._model.engine, self._model.program())
