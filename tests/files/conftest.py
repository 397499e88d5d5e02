import pytest

from oxibelief.knowledge_base import KnowledgeBase
from tests.files.helpers import turtle


@pytest.fixture
def kb():
    with KnowledgeBase() as kb:
        kb.load(turtle(""))
        yield kb
