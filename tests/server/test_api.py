import json

import pytest

from oxibelief.server.operations import OPERATIONS
from tests.server.harness import ballot


def post(client, name, content):
    return client.send("POST", f"/api/{name}", json.dumps(content), "application/json")


def test_applications_get_what_the_commands_print(client, server, cli):
    client.vote([ballot(vote=True, by="ana"), ballot(":wren", "a", ":Tug", vote=False, by="bo")]).json()
    for path, arguments in {
        "explain?subject=:wren&predicate=:berths&object=3": ("explain", ":wren", ":berths", "3"),
        "review?limit=2": ("review", "--limit", 2),
        "check": ("check",),
        "users": ("users",),
        "status": ("status",),
    }.items():
        printed = json.loads(cli(arguments[0], server.folder, *arguments[1:], "--format", "json").stdout)
        assert client.get(f"/api/{path}").json() == printed and printed
    explained = post(client, "explain", ballot()).json()
    assert explained["statement"]["confidence"] == post(client, "confidence", ballot()).json()
    assert [(each["by"]["name"], each["value"]) for each in explained["feedback"]] == [("ana", True)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("review", {"limit": "many"}, "limit must be a whole number"),
        ("review", {"limit": True}, "limit must be a whole number"),
        ("review", {"limit": None}, "limit must be a whole number"),
        ("review", {"limit": 0}, "at least 1"),
        ("review", {"most": 3}, "no parameter 'most'; it takes limit, by"),
        ("review", [], "must be a JSON object"),
        ("explain", {"subject": ":wren"}, "needs the parameter predicate"),
        ("explain", ballot(object={}), "not a valid RDF term"),
        ("configure", {"self": 1}, "no parameter 'self'"),
        ("configure", {"prior": [2]}, "must be a number"),
    ],
)
def test_a_bad_request_says_what_is_wrong(client, name, content, cause):
    answer = post(client, name, content)
    assert answer.status == 400 and cause in answer.text


def test_a_link_changes_nothing_and_no_client_names_a_file(client, tmp_path):
    assert client.get("/api/configure?prior=0.1").status == 405 and client.get("/api/close").status == 404
    for name in ("export", "backup"):
        assert post(client, name, {"target": str(tmp_path / "out.ttl")}).status == 403
    assert not list(tmp_path.iterdir())


def test_a_reviewer_is_unsure_and_comments(client):
    sent = ballot(vote="unsure", comment="Which wren?", by="ana")
    assert client.vote(sent).json() == {"confidence": post(client, "confidence", ballot()).json()}
    explained = post(client, "explain", ballot()).json()
    assert explained["feedback"][0]["is_unsure"] and explained["comments"][0]["text"] == "Which wren?"
    client.vote(ballot(comment=None, by="ana")).json()
    assert post(client, "explain", ballot()).json()["comments"] == []
    assert [
        client.vote(ballot(by="ana", **bad)).status for bad in ({"comment": 3}, {"belief": "unsure"})
    ] == [400] * 2


def test_the_types_of_every_operation_are_found():
    assert [
        name for name, each in OPERATIONS.items() if isinstance(each.signature.return_annotation, str)
    ] == []
