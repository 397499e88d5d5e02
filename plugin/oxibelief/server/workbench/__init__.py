"""The curator's pages, served at /."""

# They add the routes.
from oxibelief.server.workbench import actions, audit, pages, rates, review, signing, voters  # noqa: F401
from oxibelief.server.workbench.frame import blueprint

__all__ = ["blueprint"]
