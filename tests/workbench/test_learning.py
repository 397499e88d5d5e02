"""The pages show what Python says has been learned."""

import pytest
from playwright.sync_api import expect

from oxibelief import KnowledgeBase
from tests.core.support import turtle
from tests.learning.support import rule, share_true
from tests.learning.test_showing import extracted
from tests.server.harness import Server


def test_a_priors_terms_a_sources_curve_and_the_rates(visit, tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.load(turtle(":q rdfs:range :C . " + "".join(f":a :q :b{n} . " for n in range(40))))
        triples = extracted(kb)
        rule(kb, [(":a", ":q", f":b{n}") for n in range(40)], True)
        rule(kb, [(f":b{n}", "a", ":C") for n in range(40)], share_true(40, 0.25))
        account, rates = kb.explain(*triples[-1]).account, kb.rates()
    source, *bands = (each.rate.mean for each in rates if each.name == "scorer")
    (axiom,) = (each.rate.mean for each in rates if each.kind == "axiom")

    with Server(tmp_path / "kb") as server:
        page = visit(server.url + "/statement?s={}&p={}&o={}".format(*triples[-1]))
        expect(page.get_by_role("row", name="was learned from")).to_contain_text(f"{account.prior:.3f}")
        weights = map(float, page.locator(".part .number").all_text_contents())
        assert sum(weights) == pytest.approx(sum(part.weight for part in account.prior_parts), abs=0.03)

        page.get_by_role("link", name="Voters").click()
        row = page.locator("#sources").get_by_role("row", name="scorer")
        expect(row.locator(".figure")).to_have_text(f"{source:.2f}")
        expect(row.locator(".sparkline rect")).to_have_count(len(bands))
        row.get_by_role("link").click()
        expect(page.locator("#precision")).to_contain_text(f"{source:.3f}")
        expect(page.locator("#scores .figure")).to_have_text([f"{each:.2f}" for each in bands])

        page.go_back()
        page.get_by_role("link", name="What has been learned").click()
        page.get_by_role("link", name="Axioms").click()
        expect(page.locator("#rates .figure")).to_have_text(f"{axiom:.2f}")
        page.get_by_role("link", name=":q has the range :C").click()
        expect(page.locator(".learned")).to_contain_text(f"held in about {axiom:.0%} of the 40 cases")
        page.get_by_role("link", name=":q", exact=True).click()
        expect(page.locator(".learned")).to_contain_text("of the 40 asserted statements of this property")
