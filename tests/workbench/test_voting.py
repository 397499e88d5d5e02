"""A vote is cast once, on what was in view, and Undo takes back just that."""

import html
import json
import re

from playwright.sync_api import expect

from tests.server.harness import eventually
from tests.workbench.curator import (
    BOUNCE_MS,
    PLOVER,
    about,
    failing,
    hears,
    keys,
    lose_next_answer,
    press,
    review,
    said,
    slow,
    type_name,
)

ON_PLOVER = ("Åsa", "PloverLight Fladda")


def feedback_quads(server):
    with server.client() as client:
        return sorted(
            client.rows("SELECT ?s ?p (STR(?o) AS ?text) { GRAPH ob:feedback { ?s ?p ?o } }"), key=str
        )


def test_a_newcomer_types_a_name_and_clicks_at_once(page, example):
    page.goto(PLOVER)
    page.get_by_label("Your name").fill("Åsa")
    press(page, "True", delay=250)
    hears(page, "Your vote is true")

    page.goto("/review")
    row = page.locator(".queue > li").nth(2)
    statement = about(row)
    page.get_by_label("Your name").fill("Bo")
    press(row, "False", delay=250)
    hears(page, "Your vote is false")
    assert said(example) == {ON_PLOVER: "true", ("Bo", statement): "false"}


def test_the_place_the_skips_and_undo_survive_going_away_and_back(page, example):
    rows, current = review(page)
    batch = [about(row) for row in rows.all()]
    page.keyboard.type("stje")
    expect(page.locator("#subject")).to_be_visible()
    page.go_back()
    expect(rows.nth(3)).to_be_focused()
    expect(rows.first).to_have_class("skipped")
    page.keyboard.press("f")
    hears(page, "Your vote is false")
    assert said(example) == {("Åsa", batch[1]): "true", ("Åsa", batch[3]): "false"}

    page.go_back()
    page.go_forward()
    expect(rows.nth(4)).to_be_focused()
    page.keyboard.type("su")
    hears(page, "Your skip of")
    assert (len(said(example)), about(current)) == (2, batch[4])
    page.keyboard.type("uuu")
    expect(page.locator(".skipped, [aria-pressed=true], [aria-busy=true]")).to_have_count(0)
    assert (said(example), about(current)) == ({}, batch[0])


