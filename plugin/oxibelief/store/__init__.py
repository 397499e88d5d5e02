"""The Oxigraph side: reading the user's graphs as evidence, and publishing the results as differences."""
