"""Auditing through a running server: in the workbench, over HTTP and by commands."""

import json

from playwright.sync_api import expect

from oxibelief import KnowledgeBase
from tests.auditing.graph import SCHEMA, SIZE, claims, is_true, verdicts
from tests.core.support import turtle
from tests.server.harness import Server
from tests.workbench.curator import BOUNCE_MS, about, hears, press, type_name


def test_draw_a_sample_check_it_blind_and_download_the_top_part(visit, cli, tmp_path):
    store = tmp_path / "kb"
    with KnowledgeBase(store) as kb:
        kb.load(turtle(SCHEMA), claims(range(SIZE), ["a", "b <img src=x onerror=alert(1)>"]))
    with Server(store) as server, server.client() as client:
        page = visit(server.url, viewport={"width": 360, "height": 700})
        type_name(page)
        page.get_by_role("link", name="Audit").click()
        expect(page.get_by_text("There is no sample yet")).to_be_visible()
        page.get_by_label("Statements").press("Control+a")
        page.keyboard.type("100")
        press(page, "Draw")

        expect(page.locator("#waiting")).to_have_text("100 to go.")
        assert page.locator(".confidence, .queue a").count() == 0
        page.wait_for_timeout(BOUNCE_MS)
        first = page.locator(".queue > li").first
        press(first, str(is_true(about(first).split()[0])))
        hears(page, "verdict")
        expect(page.locator("#waiting")).to_have_text("99 to go.")

        rest = client.get("/api/pending_sample").json()["statements"]
        sheet = verdicts([(each["subject"], each["predicate"], each["object"]) for each in rest])
        cli("load", store, "-", "--format", "csv", stdin=sheet.getvalue())
        audit = client.get("/api/audit?precision=0.7").json()
        assert audit == json.loads(cli("audit", store, "--precision", 0.7, "--format", "json").stdout)
        assert audit["checked"] == 100

        page.goto("/audit?precision=0.7")
        expect(page.locator("#figures")).to_contain_text(f"{audit['accuracy']:.1%}")
        expect(page.get_by_role("rowheader", name="onerror")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        with page.expect_download() as download:
            press(page, "Download")
        written = cli("export", store, "--format", "csv", "--precision", 0.7, "--asserted-only")
        assert download.value.path().read_bytes() == written.stdout_bytes
        assert f"Kept {audit['kept']} of" in written.stderr

        page.get_by_role("link", name="Properties").click()
        expect(page.get_by_role("rowheader")).to_have_text([":sits", ":lies"])
        expect(page.get_by_label("Precision", exact=True)).to_have_value("0.7")

        page.goto("/audit?precision=0.99")
        page.get_by_role("button", name="more from the top").click()
        page.wait_for_url("**/audit/queue")
        more = client.get("/api/pending_sample").json()["statements"]
        expect(page.locator("#waiting")).to_have_text(f"{len(more)} to go.")

        assert len(cli("sample", store, "--size", 5, "--format", "csv").stdout.splitlines()) == 6
        assert client.get("/audit/export?precision=0.999").status == 400
