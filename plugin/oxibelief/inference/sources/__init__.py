"""Turns what source graphs say, and leave unsaid, into votes. Statements and terms are opaque ids."""
