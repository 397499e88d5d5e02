"""Voter models. Each sends a statement the log-odds of its votes, and learns from the statement's cavity.

A new one subclasses `base.VoterModel` in a file of its own, and is chosen in `inference.voter_models`.
"""
