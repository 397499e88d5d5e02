"""The curator's pages, served at /."""

from oxibelief.server.workbench import actions, audit, pages, review, signing, voters  # noqa: F401  (routes)
from oxibelief.server.workbench.frame import blueprint

__all__ = ["blueprint"]
