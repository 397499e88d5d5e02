"""Terms as canonical N-Triples text, one at a time and in columns."""
