"""What `check` reports: contradictions in the evidence, and statements that look wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, ids_where
from oxibelief.curation.naming import Namer, Statement
from oxibelief.curation.proofs import Proof, ProofSearch, following
from oxibelief.curation.ranking import ranked
from oxibelief.curation.root_causes import CLASH_KINDS, MOST_RELATED, Causes, RootCauses
from oxibelief.curation.standing import leanings
from oxibelief.curation.suspects import find_suspects
from oxibelief.inference.priors import has_exact_prior
from oxibelief.inference.program import Origin
from oxibelief.store.evidence.description import is_among
from oxibelief.store.evidence.reports import KIND, STATEMENT
from oxibelief.store.evidence.values import invalid_values
from oxibelief.store.tables import Tables

MOST_LISTED = 100


@dataclass(frozen=True)
class Finding:
    message: str
    statement: Statement | None = None
    related: tuple[Statement, ...] = ()
    proof: Proof | None = None
    clashes: int = 0  # how many it is the root cause of


@dataclass(frozen=True)
class Section:
    kind: str
    title: str
    advice: str
    count: int
    findings: tuple[Finding, ...]  # the first few


@dataclass(frozen=True)
class Findings:
    sections: tuple[Section, ...]  # only those that found something

    def __len__(self) -> int:
        return sum(section.count for section in self.sections)

    def of_kind(self, kind: str) -> tuple[Finding, ...]:
        return next((section.findings for section in self.sections if section.kind == kind), ())


class _Kind(NamedTuple):
    title: str
    advice: str


_CLASH_ADVICE = "Each starts with its likeliest cause. Vote against what is wrong."
_KINDS = {
    "direct_writes": _Kind("Writes that the confidences do not reflect", "Run `oxibelief refresh`."),
    "not_converged": _Kind(
        "Inference did not converge", "Some confidences may be off. Settle the contradictions, or refresh."
    ),
    "contradiction": _Kind(
        "Verdicts that contradict the rules", "Withdraw a verdict, or vote against the premise that is wrong."
    ),
    "disputed": _Kind("Verdicts that contradict each other", "Withdraw the one that is wrong."),
    "opposed": _Kind("Feedback against a chance of 0 or 1", "Feedback cannot move it; soften the prior."),
    "suspect_axiom": _Kind(
        "Axioms that exceptions point to",
        "If one is wrong, vote against it: that clears the facts it was used on.",
    ),
    "disjoint": _Kind("Members of disjoint classes", _CLASH_ADVICE),
    "functional": _Kind("Functional properties with several values", _CLASH_ADVICE),
    "constraint": _Kind("Other broken constraints", _CLASH_ADVICE),
    "unsatisfiable": _Kind("Classes that can have no members", "One of the axioms listed is wrong."),
    "cycle": _Kind("Cycles in a hierarchy", "Remove the wrong link, or declare the classes equivalent."),
    "ill_typed": _Kind("Ill-typed literals", "Correct the value, its datatype or the range."),
    "tie": _Kind("Tied feedback, which does not count", "Vote again, or date the reports with ob:at."),
    "outside": _Kind(
        "Feedback on triples outside the closure", "It is kept, and counts once the triple appears."
    ),
    "invalid_value": _Kind("Values that are ignored", "Correct or delete them."),
}


def check(tables: Tables, unnoticed: tuple[int, int]) -> Findings:
    """`unnoticed` counts the quads added to and removed from the store behind the plugin's back."""
    checker = Checker(tables, MOST_LISTED)
    sections = [checker.direct_writes(*unnoticed), *checker.of_evidence().sections, checker.invalid_values()]
    return Findings(tuple(section for section in sections if section.count))


