import shutil

import pytest

from tests.server import recipes
from tests.server.harness import Server


@pytest.fixture(scope="module")
def documented(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    recipes.run("Clients", folder=folder)
    with Server(folder / "kb") as server:
        yield server


@pytest.mark.parametrize("heading", ["curl", "SPARQLWrapper", "rdflib over HTTP"])
def test_a_recipe_ranks_reads_a_view_and_votes(documented, heading):
    if heading == "curl" and not shutil.which("curl"):
        pytest.skip("curl is not installed")
    recipes.check(documented, lambda: recipes.run(heading, documented.url))
