"""The curator's pages, served at /."""

from oxibelief.server.workbench import actions, audit, pages, review  # noqa: F401  (they add the routes)
from oxibelief.server.workbench.frame import blueprint

__all__ = ["blueprint"]
