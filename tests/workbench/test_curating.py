import csv
import json
import re

import pytest
from playwright.sync_api import expect

from oxibelief.server.workbench.examples import EXAMPLES
from tests.workbench.curator import BOUNCE_MS, PLOVER, PRESS_MS, press, said, type_name


def figures(page, part):
    return [float(text) for text in page.locator(f"{part} .figure").all_text_contents()]


def run_query(page, text):
    page.goto("/editor")
    page.get_by_label("Query").fill(text)
    page.keyboard.press("Control+Enter")


def test_search_read_an_explanation_vote_and_undo(page, example):
    expect(page.get_by_text("Inference converged")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("plover\n")
    page.locator(".hits a").click()
    page.locator("a.statement[title=':PloverLight :within :NorthIsles']").click()
    expect(page.locator(".drawing .box.focus")).to_be_visible()
    expect(page.get_by_role("row", name="chartReader")).to_contain_text("believes it at 0.7")
    page.locator("#proofs .row", has_text="weakest").get_by_role("link").click()
    expect(page.get_by_text("from its ob:score")).to_be_visible()
    (before,), consequences = figures(page, "#subject"), figures(page, "#consequences")

    page.get_by_role("button", name="False", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Type your name")
    type_name(page)
    page.keyboard.press("f")
    expect(page.get_by_role("button", name="False", exact=True)).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#subject .was")).to_have_text(f"was {before:.3f}")
    assert figures(page, "#subject")[0] < before - 0.1
    assert sum(figures(page, "#consequences")) < sum(consequences) - 0.1
    assert said(example) == {("Åsa", "PloverLight Fladda"): "false"}

    page.keyboard.type("tu")
    expect(page.get_by_role("status")).to_contain_text("undone")
    assert said(example) == {("Åsa", "PloverLight Fladda"): "false"}
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Nobody has judged it")).to_be_visible()
    assert (figures(page, "#subject"), figures(page, "#consequences")) == ([before], consequences)
    assert said(example) == {}


def test_a_verdict_settles_a_statement_and_a_second_press_withdraws_it(page):
    page.goto(PLOVER)
    type_name(page)
    page.get_by_role("button", name="Rule it true").click()
    expect(page.locator("#subject .figure")).to_have_text("1.000")
    page.wait_for_timeout(BOUNCE_MS)
    page.get_by_role("button", name="Rule it true").click()
    expect(page.get_by_text("Nobody has judged it")).to_be_visible()


def test_a_finding_leads_to_the_statement_that_lost_and_on_to_its_rival(page, example):
    page.goto("/findings")
    page.locator("#functional").get_by_role("link", name="1871").click()
    expect(page.locator("#conflicts")).to_contain_text("It lost to")
    expect(page.locator("#conflicts")).to_contain_text("under a functional property")
    with example.client() as client:
        ((confidence,),) = client.rows("SELECT (ob:confidence(:GannetLight, :firstLit, 1871) AS ?c) {}")
    assert figures(page, "#subject") == [round(float(confidence), 3)] and float(confidence) < 0.5
    page.locator("#conflicts").get_by_role("link", name="1821").click()
    expect(page.locator("#conflicts")).to_contain_text("It won against")


def test_a_query_gives_labels_bars_and_downloads_that_run_no_formula(page, browser):
    run_query(page, "SELECT ?s ?o ?c { ?s :says ?o BIND(ob:confidence(?s, :says, ?o) AS ?c) }")
    subject, text, confidence = (page.locator("#results td").nth(n) for n in range(3))
    expect(subject).to_contain_text("<img src=x")
    expect(text).to_have_text('=HYPERLINK("x")')
    assert float(confidence.locator("rect").get_attribute("width")) == pytest.approx(
        float(confidence.text_content()), abs=0.001
    )

    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright is not told when Firefox saves a file that a script has made")

    def download(name):
        with page.expect_download() as started:
            page.get_by_role("button", name=f"Download {name}").click()
        return started.value.path().read_text()

    header, row = csv.reader(download("CSV").splitlines())
    assert (header, row[:2]) == (["s", "o", "c"], ["http://example.org/trap", '\'=HYPERLINK("x")'])
    assert json.loads(download("JSON"))["results"]["bindings"][0]["o"]["value"] == '=HYPERLINK("x")'


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("ASK { :Holm a :Island }", "true"),
        ("CONSTRUCT WHERE { :Holm :within ?o }", "NorthIsles"),
        ("SELECT ?t ?none { BIND(TRIPLE(:a, :b, 1) AS ?t) }", "<<( http://example.org/a"),
    ],
)
def test_every_form_of_result_is_shown(page, query, shown):
    run_query(page, query)
    expect(page.locator("#results")).to_contain_text(shown)


def test_every_example_gives_rows(page):
    page.goto("/editor")
    for name in EXAMPLES:
        page.get_by_label("Examples").select_option(label=name)
        expect(page.locator("#results tbody tr").first).to_be_visible()


def test_the_editor_loses_neither_text_nor_results(page):
    own = "# INSERT ?z\nSELECT * { ?s ?p ?o FILTER(?p = :firstLit) BIND(0.00001e0 AS ?c) BIND('a'@fr AS ?b) }"
    run_query(page, own)
    expect(page.locator("#results th")).to_have_text(["s", "p", "o", "c", "b"])
    expect(page.locator("#results .figure").first).to_have_text("0.00001")
    expect(page.locator("#results td").last).to_have_text("a@fr")
    page.locator("#results a").first.click(delay=PRESS_MS)
    expect(page.get_by_role("heading", level=1)).to_have_text(":GannetLight")
    page.go_back()
    expect(page.locator("#results tbody tr")).to_have_count(2)

    for name in list(EXAMPLES)[:2]:
        page.get_by_label("Examples").select_option(label=name)
    press(page, "Back to your query")
    expect(page.get_by_label("Query")).to_have_value(own)
    run_query(page, "PREFIX x: <urn:x#> # a note\ninsert data { x:a x:b x:c }")
    expect(page.get_by_role("alert")).to_contain_text("This page runs no updates")


def test_a_syntax_error_points_at_the_place(page):
    query = 'SELECT * {\n  ?s ?p "😀" ] }'
    run_query(page, query)
    expect(page.get_by_role("alert")).to_contain_text("line 2")
    line, pointer = page.locator("#problem pre").text_content().split("\n")
    column = int(re.search(r"column (\d+)", page.get_by_role("alert").text_content())[1])
    assert (line, pointer.index("^")) == (query.split("\n")[1], column - 1)
    before_cursor = page.get_by_label("Query").evaluate("field => field.value.slice(0, field.selectionStart)")
    assert before_cursor == "SELECT * {\n" + line[: pointer.index("^")]
