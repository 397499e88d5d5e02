"""The curator's pages, served at /."""

from oxibelief.server.workbench import pages  # noqa: F401  (it adds the routes)
from oxibelief.server.workbench.frame import blueprint

__all__ = ["blueprint"]