def test_undo_restores_what_the_store_held_and_nothing_later(page, example):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(PLOVER)
        type_name(tab)
    press(page, "True")
    hears(page, "Your vote is true")
    other.keyboard.press("f")
    hears(other, "Your vote is false")
    other.keyboard.press("u")
    hears(other, "undone")
    assert said(example) == {ON_PLOVER: "true"}

    type_name(page, "Bo")
    page.keyboard.press("u")
    hears(page, "nothing to undo")
    other.keyboard.press("f")
    hears(other, "Your vote is false")
    type_name(page)
    page.keyboard.press("u")
    hears(page, "changed since")
    assert said(example) == {ON_PLOVER: "false"}

    # A vote from a table comes back as it was, without a date.
    before = feedback_quads(example)
    page.goto("/statement?s=:GannetLight&p=:standsOn&o=:Fladda")
    type_name(page, "ines")
    expect(page.locator("#vote-true")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("t")
    hears(page, "withdrawn")
    assert feedback_quads(example) != before
    page.keyboard.press("u")
    hears(page, "undone")
    assert feedback_quads(example) == before


def test_each_tab_keeps_its_own_name(page, example):
    rows, _ = review(page)
    first = keys(rows)[0]
    page.keyboard.press("t")
    hears(page, "Your vote is true")
    other = page.context.new_page()
    other.goto(PLOVER)
    type_name(other, "Bo")
    press(other, "False")
    hears(other, "Your vote is false")

    page.bring_to_front()
    page.goto(PLOVER)
    expect(page.get_by_label("Your name")).to_have_value("Åsa")
    expect(page.locator("#vote-false")).to_have_attribute("aria-pressed", "false")
    page.goto("/review")
    expect(rows.nth(1)).to_be_focused()
    page.keyboard.type("s" * 9)
    expect(page.locator(".skipped")).to_have_count(0)
    assert first not in keys(rows)


def test_a_double_press_is_one_vote_and_shows_that_it_is_under_way(page, example):
    rows, current = review(page)
    batch = [about(row) for row in rows.all()]
    page.keyboard.type("s" * 9)
    with slow(page, "**/actions"):
        page.keyboard.type("tt")
        expect(current).to_have_attribute("aria-busy", "true")
        hears(page, "Saving")
    # This press comes the moment that the next batch does.
    page.evaluate(
        """async () => {
          while (document.querySelector(".skipped")) await new Promise((go) => setTimeout(go, 5));
          document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "t", bubbles: true}));
        }"""
    )
    hears(page, "did not count")
    assert said(example) == {("Åsa", batch[9]): "true"}

    page.goto(PLOVER)
    with slow(page, "**/actions"):
        press(page, "False", click_count=2)
        page.wait_for_timeout(BOUNCE_MS)
        press(page, "False")
    hears(page, "Your vote is false")
    assert said(example)[ON_PLOVER] == "false"


def test_votes_that_are_under_way_survive_leaving_the_page(page, example):
    rows, _ = review(page)
    batch = [about(row) for row in rows.all()]
    page.route("**/actions", lambda route: None, times=1)
    page.keyboard.type("tf")
    page.goto("/users")
    eventually(lambda: page.get_by_role("status").text_content().startswith("Your vote is false"))
    assert said(example) == {("Åsa", batch[0]): "true", ("Åsa", batch[1]): "false"}


def test_failures_are_told_as_they_happened(page, example):
    page.goto(PLOVER)
    type_name(page)
    with failing(page, "**/actions"):
        press(page, "True")
        hears(page, "may not be saved. The server did not answer.")
    with failing(
        page, "**/actions", lambda route: route.fulfill(status=500, content_type="text/plain", body="Full")
    ):
        press(page, "False")
        hears(page, "is not saved. Full.")
    assert said(example) == {}

    # The vote arrives, its receipt is lost, and then the page cannot be fetched.
    lose_next_answer(page)
    with failing(page, "**/statement?*"):
        press(page, "True")
        hears(page, "could not be brought up to date")
        hears(page, "Your vote is true")
        expect(page.locator("#vote-true")).to_have_attribute("aria-pressed", "true")
    press(page, "Try again")
    expect(page.get_by_role("row", name="Åsa you")).to_be_visible()
    with failing(page, "**/actions"):
        page.keyboard.press("u")
        hears(page, "may not be undone")
    page.keyboard.press("u")
    hears(page, "Your vote is undone")
    assert said(example) == {}


def test_a_vote_on_a_statement_that_was_deleted_meanwhile_can_be_withdrawn(page, example):
    with example.client() as client:
        client.update("INSERT DATA { :PloverLight :standsOn :Fladdda }").json()
        page.goto(PLOVER.replace("Fladda", "Fladdda"))
        client.update("DELETE DATA { :PloverLight :standsOn :Fladdda }").json()
    page.route("**/statement?*", lambda route: route.abort(), times=1)
    page.get_by_label("Your name").fill("Åsa")
    press(page, "True")
    hears(page, "is no longer in the knowledge base")
    assert "0." not in page.get_by_role("status").text_content()
    press(page, "Withdraw your vote")
    hears(page, "withdrawn")
    assert said(example) == {}


def test_the_end_of_the_queue_is_reported_truly_and_can_be_undone(page, example):
    rows, current = review(page)
    # All but a batch are skipped ahead, since a person's pace would take a minute.
    skips = []
    with example.client() as client:
        while batch := dealt(client, skips):
            skips += batch
    assert len(skips) > 60
    left = keys(rows)
    page.evaluate(
        """async (statements) => (await import("/static/session.js")).remember((state) => {
          state.skips = statements.map((statement) => ({by: "Åsa", path: "/review", statement}));
        })""",
        [each for each in skips if each not in left],
    )
    last = about(rows.last)
    page.keyboard.type("s" * 9 + "t")
    expect(page.locator("#end")).to_contain_text(f"but the {len(skips) - 1} statements that you skipped")
    page.wait_for_timeout(BOUNCE_MS)
    page.keyboard.press("u")
    hears(page, "Your vote is undone")
    assert (about(current), said(example)) == (last, {})
    page.keyboard.press("s")
    press(page, "Go through those again")
    expect(rows).to_have_count(10)


def dealt(client, skips):
    body = json.dumps({"skipped": [{"statement": json.loads(each)} for each in skips]})
    text = client.send("POST", "/review", body, "application/json", oxibelief_voter="%C3%85sa").text
    return [html.unescape(each) for each in re.findall('data-statement="(.*?)"', text)]
