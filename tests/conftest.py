import pytest
from click.testing import CliRunner

from oxibelief import KnowledgeBase
from oxibelief.cli import main
from tests.core.support import turtle


@pytest.fixture
def kb():
    with KnowledgeBase() as knowledge_base:
        knowledge_base.load(turtle(""))
        yield knowledge_base


@pytest.fixture
def cli():
    def run(*arguments, stdin=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)

    return run
