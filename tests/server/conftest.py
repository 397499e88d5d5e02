import pytest

from tests.server.harness import FLEET, Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served") / "kb") as running:
        yield running


@pytest.fixture
def client(server):
    """On a store that holds only FLEET, in the graph :fleet."""
    with server.client() as connected:
        connected.update("DROP ALL").json()
        assert (
            connected.send("PUT", "/store?graph=http://example.org/fleet", FLEET, "text/turtle").status == 201
        )
        yield connected
