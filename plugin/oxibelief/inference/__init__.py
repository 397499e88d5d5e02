"""Expectation propagation over arrays. Nothing here knows RDF."""
