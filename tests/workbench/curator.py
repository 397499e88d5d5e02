"""What a person does in the workbench, at a person's pace, and what the network does to it."""

import json
import re
from contextlib import contextmanager
from urllib.parse import unquote

from playwright.sync_api import expect

PLOVER = "/statement?s=:PloverLight&p=:standsOn&o=:Fladda"
PRESS_MS = 80
BOUNCE_MS = 420  # after which a press is no longer taken for a slip of the hand


def type_name(page, name="Åsa"):
    page.bring_to_front()
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def sign_in(page, name, secret):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Password or token").fill(secret)
    press(page, "Sign in")


def press(within, name, **options):
    within.get_by_role("button", name=name, exact=True).click(**{"delay": PRESS_MS, **options})


def hears(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def said(server, kind="vote"):
    """What the test has said, by name and by the local names of a statement's subject and object."""
    with server.client() as client:
        rows = client.rows(
            f"SELECT ?by (SUBJECT(?t) AS ?s) (OBJECT(?t) AS ?o) ?value "
            f"{{ GRAPH ob:feedback {{ ?r rdf:reifies ?t ; ob:{kind} ?value ; ob:by ?by ; ob:at ?time }} }}"
        )
    return {(_local(by), f"{_local(s)} {_local(o)}"): _local(value) for by, s, o, value in rows}


def about(row):
    """A row's statement, as `said` names it."""
    subject, _, object_ = json.loads(row.get_attribute("data-statement"))
    return " ".join(
        _local(term.split('"')[1] if term[0] == '"' else term.strip("<>")) for term in (subject, object_)
    )


def keys(rows):
    return [row.get_attribute("data-statement") for row in rows.all()]


def _local(text):
    return unquote(re.split("[/#:]", text)[-1])


def review(page, name="Åsa"):
    """The rows of the queue, and the current one."""
    page.goto("/editor")
    type_name(page, name)
    page.get_by_role("link", name="Review").click()
    rows = page.locator(".queue > li")
    expect(rows.first).to_be_focused()
    return rows, page.locator(".queue > [aria-current=true]")


@contextmanager
def slow(page, pattern):
    """Requests wait until the block ends."""
    held, is_slow = [], True
    page.route(pattern, lambda route: held.append(route) if is_slow else route.continue_())
    yield
    is_slow = False
    for route in held:
        route.continue_()


def lose_next_answer(page):
    """The request reaches the server all the same."""
    page.evaluate(
        """() => {
          const real = fetch;
          window.fetch = (...asked) => {
            window.fetch = real;
            return real(...asked).then(() => Promise.reject(new TypeError("Failed to fetch")));
          };
        }"""
    )


@contextmanager
def failing(page, pattern, fail=lambda route: route.abort()):
    page.route(pattern, fail)
    yield
    page.unroute(pattern)