class Checker:
    """With `about`, it finds only what these statements are part of, and the clashes that they lead to."""

    def __init__(self, tables: Tables, most: int, about: Flags | None = None) -> None:
        self._about = about
        self._tables, self._most, self._namer = tables, most, Namer(tables)
        self._summary, self._confidence = self._tables.summary, tables.confidence

    def of_evidence(self) -> Findings:
        """All that can be found without reading every quad."""
        summary, causes = self._summary, RootCauses(self._tables, self._namer)
        disputed = summary.is_disputed | (
            np.isinf(summary.belief) & (np.sign(summary.belief) == -summary.verdict)
        )
        opposed = self._opposed()
        below = None if self._about is None else following(self._tables, ids_where(self._about))
        sections = (
            self._convergence(),
            self._contradictions(reported=disputed | opposed),
            self._listing("disputed", disputed, "It is said to be certainly true, and certainly false"),
            self._listing("opposed", opposed, "Its prior is certain, and its feedback says otherwise"),
            self._suspects(),
            *(self._causes(kind, causes.clashes(kind, self._most, below)) for kind in CLASH_KINDS),
            self._causes("unsatisfiable", self._narrowed(causes.unsatisfiable())),
            self._causes("cycle", self._narrowed(causes.cycles())),
            self._causes("ill_typed", self._narrowed(causes.ill_typed())),
            self._listing("tie", summary.has_tie, "Someone's latest reports on it disagree"),
            self._listing("outside", self._outside(), "It is neither asserted nor derived"),
        )
        return Findings(tuple(section for section in sections if section.count))

    def direct_writes(self, added: int, removed: int) -> Section:
        message = f"Another tool added {added:,} and removed {removed:,} quads"
        return self._section("direct_writes", [message] if added or removed else [], Finding)

    def invalid_values(self) -> Section:
        rows = self._tables.quads.rows[self._tables.quads.alive]

        def describe(found: tuple[int, str]) -> Finding:
            subject, predicate, value = (self._namer.term_with_id(term).name for term in rows[found[0], :3])
            return Finding(f"{predicate} must be {found[1]}, but is {value} on {subject}")

        return self._section("invalid_value", invalid_values(rows, self._tables.terms), describe)

    def _convergence(self) -> Section:
        converged, iterations, residual = self._tables.posteriors.convergence
        message = f"After {iterations} iterations, values still moved by {residual:.2g}"
        return self._section(
            "not_converged", [] if converged or self._about is not None else [message], Finding
        )

    def _contradictions(self, reported: Flags) -> Section:
        """The default model takes a denied conclusion for an exception, so those are searched for here."""
        tables, summary, inputs = self._tables, self._summary, self._tables.inputs
        affirmed = (summary.verdict > 0) | (summary.belief == np.inf)
        denied = (summary.verdict < 0) | (summary.belief == -np.inf)
        if not tables.posteriors.options.uses_rules or not (affirmed.any() or denied.any()):
            return self._section("contradiction", [], Finding)
        is_given = (has_exact_prior(inputs.origin) & (inputs.given == 1)) | (
            (inputs.origin == Origin.SCHEMA) & (self._confidence == 1)
        )
        goals = ids_where(denied & ~reported)
        search = ProofSearch(self._tables, self._namer, goals, (affirmed | is_given) & ~denied)
        proved = search.provable(goals)
        unmet = tables.posteriors.contradictions()
        unmet = unmet[~reported[unmet] & ~np.isin(unmet, search.involved(proved))]

        def describe(statement: int) -> Finding:
            if statement not in proved:
                return Finding(
                    "The rules cannot meet its verdict together with the others",
                    self._namer.statement(statement),
                )
            proof = search.proof(search.strongest(statement, 1)[0])
            return Finding(
                "It is said to be false, but follows from what is certain",
                self._namer.statement(statement),
                proof=proof,
            )

        found = proved.tolist()
        if self._about is not None:
            found = [each for each in found if self._concerns(search.involved(np.array([each], np.int32)))]
        return self._section("contradiction", found + list(filter(self._concerns, unmet.tolist())), describe)

    def _opposed(self) -> Flags:
        inputs, leaning = self._tables.inputs, leanings(self._tables)
        opposed = np.zeros(len(leaning), np.bool_)
        ids = ids_where(leaning != 0)
        ids = ids[has_exact_prior(inputs.origin[ids])]
        is_impossible = (inputs.given[ids] == 0) & (self._confidence[ids] == 0)  # it may have a proof as well
        opposed[ids] = np.where(leaning[ids] < 0, inputs.given[ids] == 1, is_impossible)
        return opposed

    def _suspects(self) -> Section:
        suspects = find_suspects(self._tables)

        def describe(place: int) -> Finding:
            axiom, exceptions, confirmed = (int(column[place]) for column in suspects[:3])
            examples = suspects.blame[suspects.blame[:, 0] == axiom, 1]
            return Finding(
                f"Its consequences: {exceptions:,} voted down, {confirmed:,} voted up",
                self._namer.statement(axiom),
                self._namer.statements(ranked(examples, -self._confidence[examples], MOST_RELATED)),
            )

        places = np.arange(len(suspects.axioms))
        if self._about is not None:
            concerned = suspects.blame[self._about[suspects.blame].any(axis=1), 0]
            places = places[np.isin(suspects.axioms, concerned)]
        return self._section("suspect_axiom", places, describe)

    def _concerns(self, statements: Any) -> bool:
        return self._about is None or bool(self._about[statements].any())

    def _narrowed(self, causes: Causes) -> Causes:
        if self._about is None:
            return causes
        found = [each for each in causes.listed if self._concerns([each.statement, *each.related])]
        return Causes(len(found), iter(found))

    def _causes(self, kind: str, causes: Causes) -> Section:
        findings = (
            Finding(
                cause.message,
                None if cause.statement is None else self._namer.statement(cause.statement),
                tuple(map(self._namer.statement, cause.related)),
                clashes=cause.clashes,
            )
            for cause in islice(causes.listed, self._most)
        )
        return Section(kind, *_KINDS[kind], causes.total, tuple(findings))

    def _outside(self) -> Flags:
        reports, holds = self._tables.reports, self._tables.holds
        rows = reports.rows[reports.alive & ~holds[reports.rows[:, STATEMENT]]]
        outside = np.zeros(len(holds), np.bool_)
        outside[rows[is_among(rows[:, KIND], self._tables.terms, v.VOTE, v.BELIEF, v.VERDICT), STATEMENT]] = (
            True
        )
        return outside

    def _listing(self, kind: str, chosen: Flags, message: str) -> Section:
        found = ids_where(chosen if self._about is None else chosen & self._about)
        return self._section(kind, found, lambda each: Finding(message, self._namer.statement(each)))

    def _section(self, kind: str, found: Any, describe: Callable[[Any], Finding]) -> Section:
        return Section(kind, *_KINDS[kind], len(found), tuple(map(describe, found[: self._most])))
