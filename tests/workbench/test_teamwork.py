import codecs
import csv
import io

from playwright.sync_api import expect

from oxibelief import KnowledgeBase
from tests.core.support import turtle
from tests.server.harness import Server
from tests.workbench.curator import PLOVER, about, failing, hears, keys, press, review, said, type_name


def test_two_reviewers_at_once_get_different_statements(visit, tmp_path):
    # Nothing follows from any of these, so no second opinion is worth more than a first.
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.load(turtle("".join(f":boat{number} :in :Ness . " for number in range(20))))
    with Server(tmp_path / "kb") as server:
        first, second = (set(keys(review(visit(server.url), name)[0])) for name in ("Di", "Ed"))
    assert len(first) == len(second) == 10 and not first & second


def test_a_sheet_is_downloaded_filled_in_and_loaded(page, example, cli):
    review(page)
    with page.expect_download() as started:
        page.get_by_role("link", name="Download a sheet").click()
    content = started.value.path().read_bytes()
    assert content.startswith(codecs.BOM_UTF8)
    rows, filled = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig")))), io.StringIO()
    writer = csv.DictWriter(filled, [*rows[0], "time"])
    writer.writeheader()
    writer.writerows([rows[0] | {"vote": "yes", "time": "2020-01-01T00:00:00Z"}, *rows[1:]])
    cli("load", example.folder, "-", "--format", "csv", stdin=filled.getvalue())
    assert [(name, vote) for (name, _), vote in said(example).items()] == [("Åsa", "true")]


def test_unsure_is_remembered_and_casts_no_vote(page, example):
    rows, current = review(page)
    statement, figure = about(current), current.locator(".figure").text_content()
    page.keyboard.press("?")
    hears(page, f"is at {figure}")
    assert said(example) == {("Åsa", statement): "Unsure"}

    later = page.context.new_page()
    assert keys(rows)[0] not in keys(review(later)[0])
    rows.first.get_by_role("link").click()
    expect(page.get_by_role("row", name="Åsa you")).to_contain_text("is unsure")
    expect(page.locator("#vote-unsure")).to_have_attribute("aria-pressed", "true")


def test_a_comment_survives_a_failure_and_is_seen_by_others(page, visit, example):
    text = "It's <b>not</b> on the chart\nof 1871"
    page.goto(PLOVER)
    type_name(page)
    page.keyboard.press("c")
    page.keyboard.type(text)
    with failing(page, "**/actions"):
        press(page, "Save")
        hears(page, "may not be saved")
    press(page, "Comment")
    page.keyboard.press("Control+Enter")
    hears(page, "Your comment is saved")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert said(example) == {}

    other = visit(example.url + PLOVER)
    expect(other.locator("#comments .prose")).to_have_text(text)
    other.locator("#comments").get_by_role("link", name="Åsa").click()
    expect(other.locator(".rows .prose")).to_have_text(text)
    page.bring_to_front()
    page.keyboard.press("u")
    expect(page.locator("#comments")).to_have_count(0)
