"""Finding one's way through long lists, voters and awkward text."""

import pytest
from playwright.sync_api import expect

from tests.workbench.curator import PRESS_MS, hears, press, review

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True}


@pytest.fixture
def reader(visit, archive):
    return visit(archive.url + "/editor")


def follow(page, name):
    page.get_by_role("link", name=name).first.click(delay=PRESS_MS)


def submit(page, label, text):
    with page.expect_navigation():
        page.get_by_label(label).fill(text)
        page.keyboard.press("Enter")


def test_a_voter_has_a_page_that_shows_where_they_differ(reader):
    submit(reader, "Search by name", "jorgen")
    follow(reader, "Jørgen")
    expect(reader.locator(".row")).to_have_count(40)
    follow(reader, "Differing from the result")
    expect(reader.locator(".row .statement")).to_have_text([":quiz :answer 6"])
    expect(reader.locator(".row .tag")).to_have_text("voted false")
    follow(reader, ":quiz :answer 6")
    follow(reader, "coin")
    expect(reader.get_by_role("heading", level=1)).to_contain_text("close to guessing")
    reader.goto("/resource?term=urn:oxibelief:user:ana")
    expect(reader.get_by_role("heading", level=1)).to_have_text("ana")


def test_the_voters_table_is_paged_sorted_and_filtered(reader):
    follow(reader, "Voters")
    names = reader.locator("#voters tbody th a")
    follow(reader, "Next")
    expect(names).to_have_count(4)
    follow(reader, "Overall")
    expect(names.first).to_have_text("coin")
    follow(reader, "Overall")
    expect(names.first).to_have_text("ana")
    submit(reader, "Filter by name", "guest4")
    expect(names).to_have_count(11)
    reader.goto("/users?show=unreliable")
    expect(names).to_have_text(["coin"])


def test_every_consequence_and_finding_can_be_reached(reader):
    reader.goto("/statement?s=:Person&p=rdfs:subClassOf&o=:Agent")
    follow(reader, "See all 130")
    seen = set()
    for last in (50, 100, 130):
        expect(reader.locator(".pager")).to_contain_text(f"–{last} of 130")
        seen |= set(reader.locator(".card .statement").all_text_contents())
        if last < 130:
            follow(reader, "Next")
    assert seen == {f":p{n} is an :Agent" for n in range(130)}
    submit(reader, "Filter by name", "p12")
    expect(reader.locator(".card .row")).to_have_count(11)

    follow(reader, "Findings")
    follow(reader, "See all 130")
    follow(reader, "Next")
    follow(reader, "Next")
    expect(reader.locator(".findings > li")).to_have_count(30)
    submit(reader, "Filter by name", "p129")
    expect(reader.locator(".findings > li")).to_have_count(1)


def test_a_statement_shows_the_votes_behind_it_and_the_findings_that_it_is_in(page, reader):
    page.goto("/statement?s=:CurlewLight&p=:within&o=:NorthIsles")
    expect(page.locator("#premises li", has_text=":CurlewLight :standsOn :Holm")).to_contain_text(
        "ines voted true"
    )
    expect(page.get_by_text("Nobody has judged")).to_have_count(0)
    expect(page.locator("#findings")).to_have_count(0)
    page.goto("/statement?s=:GannetLight&p=:firstLit&o=1821")
    expect(page.locator("#findings .statement").first).to_have_text(":GannetLight :firstLit 1871")
    reader.goto("/statement?s=:Hen&p=rdfs:subClassOf&o=:Egg")
    expect(reader.locator("#findings .statement").first).to_have_text(":Egg is a subclass of :Hen")


def test_text_is_shown_in_the_readers_language_with_its_tag_and_folded(reader, visit, archive):
    reader.goto("/resource?term=:city")
    names = reader.locator(".statement", has_text="Paris").all_text_contents()
    assert sorted(names) == [":city :called “Paris”@de", ":city :called “Paris”@fr"]
    near = reader.locator(".statement", has_text="near").all_text_contents()
    assert sorted(near) == [f":city <http://{host}.example/near> :sea" for host in "ab"]
    follow(reader, "Ålesund")
    expect(reader.locator("#subject")).to_be_in_viewport(ratio=1)
    reader.get_by_role("heading", level=1).get_by_role("link").last.click()
    reader.locator("summary").click()
    assert reader.locator("details").inner_text().count("Ålesund") == 3_750

    for locale, words in [
        ("en-GB", ":Margherita is a subclass of (:hasTopping some cheese)"),
        ("de-CH", ":Margherita is a subclass of (:hasTopping some Käse)"),
        ("pt-BR", "Margarida is a subclass of (:hasTopping some cheese)"),
    ]:
        page = visit(archive.url + "/resource?term=:Margherita", locale=locale)
        expect(page.locator(".statement", has_text="subclass")).to_have_text(words)
    page.goto("/editor")
    page.get_by_label("Query").fill("SELECT ?class { :Margherita rdfs:subClassOf ?class }")
    press(page, "Run")
    expect(page.locator("#results td")).to_have_text("(:hasTopping some cheese)")


def test_search_forgives_letters_and_quotes(reader):
    for query, found in [("sorensen", "Sørensen"), ("strasse", "Straße"), ('"Curlew Light"', ":CurlewLight")]:
        submit(reader, "Search by name", query)
        expect(reader.locator(".hits a")).to_have_text([found])


def test_on_a_phone_the_main_thing_is_in_view_and_stays_put(visit, example, browser):
    page = visit(example.url + "/statement?s=:CurlewLight&p=:within&o=:NorthIsles", **PHONE)
    box = page.locator(".drawing .focus").bounding_box()
    assert 0 < box["x"] < 360 - box["width"]
    assert len({link.bounding_box()["y"] for link in page.locator(".top nav a").all()}) == 1
    page.goto("/users")
    expect(page.locator("#voters tbody tr").first.locator(".figure").last).to_be_in_viewport(ratio=1)

    rows, _ = review(page)
    rows.nth(3).evaluate("row => row.scrollIntoView({block: 'end'})")
    places = [row.bounding_box() for row in rows.all()]
    button = rows.nth(3).get_by_role("button", name="False").bounding_box()
    # Playwright's taps do not reach Firefox.
    touch = page.mouse.click if browser.browser_type.name == "firefox" else page.touchscreen.tap
    touch(button["x"] + 10, button["y"] + 10)
    expect(rows.nth(3).locator(".was")).to_contain_text("was")
    assert [row.bounding_box() for row in rows.all()] == places
    expect(page.locator("#undo")).to_be_in_viewport()
    press(page, "Undo")
    hears(page, "undone")
