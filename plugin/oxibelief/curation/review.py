"""What to check next: the statements on which one more vote would remove most uncertainty."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import entr, expit, logit

from oxibelief import vocabulary as v
from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.types import Floats, Ids, distinct, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.curation.axioms import Axioms
from oxibelief.curation.blame import Blame
from oxibelief.curation.clashes import open_clashes
from oxibelief.curation.influence import Influence
from oxibelief.curation.naming import Namer, Statement
from oxibelief.curation.proofs import following
from oxibelief.curation.rivalry import Rivalry
from oxibelief.curation.standing import standing
from oxibelief.curation.suspects import EVIDENCE, find_suspects
from oxibelief.errors import InputError
from oxibelief.grounding.culprits import Culprit
from oxibelief.inference.program import Origin
from oxibelief.inference.results import Convergence
from oxibelief.store.evidence.description import is_among
from oxibelief.store.evidence.reports import AUTHOR, KIND, STATEMENT
from oxibelief.store.tables import Tables

# Just enough to rank the axioms that nobody has doubted, after everything that is in doubt.
_SLIGHT_DOUBT = 1e-7


@dataclass(frozen=True)
class ReviewItem:
    statement: Statement
    value: float  # the bits of uncertainty that one more vote is expected to remove, over all statements
    reach: float  # how many statements it is worth, itself included
    true_votes: int
    false_votes: int
    exceptions: int  # for an axiom, how many of its consequences are voted down
    clashes: int = 0  # for an axiom, how many it is the likely root cause of
    rivals: int = 0  # how many statements a constraint sets against it


class _Values(NamedTuple):
    run: Convergence  # the engine makes a new one whenever it works, so its identity dates these
    bits: Floats
    reach: Floats
    taught: Floats  # the share of the bits that is through similar statements
    exceptions: dict[int, int]
    clashes: dict[int, int]
    influence: Influence
    rivalry: Rivalry


_latest: WeakKeyDictionary[Hashable, _Values] = WeakKeyDictionary()


def review(tables: Tables, limit: int, by: str | None, discount: Floats | None = None) -> list[ReviewItem]:
    """`discount` multiplies each statement's value in the ranking."""
    if limit < 1:
        raise InputError(f"The limit must be at least 1, not {limit}")
    namer = Namer(tables)
    values, summary = _values(tables), tables.summary
    is_open = values.bits > 0
    # That something meets a blank class expression is a step in a proof, and no question to put to people.
    is_open &= tables.asserted | (tables.terms.kind != Kind.BLANK)[tables.statements.rows[:, 2]]
    if by is not None:
        is_open[_judged_by(tables, by)] = False
    ids = ids_where(is_open)
    # Equal values are ordered by content, so that the order of loading does not show.
    merit = values.bits[ids] * (1 + 1e-7 * tables.inputs.key_high[ids] / 2.0**64)
    if discount is not None:
        # A second opinion teaches nothing more about similar statements.
        merit *= discount[ids] * (1 - (discount[ids] < 1) * values.taught[ids])
    ids = values.rivalry.one_of_each(ids[np.argsort(-merit)], len(is_open))
    return [
        ReviewItem(
            namer.statement(statement),
            review_value(tables, statement),
            round(float(values.reach[statement]), 2),
            int(summary.true_votes[statement]),
            int(summary.false_votes[statement]),
            values.exceptions.get(statement, 0),
            values.clashes.get(statement, 0),
            int(values.rivalry.rivals[statement]),
        )
        for statement in values.influence.varied(ids, limit).tolist()
    ]


def review_value(tables: Tables, statement: int) -> float:
    return round(float(_values(tables).bits[statement]), 6)


def _values(tables: Tables) -> _Values:
    key = tables.numbering
    if key not in _latest or _latest[key].run is not tables.posteriors.convergence:
        _latest.pop(key, None)
        _latest[key] = _compute(tables)
    return _latest[key]


