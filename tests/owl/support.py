from contextlib import contextmanager
from math import inf
from unittest.mock import patch

from oxibelief import KnowledgeBase
from oxibelief.rdf.change import Change
from oxibelief.rdf.quads import Quads
from oxibelief.store import model
from tests.core.support import turtle


def loaded(text, **settings):
    kb = KnowledgeBase()
    if settings:
        kb.configure(**settings)
    kb.load(turtle(text))
    return kb


def confidence(kb, statement):
    return kb.confidence(*statement.split())


def edit(kb, add=(), remove=()):
    """Change quads of N-Triples text. Unlike an update, this can name a blank node."""
    kb.apply(Change(add=Quads.of(add), remove=Quads.of(remove)))


@contextmanager
def always_incremental():
    """A small store would otherwise infer afresh after each edit."""
    with patch.object(model, "SMALL_STORE", 0), patch.object(model, "_LARGE_SHARE", inf):
        yield
