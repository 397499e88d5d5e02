"""Whole files into and out of a knowledge base."""
