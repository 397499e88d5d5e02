"""Completes the ground program: the hidden atoms and clauses that strengths and constraints stand for."""
