import re
import stat

import pytest
from rdflib import Graph, URIRef

from oxibelief import KnowledgeBase
from oxibelief.server.access import Gate
from oxibelief.server.accounts import Accounts
from oxibelief.server.app import create_app
from oxibelief.server.options import ServerOptions
from oxibelief.server.service import Service
from tests.server.harness import FLEET, Server, ballot, basic

ASK = "/sparql?query=ASK%7B%7D"
ELSEWHERE = "https://tools.example"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("guarded") / "kb") as kb:
        running = Service(kb, ServerOptions(workers=1))
        yield running
        running.close()


@pytest.fixture
def app_with(service, tmp_path):
    """The application alone, so that no test listens on a public address."""
    with service.writing() as kb:
        kb.update("DROP ALL")
    return lambda **options: create_app(
        service, Gate(ServerOptions(**options), Accounts(tmp_path), "t")
    ).test_client()


def write_statuses(app, **headers):
    return [
        app.post(
            "/votes", json=ballot("urn:s", "a", "urn:o", vote=True, by="ana"), headers=headers
        ).status_code,
        app.post("/update", data={"update": "CLEAR DEFAULT"}, headers=headers).status_code,
        app.put("/store?default", data="", content_type="text/turtle", headers=headers).status_code,
        app.delete("/store", headers=headers).status_code,
    ]


def test_upkeep_needs_an_editor_and_holding_statements_a_voter(app_with, cli, tmp_path):
    app = app_with()
    login = {
        role: {
            "Authorization": f"Bearer {cli('accounts', tmp_path, 'add', role, '--role', role).stdout.strip()}"
        }
        for role in ("reader", "voter", "editor")
    }

    def post(role, name, **content):
        return app.post(f"/api/{name}", json=content, headers=login[role])

    def held():
        return sum(item["held_by"] for item in app.get("/api/review?by=x", headers=login["editor"]).json)

    app.post("/update", data={"update": "INSERT DATA { <urn:a> <urn:p> 1, 2 }"}, headers=login["editor"])
    app.post("/votes", json=ballot("urn:a", "urn:p", 1, comment="Hm"), headers=login["voter"])
    upkeep = {
        "rename": {"old": "urn:a", "new": "urn:b"},
        "forget": {"user": "voter"},
        "refresh": {},
        "configure": {},
    }
    for name, content in upkeep.items():
        assert [post(role, name, **content).status_code for role in login] == [403, 403, 200]
    assert len(post("reader", "review", by="zed").json) == 2 and held() == 0
    assert app.get("/api/review?by=voter", headers=login["voter"]).status_code == 200 and held() == 0
    assert post("voter", "review", by="zed").status_code == 403
    assert post("voter", "review", limit=1).status_code == 200 and held() == 1


def test_it_binds_to_loopback(server):
    assert server.url.startswith("http://127.0.0.1:") and ServerOptions().bind == "127.0.0.1"


