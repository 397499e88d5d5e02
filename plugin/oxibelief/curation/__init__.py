"""Explanations, the review queue and evaluation."""
