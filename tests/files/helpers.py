"""What the tests of files share. All data is made up."""

from io import StringIO

from click.testing import CliRunner

from oxibelief import vocabulary as v
from oxibelief.cli import main
from oxibelief.knowledge_base import KnowledgeBase
from oxibelief.rdf.terms import graph_text
from oxibelief_functions.identity import term_text
from tests.core.support import turtle

EX = "http://example.org/"


def written(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def table(*lines):
    return StringIO("\n".join(lines))


def user_quads(kb):
    """All that was loaded, but for settings and prefixes."""
    quads = {(*map(term_text, quad.triple), graph_text(quad.graph_name)) for quad in kb.store}
    return {quad for quad in quads if not v.is_computed(quad[3]) and quad[3] != v.SETTINGS}


def loaded(*sources, **options):
    """The quads that these sources give in a new store that knows the prefix `:`."""
    with KnowledgeBase() as kb:
        kb.load(turtle(""))
        kb.load(*sources, **options)
        return user_quads(kb)


def select(kb, query):
    return sorted(tuple(term and term.value.removeprefix(EX) for term in row) for row in kb.query(query))


def run(*arguments, input=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
