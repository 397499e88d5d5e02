import os
from pathlib import Path

import pytest

from oxibelief import KnowledgeBase
from oxibelief.server.accounts import Accounts, Role
from tests.core.support import turtle
from tests.server.harness import Server
from tests.workbench import browsers

ONTOLOGIES = Path(__file__).parents[2] / "ontologies"

HOSTILE = r"""
:trap rdfs:label "<img src=x onerror=alert(1)></title><script>alert(2)</script> \"trap' &amp;" .
:trap :says "=HYPERLINK(\"x\")" ; :leadsTo <javascript:alert(3)> {| ob:prior 0.5 |} .
:leadsTo rdfs:subPropertyOf :reaches ; a owl:FunctionalProperty . :trap :leadsTo :nowhere .
[ owl:onProperty :shows ; owl:hasValue "<img src=x onerror=alert(6)>" ] owl:disjointWith :Safe .
:trap a :Safe ; :shows "<img src=x onerror=alert(6)>" .
<< :trap :says "=HYPERLINK(\"x\")" >> ob:vote true ; ob:by "<svg onload=alert(4)>" .
"""

ARCHIVE = f"""
:Person rdfs:subClassOf :Agent .
:city :called "Paris"@fr, "Paris"@de . :city rdfs:comment "{"Ålesund " * 3_750}" .
:Margherita rdfs:label "Margarida"@pt .
:Margherita rdfs:subClassOf [ owl:onProperty :hasTopping ; owl:someValuesFrom :Cheese ] .
:Cheese rdfs:label "Käse"@de, "cheese"@en .
:city <http://a.example/near> :sea ; <http://b.example/near> :sea .
:n1 rdfs:label "Sørensen" . :n2 rdfs:label "Straße" . :CurlewLight a :Light .
:Hen rdfs:subClassOf :Egg . :Egg rdfs:subClassOf :Hen {{| ob:prior 0.7 |}} .
"""


@pytest.fixture(scope="session")
def browser():
    name = os.environ.get("OXIBELIEF_BROWSER", "chromium")
    if not browsers.PATHS[name] and not os.environ.keys() & {"CI", "OXIBELIEF_BROWSER"}:
        pytest.skip("Chromium is not installed")
    with browsers.launched(name) as launched:
        yield launched


@pytest.fixture(scope="session")
def example_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "kb"
    with KnowledgeBase(folder) as kb:
        kb.load(ONTOLOGIES / "example.ttl", ONTOLOGIES / "example-votes.csv", turtle(HOSTILE))
    with Server(folder) as server:
        yield server


@pytest.fixture
def example(example_server):
    """A server of the example, with hostile text mixed in. What a test says is dated, and then removed."""
    yield example_server
    with example_server.client() as client:
        client.update("DELETE WHERE { GRAPH ob:feedback { ?said ob:at ?time ; ?p ?o } }").json()


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """A server with long lists and awkward text. Anyone may read it, and cy may sign in."""
    folder = tmp_path_factory.mktemp("archive") / "kb"
    with KnowledgeBase(folder) as kb:
        people = (f":p{n} a :Person ; :has{n} 1, 2 . :has{n} a owl:FunctionalProperty . " for n in range(130))
        kb.load(turtle(ARCHIVE + "".join(people)))
        kb.load(turtle("".join(f":quiz :answer {n} . " for n in range(40))))
        voters = {"ana": lambda n: n % 2 == 0, "bo": lambda n: n % 2 == 0, "coin": lambda n: n % 4 < 2}
        voters["Jørgen"] = lambda n: n % 2 == 0 and n != 6
        kb.vote_many(
            [(":quiz", ":answer", n, says(n), name) for name, says in voters.items() for n in range(40)]
            + [(":quiz", ":answer", 0, True, f"guest{n}") for n in range(50)]
        )
    Accounts(folder).add("cy", Role.VOTER, "a password")
    with Server(folder, "--anonymous-read") as server:
        yield server


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if it throws, breaks the security policy, or shows a dialog."""
    contexts, problems = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(base_url=url, **options))
        contexts[-1].set_default_timeout(browsers.PATIENCE_MS)
        context = contexts[-1]
        context.on("weberror", lambda problem: problems.append(problem.error))
        context.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        context.on("console", lambda line: "Security Policy" in line.text and problems.append(line.text))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def page(visit, example):
    return visit(example.url)
