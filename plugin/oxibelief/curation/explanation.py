"""Why a statement has its confidence."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, distinct, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.curation.comments import Comment, comments_on, moment
from oxibelief.curation.conflicts import Conflict, conflicts
from oxibelief.curation.naming import Namer, Statement, Term
from oxibelief.curation.near_matches import near_matches
from oxibelief.curation.proofs import Proof, ProofSearch, following
from oxibelief.curation.ranking import ranked
from oxibelief.inference.program import Origin
from oxibelief.inference.results import Breakdown
from oxibelief.rdf.terms import TripleText
from oxibelief.store.evidence.reports import AUTHOR, KIND
from oxibelief.store.evidence.user_quads import GRAPH, SUBJECT
from oxibelief.store.tables import Tables

_PROOFS = 3
_CONSEQUENCES = 8
_NEAR_MATCHES = 5
_WITH_TERM = ("property", "graph", "score")
_SHOWN_AS = {"compared_cell": "cell", "compared": "level"}
_KINDS = {v.VOTE: "vote", v.BELIEF: "belief", v.VERDICT: "verdict"}


@dataclass(frozen=True)
class Feedback:
    kind: str  # "vote", "belief", "verdict"; for a source, "claim" or "silence"
    by: Term | None  # None for all the silent sources, where they are many
    value: bool | float | None  # None where the author is unsure, or their latest reports disagree
    weight: float | None  # log-odds; None for certainty, and outside the closure
    amount: float = 1.0  # the number of silent sources
    at: str | None = None
    is_unsure: bool = False
    score: float | None = None  # of a claim


@dataclass(frozen=True)
class PriorPart:
    """What was learned from the judged statements that have something in common with this one."""

    kind: str  # what that is: "property", "graph", "score" and so on
    about: Term | None  # the property, class, graph or source; None also for the default graph
    weight: float  # log-odds


@dataclass(frozen=True)
class Account:
    """The log-odds of `with_proofs`, plus `from_feedback` and `from_consequences`, are the confidence's."""

    origin: str  # an `Origin` in lower case, such as "derived", "score", "schema" or "base_rate"
    prior: float  # the chance of holding in its own right
    with_proofs: float  # the chance once its proofs are added
    from_feedback: float  # the sum of the weights
    from_consequences: float  # and from the constraints on it and on them
    exception: float  # the probability that its proofs do not make it hold
    known: bool | None  # a verdict, or a belief of 0 or 1, which overrides the rest
    prior_parts: tuple[PriorPart, ...] = ()  # the weightiest first
    is_pooled: bool = False  # its several scores and claims count as feedback, and not in its prior

    @property
    def unlearned(self) -> float:
        """The prior without its parts."""
        return float(expit(logit(self.prior) - sum(part.weight for part in self.prior_parts)))

    @property
    def with_feedback(self) -> float:
        """The chance before its consequences are heard."""
        if self.known is not None and 0 < self.with_proofs < 1:
            return float(self.known)
        return float(expit(logit(self.with_proofs) + self.from_feedback))


@dataclass(frozen=True)
class Explanation:
    statement: Statement
    account: Account | None = None  # None outside the closure
    graphs: tuple[Term, ...] = ()  # the named graphs that assert it
    feedback: tuple[Feedback, ...] = ()  # the weightiest first
    proofs: tuple[Proof, ...] = ()  # the strongest few
    derivation_count: int = 0
    consequences: tuple[Statement, ...] = ()  # a few that follow in one step, those with feedback first
    consequence_count: int = 0
    near_matches: tuple[Statement, ...] = ()
    method: str | None = None  # that gave the confidence: "exact", "messages", "sampling" or "plain"
    standard_error: float | None = None  # of a sampled confidence
    conflicts: tuple[Conflict, ...] = ()  # a few clashes that it or its consequences take part in
    conflict_count: int = 0
    restates: Statement | None = None  # the equivalent statement whose variable it shares
    strength: float | None = None  # an axiom's ob:strength
    comments: tuple[Comment, ...] = ()

    @property
    def confidence(self) -> float | None:
        return self.statement.confidence


def explain(tables: Tables, triple: TripleText) -> Explanation:
    namer = Namer(tables)
    statement = tables.find(triple)
    if statement is None or not tables.holds[statement]:
        subject, predicate, object_ = map(namer.term, triple)
        return Explanation(
            Statement(subject, predicate, object_, confidence=None, is_asserted=False),
            feedback=() if statement is None else _feedback(tables, namer, statement, None),
            near_matches=namer.statements(near_matches(tables, triple, _NEAR_MATCHES)),
            comments=() if statement is None else comments_on(tables, namer, statement),
        )
    ids, derivations = np.array([statement], np.int32), tables.derivations
    breakdown = tables.posteriors.breakdown(statement)
    feedback = _feedback(tables, namer, statement, breakdown)
    search = ProofSearch(tables, namer, ids, tables.asserted & (tables.inputs.origin != Origin.RESTATED))
    consequences = distinct(derivations.conclusion[derivations.using(ids)])
    below = following(tables, ids)
    clashing, conflict_count = conflicts(tables, namer, statement, below)
    hears_back = conflict_count > 0 or _has_evidence_below(tables, statement, below)
    restated, strength = _restated(tables, statement, below), float(tables.summary.strength[statement])
    return Explanation(
        namer.statement(statement),
        _account(tables, namer, statement, breakdown, feedback, hears_back),
        tuple(map(namer.term_with_id, _asserting_graphs(tables, statement))),
        feedback,
        tuple(map(search.proof, search.strongest(statement, _PROOFS))),
        len(derivations.concluding(ids)),
        namer.statements(_most_telling(tables, consequences)),
        len(consequences),
        method=breakdown.method.value,
        standard_error=breakdown.standard_error,
        conflicts=clashing,
        conflict_count=conflict_count,
        restates=None if restated is None else namer.statement(restated),
        strength=None if np.isnan(strength) else strength,
        comments=comments_on(tables, namer, statement),
    )


