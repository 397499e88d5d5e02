import csv
import io
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from oxibelief import KnowledgeBase
from oxibelief.server.accounts import Accounts, Role
from tests.core.support import turtle
from tests.server.harness import Server, ballot, basic
from tests.workbench.curator import hears, press, sign_in

TRAP = "/statement?" + urlencode({"s": ":trap", "p": ":reaches", "o": "<javascript:alert(3)>"})
PAGES = [
    "/",
    "/findings",
    "/search?" + urlencode({"q": "\"trap' <img"}),
    "/statements?band=4",
    "/resource?term=:trap",
    "/resource?" + urlencode({"term": "<javascript:alert(3)>"}),
    TRAP,
    "/statement?s=:trap&p=a&o=:Safe",
    "/statement?" + urlencode({"s": ":trap", "p": ":says", "o": '=HYPERLINK("x")'}),
    "/statement?" + urlencode({"s": ":trap", "p": ":says", "o": "<script>alert(5)</script>"}),
    "/statement?s=:trap&p=:says&o=nothing",
    "/review",
    "/users",
    "/rates",
    "/user?" + urlencode({"term": '"<svg onload=alert(4)>"'}),
    "/editor",
]


def test_hostile_text_stays_text_and_every_page_fits_a_phone(visit, example):
    page = visit(example.url, viewport={"width": 360, "height": 700})
    for path in PAGES:
        response = page.goto(path)
        expect(page.locator("#loading")).to_have_count(0)
        assert "default-src 'none'; script-src 'self'" in response.headers["content-security-policy"]
        assert page.locator("img, [onload], [onerror], script:not([src])").count() == 0, path
        links = page.locator("a").evaluate_all(
            "links => links.map(a => new URL(a.getAttribute('href'), document.URL).href)"
        )
        assert all(link.startswith(example.url) for link in links), path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        # What a screen reader needs: one heading of the first rank, and a name for every control.
        expect(page.get_by_role("heading", level=1)).to_have_count(1)
        for role in ("link", "button", "textbox", "searchbox", "combobox", "img"):
            assert f"- {role}\n" not in page.locator("body").aria_snapshot() + "\n", path

    page.goto(PAGES[2])
    expect(page.get_by_role("searchbox")).to_have_value("\"trap' <img")
    expect(page.locator(".hits a")).to_contain_text("<script>alert(2)</script> \"trap' &amp;")
    page.goto("/users")
    expect(page.get_by_role("rowheader", name="<svg onload=alert(4)>")).to_be_visible()
    expect(page.locator(".scatter circle")).to_have_count(page.locator("#voters tbody tr").count())


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/statement?s=:a", 400, "lacks the parameter p"),
        ("/statement?s=no:a&p=a&o=:b", 400, "is not known"),
        ("/resource?term=:nobody", 404, "No statement mentions :nobody"),
        ("/resource?term=:Holm&start=99999999999999&role=x&order=y", 200, "Holm"),
        ("/statements?band=-3&start=x", 200, "from 0.0 to 0.1"),
        ("/resource?term=%23" + "0" * 32, 404, "no longer in the knowledge base"),
        ("/search?q=%00%ff", 200, "Nothing has that name"),
    ],
)
def test_odd_addresses_get_a_page(example, path, status, message):
    with example.client() as client:
        answer = client.get(path, cookie="oxibelief-voter=%3Cbroken")
    assert (answer.status, answer.headers.get_content_type()) == (status, "text/html")
    assert message in answer.text


def test_the_review_sheet_runs_no_formula(example):
    with example.client() as client:
        rows = list(csv.reader(io.StringIO(client.get("/review.csv", cookie="oxibelief-voter=%3Dana").text)))
    assert rows[1][3] == "'=ana"
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]


def test_an_empty_read_only_store_behind_a_prefix(visit, tmp_path):
    with Server(tmp_path / "kb", "--read-only", "--base-url", "/kb") as server:
        page = visit(server.url + "/")
        expect(page.get_by_role("heading", level=1)).to_have_text("This knowledge base is empty")
        expect(page.get_by_text("Read-only")).to_be_visible()
        for name, text in [
            ("Review", "Nothing is left"),
            ("Findings", "No contradictions"),
            ("Voters", "Nobody has voted"),
        ]:
            page.get_by_role("link", name=name).click()
            expect(page.get_by_text(text)).to_be_visible()
        page.get_by_role("link", name="Query").click()
        page.get_by_role("button", name="Run").click()
        expect(page.locator("#results")).to_contain_text("0 rows")


def test_what_a_page_offers_depends_on_the_account(visit, tmp_path):
    folder = tmp_path / "kb"
    with KnowledgeBase(folder) as kb:
        kb.load(turtle("".join(f":wren :berths {n} . " for n in range(60))))
    secrets = {role.name.lower(): Accounts(folder).add(role.name.lower(), role) for role in Role}
    statement = "/statement?s=:wren&p=:berths&o=3"
    with Server(folder) as server:
        with server.client() as client:
            assert client.get("/").status == 401
            for name, offers in [
                ("reader", [False, False]),
                ("voter", [True, False]),
                ("editor", [True, True]),
            ]:
                text = client.get(statement, authorization=basic(name, secrets[name])).text
                assert ['id="vote-true"' in text, 'id="verdict-true"' in text] == offers

        page = visit(server.url + statement)
        sign_in(page, "voter", secrets["voter"])
        expect(page.get_by_label("Your name")).to_have_count(0)
        page.wait_for_load_state()
        page.keyboard.press("f")
        expect(page.get_by_role("row", name="voter you")).to_contain_text("voted false")

        page.get_by_role("heading", level=1).get_by_role("link").first.click()
        expect(page.locator(".row")).to_have_count(50)
        first_page = page.locator(".row a").all_text_contents()
        page.get_by_role("link", name="Next").click()
        expect(page.locator(".row")).to_have_count(10)
        listed = first_page + page.locator(".row a").all_text_contents()
        assert (len(set(listed)), listed[-1]) == (60, ":wren :berths 3")

        # A new secret ends the login, and the page says so.
        page.goto(statement)
        Accounts(folder).add("voter", Role.VOTER)
        page.keyboard.press("t")
        hears(page, "is not saved. You are not signed in any more")
        page.reload()
        expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_a_reader_can_sign_in_and_out(visit, archive):
    page = visit(archive.url + "/statement?s=:Hen&p=rdfs:subClassOf&o=:Egg")
    address, buttons = page.url, page.get_by_role("button", name="True")
    page.get_by_role("link", name="Sign in").click()
    sign_in(page, "cy", "a guess")
    expect(page.get_by_role("alert")).to_have_text("The name or secret is wrong.")
    sign_in(page, "cy", "a password")
    expect(buttons).to_be_visible()
    assert page.url == address
    (cookie,) = page.context.cookies()
    press(page, "Sign out")
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    with archive.client() as client:
        assert client.vote(ballot(vote=True), cookie=f"{cookie['name']}={cookie['value']}").status == 401
        form = "name=cy&secret=a+password", "application/x-www-form-urlencoded"
        for elsewhere in ("//example.org", "/%5Cexample.org", "/%09/example.org", "http://example.org"):
            onward = client.send("POST", f"/sign-in?next={elsewhere}", *form).headers["Location"]
            assert re.match(r"/[\w%]", onward)
