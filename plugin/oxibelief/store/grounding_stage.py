"""The ground program beyond the closure: each atom's key and origin, and all that is hidden."""

from functools import partial
from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.closure.closure import Closure, ClosureChange
from oxibelief.closure.facts import Lexicon
from oxibelief.grounding.axiom_forms import AxiomForms
from oxibelief.grounding.axioms import Given
from oxibelief.grounding.cases import Feedback, own_rule_keys
from oxibelief.grounding.generalisations import applying
from oxibelief.grounding.grounder import Grounder
from oxibelief.grounding.hidden import mixed
from oxibelief.grounding.open_clashes import Matches
from oxibelief.inference.priors import has_exact_prior
from oxibelief.inference.program import Hidden, Origin
from oxibelief.rdf.texts import content_keys
from oxibelief.settings import Settings
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.reading import Evidence
from oxibelief.store.evidence.summary import EvidenceSummary
from oxibelief.store.evidence.user_quads import GRAPH, SUBJECT, UserQuads
from oxibelief.store.strength_stage import LearnedStrengths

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


class Stages(NamedTuple):
    """The results of those before this one."""

    terms: Terms
    quads: UserQuads
    evidence: Evidence
    closure: Closure
    settings: Settings

    @property
    def summary(self) -> EvidenceSummary:
        return self.evidence.summary


