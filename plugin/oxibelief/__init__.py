"""Oxibelief says how likely each triple of an Oxigraph store is to be true."""