def _account(
    tables: Tables,
    namer: Namer,
    statement: int,
    breakdown: Breakdown,
    feedback: tuple[Feedback, ...],
    hears_back: bool,
) -> Account:
    known = breakdown.verdict
    if known is None and np.isinf(breakdown.belief):
        known = breakdown.belief > 0
    # Next to certainty the engine's log-odds are stand-ins for infinity, and their differences mean nothing.
    with_proofs, from_consequences = breakdown.forward, float(np.clip(breakdown.from_consequences, -50, 50))
    if not 0 < with_proofs < 1:
        from_consequences = 0.0
    elif not hears_back:
        # Then the rest is evidence on other conclusions of its premises, which arrives through its proofs.
        with_proofs, from_consequences = float(expit(logit(with_proofs) + from_consequences)), 0.0
    return Account(
        Origin(tables.inputs.origin[statement]).name.lower(),
        breakdown.own,
        with_proofs,
        sum((each.weight or 0.0 for each in feedback), 0.0),
        from_consequences if known is None else 0.0,
        breakdown.exception,
        known,
        _prior_parts(tables, namer, breakdown),
        sum(each.kind == "claim" for each in feedback) > 1,
    )


def _prior_parts(tables: Tables, namer: Namer, breakdown: Breakdown) -> tuple[PriorPart, ...]:
    weights: defaultdict[tuple[str, int], float] = defaultdict(float)
    for kind, number, weight in breakdown.terms:
        weights[_SHOWN_AS.get(kind, kind), number if kind in _WITH_TERM else -1] += weight
    parts = (
        PriorPart(kind, namer.term_with_id(term) if term >= 0 and tables.terms.text(term) else None, weight)
        for (kind, term), weight in weights.items()
    )
    return tuple(sorted(parts, key=lambda part: (-abs(part.weight), part.kind)))


def _has_evidence_below(tables: Tables, statement: int, below: Flags) -> bool:
    ids = ids_where(below)
    ids = ids[ids != statement]
    return bool(_has_feedback(tables, ids).any())


def _restated(tables: Tables, statement: int, below: Flags) -> int | None:
    """The nearest asserted statement that it both follows from and entails, and that has its own variable."""
    derivations, unseen, frontier = tables.derivations, below.copy(), np.array([statement], np.int32)
    while tables.inputs.origin[statement] == Origin.RESTATED and len(frontier):
        unseen[frontier] = False
        frontier = distinct(derivations.premises_of(derivations.concluding(frontier))[1])
        frontier = frontier[unseen[frontier]]
        found = frontier[tables.asserted[frontier] & (tables.inputs.origin[frontier] != Origin.RESTATED)]
        if len(found):
            return int(found[tables.inputs.key_high[found].argmin()])
    return None


def _has_feedback(tables: Tables, ids: Ids) -> Flags:
    summary = tables.summary
    return summary.voted_on(ids) | np.not_equal(summary.belief[ids], 0)


def _feedback(
    tables: Tables, namer: Namer, statement: int, breakdown: Breakdown | None
) -> tuple[Feedback, ...]:
    reports, voters = tables.reports, tables.voters
    shares = breakdown.shares if breakdown else []
    weights = {int(voters[share.voter]): share.weight for share in shares if not share.is_implicit}
    feedback = [
        Feedback(
            "claim" if share.says_true else "silence",
            namer.term_with_id(voters[share.voter]) if share.voter >= 0 else None,
            share.says_true,
            share.weight,
            share.amount,
            score=share.score,
        )
        for share in shares
        if share.is_implicit
    ]
    found = reports.on(np.array([statement], np.int32))
    for predicate, kind in _KINDS.items():
        chosen = found[reports.rows[found, KIND] == tables.terms.named[predicate]]
        chosen = chosen[np.argsort(reports.time[chosen])]
        latest = dict(zip(reports.rows[chosen, AUTHOR].tolist(), reports.time[chosen].tolist(), strict=True))
        for _, author, value, tied in zip(*(each.tolist() for each in reports.opinions(chosen)), strict=True):
            is_unsure = kind != "belief" and value == 0 and not tied
            if kind == "belief":
                weight = float(logit(value)) if breakdown and 0 < value < 1 and not tied else None
            else:
                value, weight = value > 0, weights.get(author) if kind == "vote" else None
            by, said = namer.term_with_id(author), None if tied or is_unsure else value
            feedback.append(Feedback(kind, by, said, weight, at=moment(latest[author]), is_unsure=is_unsure))
    return tuple(sorted(feedback, key=_weightiest_first))


def _weightiest_first(feedback: Feedback) -> tuple[float, str]:
    weight = 0 if feedback.is_unsure else np.inf if feedback.weight is None else abs(feedback.weight)
    return -weight, feedback.by.name if feedback.by else ""


def _asserting_graphs(tables: Tables, statement: int) -> list[int]:
    triple = tables.statements.rows[statement]
    rows = tables.quads.rows[tables.quads.living((SUBJECT,), triple[:1])]
    graphs = rows[(rows[:, :GRAPH] == triple).all(axis=1), GRAPH].tolist()
    return sorted((graph for graph in graphs if tables.terms.text(graph)), key=tables.terms.text)


def _most_telling(tables: Tables, consequences: Ids) -> Ids:
    is_named = tables.terms.kind[tables.statements.rows[consequences, 2]] != Kind.BLANK
    merit = 4 * _has_feedback(tables, consequences) + 2 * is_named - tables.confidence[consequences]
    return ranked(consequences, merit, _CONSEQUENCES)