class GroundingStage:
    def __init__(self, statements: Table, terms: Terms) -> None:
        self._statements, self._placeholder = statements, terms.named[v.HIDDEN]
        self.inputs = Inputs()
        self.grounder = Grounder(statements, self._placeholder)
        self.strengths = LearnedStrengths()
        self._is_calibrated = True

    @property
    def parts(self) -> tuple[object, ...]:
        """All that a savepoint must cover."""
        strengths = self.strengths
        return self, self.grounder, self.grounder.hidden, strengths, strengths.cases, strengths.clashes

    @property
    def hidden(self) -> Hidden:
        hidden = self.grounder.hidden
        return Hidden(hidden.clauses, self.grounder.firings.variable, hidden.values.potential)

    def matches(self, closure: Closure) -> Matches:
        clashes = self.grounder.clashes
        return Matches(
            closure.rules, closure.matches, clashes.atom, clashes.allowed, clashes.value, clashes.strength
        )

    def update(
        self, stages: Stages, change: ClosureChange, changed: Ids, edited: Ids, lexicon: Lexicon
    ) -> Ids:
        """Follow the `edited` quads and the `changed` statements. Returns all the atoms that changed."""
        inputs, restatements = self.inputs, self.grounder.restatements
        self._name_new_atoms(stages)
        restatements.size = inputs.size
        if self._is_calibrated != (stages.settings.model == "calibrated"):  # which trusts schema
            self._is_calibrated = not self._is_calibrated
            changed = distinct(
                changed,
                ids_where(
                    np.isin(inputs.origin, (Origin.SCHEMA, Origin.GENERALISATION))
                    | restatements.has_equivalent
                ),
            )
        origin, number = inputs.origin[changed], inputs.given[changed]
        self._set_origins(stages, changed)
        reasserted = changed[(origin != inputs.origin[changed]) | (number != inputs.given[changed])]
        if len(change.added) < len(stages.closure.derivations):
            moved = self._statements.find(stages.quads.rows.take(edited, axis=0)[:, :GRAPH])
            moved = np.concatenate([changed, moved[moved >= 0]])
            reasserted = distinct(reasserted, moved[restatements.has_equivalent[moved]])

        changed = distinct(changed, self._ground(stages, change, changed, reasserted, lexicon))

        # Strengths are learned from the clashes too, so what they alter is grounded in a second pass.
        self._count_cases(stages, change, changed, reasserted)
        revised = self.strengths.learn(stages.closure, stages.evidence, learns=self._is_calibrated)
        if len(revised):
            axioms, refired = revised[revised >= 0], applying(stages.closure, revised[revised < 0])
            self._set_origins(stages, axioms)
            reached = distinct(axioms, stages.closure.derivations.conclusion[refired])
            again = ClosureChange(reached, refired, refired, NO_IDS, NO_IDS)
            changed = distinct(changed, reached, self._ground(stages, again, axioms, axioms, lexicon))
            self._set_origins(stages, axioms)
        return changed

    def _ground(
        self, stages: Stages, change: ClosureChange, changed: Ids, reasserted: Ids, lexicon: Lexicon
    ) -> Ids:
        term_key, rates, strength = (
            stages.terms.rows.view(np.uint64)[:, 0],
            self.strengths.rates,
            stages.summary.strength,
        )
        if len(axioms := rates.general[rates.general >= 0]):
            strength = strength.copy()
            strength[axioms] = np.where(np.isnan(strength[axioms]), rates.of(axioms), strength[axioms])
        given = Given(
            self.inputs.key_high,
            strength,
            partial(self._rule_strengths, stages.closure),
            partial(self._is_certain, stages),
            term_key,
            stages.terms.text,
        )
        joins, reports = partial(self._joins, stages), partial(self._reports, stages, term_key)
        grounded = self.grounder.update(
            stages.closure, change, changed, reasserted, given, lexicon, joins, reports
        )
        self._name_new_atoms(stages)
        self._set_origins(stages, grounded)
        return grounded

    def _rule_strengths(self, closure: Closure) -> Floats:
        found = np.array([np.nan if rule.strength is None else rule.strength for rule in closure.rules])
        if (self.strengths.rates.general < 0).any():
            keys = own_rule_keys(closure)
            found = np.where(np.isnan(found) & (keys < 0), self.strengths.rates.of(keys), found)
        return np.where(np.isnan(found), 1, found)

    def _count_cases(self, stages: Stages, change: ClosureChange, changed: Ids, reasserted: Ids) -> None:
        inputs, evidence, summary, closure = self.inputs, stages.evidence, stages.summary, stages.closure
        feedback = Feedback(
            inputs.origin,
            inputs.given,
            summary.verdict,
            summary.true_votes,
            summary.false_votes,
            summary.is_sampled,
            (evidence.votes, evidence.verdicts),
            len(evidence.voters),
        )
        forms = partial(
            AxiomForms, self._statements.rows, closure.facts.asserted, stages.terms.kind, stages.terms.id_of
        )
        self.strengths.count(
            closure,
            change,
            self.matches(closure),
            feedback,
            inputs.key_high,
            evidence.claims[:, 0],
            forms,
            changed,
            reasserted,
        )

    def _set_origins(self, stages: Stages, ids: Ids) -> None:
        if not len(ids):
            return
        inputs, grounder = self.inputs, self.grounder
        origin, given = stages.summary.origins(ids, stages.closure.facts.holds[ids])
        origin[grounder.restatements.is_restated[ids] & (origin > Origin.DERIVED) & self._is_calibrated] = (
            Origin.RESTATED
        )
        hidden = ids_where(self._statements.rows[:, 0][ids] == self._placeholder)
        hidden = hidden[inputs.key_low[ids[hidden]] == 0]  # a user's triple could have the same term
        origin[hidden], given[hidden] = Origin.HIDDEN, grounder.hidden.values.own[ids[hidden]]
        if len(self.strengths.rates.general):
            strength = self.strengths.rates.of(ids)
            general = ids_where(~np.isnan(strength) & (origin == Origin.SCHEMA))
            origin[general], given[general] = Origin.GENERALISATION, strength[general]
            reworded = ids_where(np.isin(ids, self.strengths.wordings) & (origin == Origin.DERIVED))
            given[reworded] = np.nan_to_num(grounder.axioms.strength[ids[reworded]])
        inputs.remember(ids)
        inputs.origin[ids], inputs.given[ids] = origin, given

    def _is_certain(self, stages: Stages, ids: Ids) -> Flags:
        origin, summary = self.inputs.origin[ids], stages.summary
        is_trusted = (origin == Origin.SCHEMA) & (summary.false_votes[ids] == 0) & (summary.verdict[ids] >= 0)
        is_trusted |= origin == Origin.GENERALISATION
        return np.asarray(
            has_exact_prior(origin) & (self.inputs.given[ids] == 1) | is_trusted & self._is_calibrated
        )

    def _joins(self, stages: Stages, same_as: Ids) -> Flags:
        """With equality, each name has the other's statements, so they are never rivals. Without it, a link
        that is more likely wrong than right joins nothing."""
        summary, holds = stages.summary, stages.closure.facts.holds[same_as]
        if stages.settings.rules == "owl-sameas":
            return holds
        is_weak = np.isin(self.inputs.origin[same_as], (Origin.PRIOR, Origin.SCORE, Origin.GRAPH_PRIOR)) & (
            self.inputs.given[same_as] < 0.5
        )
        leaning = np.where(
            summary.verdict[same_as],
            summary.verdict[same_as],
            summary.true_votes[same_as] - summary.false_votes[same_as],
        )
        return np.asarray(holds & (np.where(leaning, leaning, 1 - 2 * is_weak) > 0))

    def _reports(self, stages: Stages, term_key: Words, ids: Ids) -> tuple[Ids, Words]:
        """Each graph that asserts one of these statements, with its score or the graph's prior."""
        origin, given = stages.summary.origins(ids, stages.closure.facts.holds[ids])
        at = ids_where(np.isin(origin, (Origin.SCORE, Origin.GRAPH_PRIOR, Origin.BASE_RATE)))
        triples, quads = Table(width=3), stages.quads
        triples.append(self._statements.rows[ids[at]])
        rows = (
            quads.rows[quads.living((SUBJECT,), distinct(triples.rows[:, 0]))]
            if len(at)
            else quads.rows[NO_IDS]
        )
        found = triples.find(rows[:, :GRAPH])
        owners = at[found[found >= 0]]
        return owners, mixed(
            term_key[rows[found >= 0, GRAPH]], origin[owners].astype(np.uint64), given[owners].view(np.uint64)
        )

    def _name_new_atoms(self, stages: Stages) -> None:
        inputs, statements, first, grounder = self.inputs, self._statements, self.inputs.size, self.grounder
        if first == len(statements):
            return
        for table in (
            inputs,
            stages.summary,
            stages.closure.facts,
            grounder.restatements,
            grounder.hidden.values,
        ):
            table.size = len(statements)
        hidden, keys = grounder.hidden.atoms.since(first)
        inputs.key_high[hidden] = keys
        named = np.delete(np.arange(first, inputs.size, dtype=np.int32), hidden - first)
        for ids in np.split(named, range(_TEXT_BATCH, len(named), _TEXT_BATCH)) if len(named) else ():
            texts = stages.terms.triple_texts(statements.rows.take(ids, axis=0))
            inputs.key_high[ids], inputs.key_low[ids] = content_keys(texts).view(">u8").T
        kind, transitive = stages.terms.ids(v.TYPE, v.TRANSITIVE_PROPERTY)
        new = statements.rows[first:]
        inputs.is_declaration[first + ids_where((new[:, 1] == kind) & (new[:, 2] == transitive))] = True
