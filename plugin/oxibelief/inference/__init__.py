"""Expectation propagation over arrays. Nothing here knows RDF.

`engine` decides which statements to solve, `fixed_point` repeats a `sweep` over them, and a sweep passes
messages between the `voters`, the `priors` and the `rules`. Where a comment gives bits, they are a mean
negative log score: of the ten real sets of `benchmarks.crowds`, unless it names other data.
"""
