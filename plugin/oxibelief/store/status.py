"""A summary of a knowledge base."""

from dataclasses import dataclass

import numpy as np

from oxibelief.store.model import Model


@dataclass(frozen=True)
class Status:
    statements: int
    asserted: int
    inferred: int
    derivations: int
    votes: int
    verdicts: int  # statements that have one
    users: int  # with at least one vote
    sources: int
    votes_outside_closure: int
    model: str
    base_rate: float
    converged: bool
    iterations: int
    residual: float


def status_of(model: Model) -> Status:
    closure, evidence, engine = model.closure, model.evidence, model.engine
    cast = evidence.votes.rows[evidence.votes.value != 0]
    sources = np.unique(evidence.claims[:, 1])
    return Status(
        statements=closure.statement_count,
        asserted=closure.asserted_count,
        inferred=closure.statement_count - closure.asserted_count,
        derivations=closure.derivation_count,
        votes=len(cast),
        verdicts=int(np.count_nonzero(evidence.standing.verdict)),
        users=len(np.setdiff1d(cast[:, 1], sources)),
        sources=len(sources),
        votes_outside_closure=int(np.count_nonzero(~closure.statements.holds[cast[:, 0]])),
        model=model.configuration.settings.model,
        base_rate=float(engine.base_rate),
        converged=bool(engine.convergence.converged),
        iterations=int(engine.convergence.iterations),
        residual=float(engine.convergence.residual),
    )
