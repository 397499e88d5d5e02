"""Oxibelief beside what a user could assemble instead."""