def test_the_host_header_is_checked(client, app_with):
    hosts = (
        "localhost:1",
        "[::1]:1",
        "127.0.0.1",
        "rebound.example",
        "localhost.example",
        "127.0.0.1.example",
    )
    assert [client.get(ASK, host=host).status for host in hosts] == [200, 200, 200, 403, 403, 403]
    assert (
        app_with(allow_hosts=("kb.example",)).get(ASK, headers={"Host": "KB.example:80"}).status_code == 200
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": ELSEWHERE},
        {"Origin": "null"},
        {"Origin": "http://localhost:3000"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_a_page_from_another_origin_can_neither_read_nor_write(app_with, headers):
    app = app_with(allow_origins=("https://friend.example",))
    answer = app.get(ASK, headers=headers)
    assert answer.status_code == 403 and "Access-Control-Allow-Origin" not in answer.headers
    assert write_statuses(app, **headers) == [403] * 4


def test_its_own_and_allowed_origins_are_let_in(app_with):
    app = app_with(allow_origins=(f"{ELSEWHERE}/",))
    assert (
        write_statuses(app, Origin="http://localhost")
        == write_statuses(app, Origin=ELSEWHERE)
        == [200, 200, 204, 204]
    )
    preflight = app.options("/votes", headers={"Origin": ELSEWHERE, "Access-Control-Request-Method": "POST"})
    assert (preflight.status_code, preflight.headers["Access-Control-Allow-Origin"]) == (204, ELSEWHERE)
    anyone = app_with(allow_origins=("*",)).get(ASK, headers={"Origin": ELSEWHERE})
    assert anyone.status_code == 200 and "Access-Control-Allow-Credentials" not in anyone.headers


@pytest.mark.parametrize(
    "options",
    [
        {"read_only": True},
        {"bind": "0.0.0.0"},
        {"base_url": "https://kb.example/"},
        {"allow_hosts": ("kb.example",)},
    ],
)
def test_it_is_read_only_when_told_or_when_exposed_without_accounts(app_with, options):
    app = app_with(**options)
    assert app.get(ASK).status_code == 200
    assert write_statuses(app) == [403] * 4


def test_roles(app_with, cli, tmp_path):
    app = app_with(bind="0.0.0.0")
    login = {
        role: f"Bearer {cli('accounts', tmp_path, 'add', name, '--role', role).stdout.strip()}"
        for name, role in (("rex", "reader"), ("ana", "voter"), ("ed", "editor"))
    }
    assert (
        app.get(ASK).headers["WWW-Authenticate"].startswith("Basic") and app.get("/health").status_code == 200
    )
    assert [app.get(ASK, headers={"Authorization": each}).status_code for each in login.values()] == [200] * 3
    assert write_statuses(app) == write_statuses(app, Authorization="Bearer wrong") == [401] * 4
    assert write_statuses(app, Authorization=login["reader"]) == [403] * 4
    assert write_statuses(app, Authorization=login["voter"]) == [200, 403, 403, 403]
    assert write_statuses(app, Authorization=login["editor"]) == [200, 200, 204, 204]
    assert app.get("/owner/api/status", headers={"Authorization": login["editor"]}).status_code == 403

    def vote(role, **fields):
        body = ballot("urn:s", "a", "urn:o", **fields)
        return app.post("/votes", json=body, headers={"Authorization": login[role]}).status_code

    assert [vote("voter", vote=True, by="ed"), vote("voter", verdict=True), vote("voter", belief=1)] == [
        403
    ] * 3
    assert [vote("voter", vote=True), vote("editor", verdict=True)] == [200, 200]
    open_to_read = app_with(anonymous_read=True)
    voters = open_to_read.post("/sparql", data={"query": "SELECT ?u { ?r ob:vote true ; ob:by ?u }"})
    assert [row["u"]["value"] for row in voters.json["results"]["bindings"]] == ["urn:oxibelief:user:ana"]
    assert write_statuses(open_to_read) == [401] * 4


def test_secrets_are_hashed_and_can_be_revoked_while_serving(app_with, cli, tmp_path):
    app = app_with()

    def status(name, secret):
        return app.get(ASK, headers={"Authorization": basic(name, secret)}).status_code

    token = cli("accounts", tmp_path, "add", "bo").stdout.strip()
    cli("accounts", tmp_path, "add", "åsa", "--password", stdin="sjö-häst 7\n" * 2)
    file = tmp_path / "accounts.json"
    assert token not in file.read_text() and "scrypt" in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert cli("accounts", tmp_path).stdout.split() == ["name", "role", "bo", "voter", "åsa", "voter"]
    assert [status("bo", token), status("åsa", "sjö-häst 7")] == [200, 200]
    assert [status("åsa", token), status("cy", token), status("åsa", "wrong"), status("bo", "")] == [401] * 4
    for name in ("bo", "åsa"):
        cli("accounts", tmp_path, "remove", name)
    assert [status("bo", token), status("åsa", "sjö-häst 7"), app.get(ASK).status_code] == [401] * 3


@pytest.mark.parametrize("damage", ["", "[", "null", '{"bo": {"role": "king"}}', "[" * 100_000], ids=len)
def test_a_damaged_or_lost_accounts_file_lets_nobody_in(app_with, cli, tmp_path, damage):
    app, file = app_with(), tmp_path / "accounts.json"
    login = {"Authorization": basic("bo", cli("accounts", tmp_path, "add", "bo").stdout.strip())}
    file.write_text(damage)
    refusal = app.get(ASK, headers=login)
    assert (refusal.status_code, app.get(ASK).status_code, app.get("/health").status_code) == (500, 401, 503)
    assert "accounts KB clear" in refusal.text and "accounts KB clear" in cli("accounts", tmp_path).stderr
    assert cli("accounts", tmp_path, "clear").exit_code == 0
    assert write_statuses(app) == write_statuses(app_with()) == [401] * 4
    file.unlink()
    assert write_statuses(app) == [401] * 4
    token = cli("accounts", tmp_path, "add", "bo").stdout.strip()
    assert app.get(ASK, headers={"Authorization": basic("bo", token)}).status_code == 200


def test_without_a_login_no_route_names_a_voter(app_with, cli, tmp_path):
    app = app_with()
    app.post("/votes", json=ballot("urn:s", "a", "urn:o", vote=True, by="zed"))
    cli("accounts", tmp_path, "add", "bo")
    answers = {
        (rule.rule, method): app.open(re.sub("<.*?>", "0.5", rule.rule), method=method)
        for rule in app.application.url_map.iter_rules()
        for method in rule.methods
    }
    let_in = {route for (route, _), each in answers.items() if each.status_code not in (401, 403)}
    assert let_in - {"/sign-in", "/sign-out", "/static/<path:filename>"} == {"/health"}
    assert not any("zed" in answer.text for answer in answers.values())


@pytest.mark.parametrize(("belief", "kept"), [(0.999999999, 0.8), (1e-300, 0.2), (0.7, None)])
def test_a_voters_belief_cannot_outweigh_a_few_votes(app_with, cli, tmp_path, belief, kept):
    app, triple = app_with(), (f"urn:s:{belief}", "a", "urn:o")
    app.post("/update", data={"update": f"INSERT DATA {{ <{triple[0]}> a <urn:o> }}"})
    app.post("/votes", json=[ballot(*triple, vote=belief < 0.5, by=f"u{belief}-{n}") for n in range(5)])
    voter, editor = (
        {"Authorization": f"Bearer {cli('accounts', tmp_path, 'add', role, '--role', role).stdout.strip()}"}
        for role in ("voter", "editor")
    )
    receipt = app.post("/votes", json=ballot(*triple, belief=belief), headers=voter).json
    assert receipt.get("belief") == kept and (receipt["confidence"] > 0.5) == (belief < 0.5)
    assert "belief" not in app.post("/votes", json=ballot(*triple, belief=belief), headers=editor).json


def test_nor_can_a_voters_beliefs_on_its_consequences(app_with, cli, tmp_path):
    app = app_with()
    classes = "".join(f"<urn:c{n}> rdfs:subClassOf <urn:c{n + 1}> ." for n in range(8))
    app.post("/update", data={"update": f"INSERT DATA {{ <urn:s> a <urn:c0> . {classes} }}"})
    app.post("/votes", json=[ballot("urn:s", "a", "urn:c0", vote=True, by=f"u{n}") for n in range(20)])
    voter = {"Authorization": f"Bearer {cli('accounts', tmp_path, 'add', 'ana').stdout.strip()}"}

    def believe(belief):
        ballots = [ballot("urn:s", "a", f"urn:c{n}", belief=belief) for n in range(8, 0, -1)]
        return app.post("/votes", json=ballots, headers=voter).json

    def holds(pattern):
        return app.post("/sparql", data={"query": f"ASK {{ {pattern} }}"}, headers=voter).json["boolean"]

    assert [receipt["vote"] for receipt in believe(0.2)] == [False] * 8
    assert holds("FILTER(ob:confidence(<urn:s>, rdf:type, <urn:c0>) > 0.5)")
    assert [receipt["vote"] for receipt in believe(None)] == [None] * 8
    assert not holds("?r ob:by <urn:oxibelief:user:ana>")


@pytest.mark.parametrize("arguments", [["add", "a:b"], ["add"], ["remove", "nobody"], ["clear", "bo"]])
def test_a_bad_account_command_is_refused(cli, tmp_path, arguments):
    assert cli("accounts", tmp_path, *arguments).exit_code != 0 and not list(tmp_path.iterdir())


def test_a_public_url_is_the_one_described(app_with):
    answer = app_with(base_url="https://kb.example").get(
        "/sparql", headers={"Accept": "application/n-triples"}
    )
    assert answer.text.count("#endpoint>") == answer.text.count("#endpoint> <https://kb.example/sparql>") == 1


def test_behind_a_path_prefix_and_with_the_network_allowed(client, server, tmp_path):
    with (
        Server(tmp_path / "kb", "--base-url", "/team/kb", "--allow-network") as second,
        second.client() as other,
    ):
        description = Graph().parse(data=other.get("/sparql").text, format="turtle")
        endpoint = URIRef("http://www.w3.org/ns/sparql-service-description#endpoint")
        assert list(description.objects(None, endpoint)) == [URIRef(f"{second.url}/sparql")]
        assert second.url.endswith("/team/kb") and b"extensionFunction" in other.get("/sparql").content

        assert other.ask(f"SERVICE <{server.url}/sparql> {{ ?s a <http://example.org/Boat> }}")
        loaded = other.update(f"LOAD <{server.url}/store?graph=http://example.org/fleet> INTO GRAPH <a:g>")
        assert loaded.json()["added"] == len(Graph().parse(data=FLEET))
        assert other.update(f"LOAD <{server.url}/store/missing>").status == 400
        assert other.update(f"LOAD SILENT <{server.url}/store/missing>").status == 200
