"""The batch job: the core's stages, run on partitions of a graph by Dask.

A statement belongs to the partition that its subject hashes to. In reading order:

    job, stages             the way in, and the stages in order
    tasks, connection       pure tasks and the exchange of their messages; the cluster that runs them
    intake, pieces, reading files cut into pieces, and a piece as quads
    placing                 which partition gets each quad, and which quads all get
    assessing               a partition's quads as evidence
    parcels, partition      statements in transit, and the model that receives them
    routes, closing         where statements must meet for the rules, and the closure in rounds
    settling                a partition with all its proofs
    homes, halos            where each statement is solved, and what that partition must see of the others
    strengths               the axioms that often fail
    sources, lockstep       the consensus of sources, which stops for each sum
    learning, sweepers      the fixed point, with sums over all partitions
    results, folder         the tables that are written, and how they appear all at once
"""

from oxibelief.errors import OxibeliefError

try:
    import distributed  # noqa: F401
except ImportError:
    raise OxibeliefError("A batch needs Dask: pip install 'oxibelief[cluster]'") from None

from oxibelief.cluster.job import BatchReport, batch

__all__ = ["BatchReport", "batch"]
