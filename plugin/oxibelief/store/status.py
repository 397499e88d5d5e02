"""A summary of a knowledge base."""

from dataclasses import dataclass

import numpy as np

from oxibelief.store.tables import Tables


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


def status_of(tables: Tables) -> Status:
    cast, sources, posteriors = tables.votes, np.unique(tables.claims[:, 1]), tables.posteriors
    statements, asserted = int(np.count_nonzero(tables.holds)), int(np.count_nonzero(tables.asserted))
    return Status(
        statements=statements,
        asserted=asserted,
        inferred=statements - asserted,
        derivations=int(np.count_nonzero(tables.derivations.alive)),
        votes=len(cast),
        verdicts=int(np.count_nonzero(tables.summary.verdict)),
        users=len(np.setdiff1d(cast[:, 1], sources)),
        sources=len(sources),
        votes_outside_closure=int(np.count_nonzero(~tables.holds[cast[:, 0]])),
        model=tables.configuration.settings.model,
        base_rate=float(posteriors.base_rate),
        converged=bool(posteriors.convergence.converged),
        iterations=int(posteriors.convergence.iterations),
        residual=float(posteriors.convergence.residual),
    )