def _compute(tables: Tables) -> _Values:
    statements, summary = tables.statements, tables.summary
    confidence = np.where(tables.holds, tables.posteriors.confidence, 0.0)
    presumed, is_schema = (
        confidence.copy(),
        np.isin(tables.inputs.origin, (Origin.SCHEMA, Origin.GENERALISATION)),
    )
    presumed[tables.inputs.origin == Origin.GENERALISATION] = 1  # a strength leaves open whether it is right
    trusted = ids_where(is_schema & (presumed > 1 - _SLIGHT_DOUBT) & (summary.verdict == 0))
    presumed[trusted[Axioms(tables).is_axiom(trusted)]] = 1 - _SLIGHT_DOUBT

    # Exceptions leave an axiom's confidence alone, so it is their case against it that counts here. However
    # strong that is, the axiom stays an open question until someone answers it.
    suspects = find_suspects(tables)
    movable = is_schema[suspects.axioms]
    axioms, exceptions = suspects.axioms[movable], suspects.exceptions[movable]
    suspicion = suspects.suspicion[movable]
    backing = np.maximum(summary.true_votes[axioms] - summary.false_votes[axioms], 0)
    doubt = expit(np.minimum(logit(suspicion), 0) - EVIDENCE * backing)
    presumed[axioms] = np.minimum(presumed[axioms], 1 - doubt)

    # Nor do clashes move an axiom's confidence by what their rate says against it.
    clashes, freed = {}, {}
    for culprit, held_down in _culprits(tables):
        for place, axiom in enumerate(each.axiom for each in (culprit, *culprit.others)):
            if axiom is not None and is_schema[axiom]:
                presumed[axiom] = min(presumed[axiom], 1 - 0.5 ** (1 + place))
                freed[axiom] = held_down
        if culprit.axiom is not None:
            clashes[culprit.axiom] = len(culprit.clashes)

    rivalry = Rivalry(tables, confidence)
    derivations = tables.derivations if tables.posteriors.options.uses_rules else Derivations()
    influence = Influence(derivations, tables.asserted, confidence, presumed, rivalry)
    reach = influence.reach.copy()
    reach[axioms] += suspicion * exceptions  # a vote against it also clears the facts behind each one
    reach[list(freed)] += list(freed.values())

    bits, uncertain = np.zeros(len(statements)), ids_where((presumed > 0) & (presumed < 1))
    says_true = tables.posteriors.next_vote(uncertain)
    bits[uncertain] = _information(presumed[uncertain], says_true)
    # A statement that is nearly settled moves others only by a rare surprise, which takes more votes to bear
    # out. Counting those others in full costs 0.01 bits on the hierarchies of `benchmarks.review`.
    entropy = np.maximum(_entropy(presumed), _SLIGHT_DOUBT)
    worth = 1 + (reach - 1) * entropy / np.log(2)
    # What it teaches about others like it counts as so many more statements, each as open as itself.
    teachers, taught = tables.posteriors.prospects(bits * worth, bits / entropy)
    similar = np.zeros(len(reach))
    similar[teachers] = taught / entropy[teachers]
    reach, worth = reach + similar, worth + similar
    bits *= worth
    return _Values(
        tables.posteriors.convergence,
        bits,
        reach,
        similar / worth,
        dict(zip(axioms.tolist(), exceptions.tolist(), strict=True)),
        clashes,
        influence,
        rivalry,
    )


def _culprits(tables: Tables) -> Iterator[tuple[Culprit, int]]:
    """Each with how many statements its clashes hold down."""
    stand = standing(tables)
    for clashes in open_clashes(tables, stand.stands):
        blame = Blame(tables, stand, clashes)
        for culprit in blame.culprits:
            yield culprit, int(following(tables, distinct(blame.root[culprit.clashes])).sum())


def _information(chance: Floats, says_true: Floats) -> Floats:
    """The mutual information of a statement's truth and one vote on it, in bits."""
    if_true, if_false = says_true.T
    overall = chance * if_true + (1 - chance) * if_false
    nats = _entropy(overall) - chance * _entropy(if_true) - (1 - chance) * _entropy(if_false)
    return np.asarray(np.maximum(nats, 0) / np.log(2))


def _entropy(chance: Floats) -> Floats:
    return np.asarray(entr(chance) + entr(1 - chance))


def _judged_by(tables: Tables, user: str) -> Ids:
    reports = tables.reports
    rows: Ids = reports.rows[reports.alive & (reports.rows[:, AUTHOR] == tables.terms.id_of(user))]
    return rows[:, STATEMENT].compress(is_among(rows[:, KIND], tables.terms, v.VOTE, v.BELIEF, v.VERDICT))
