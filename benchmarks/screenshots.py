"""Pictures of every page of the workbench, to be looked at: `python -m benchmarks.screenshots DATA OUT`.

The stores are the DBpedia sample, pizza.owl with a rule and a few mistakes, and ontology matchers' claims.
It fails if a page throws, or is wider than its screen. Without arguments it remakes docs/workbench.png.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from playwright.sync_api import expect

from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from tests.core.support import turtle
from tests.server.harness import Server
from tests.workbench.browsers import PATIENCE_MS, launched

ROOT = Path(__file__).parents[1]
SCREENS = {"desktop": {"width": 1180, "height": 840}, "phone": {"width": 375, "height": 700}}
TALLEST = 1_700
PIZZA = "https://raw.githubusercontent.com/owlcs/pizza-ontology/refs/heads/master/pizza.owl#"
DINNER = f"""
PREFIX : <{PIZZA}>
:lunch a :Margherita {{| ob:prior 0.8 |}} ; :hasTopping :ham ; :hasBase :thin, :deep .
:ham a :HamTopping {{| ob:prior 0.6 |}} . :thin a :ThinAndCrispyBase . :deep a :DeepPanBase .
:hot rdfs:label "A hot topping makes a hot pizza" ; ob:strength 0.9 ; ob:construct
    "CONSTRUCT {{ ?p a :HotPizza }} WHERE {{ ?p :hasTopping ?t . ?t a :JalapenoPepperTopping }}" .
:dinner :hasTopping :chilli . :chilli a :JalapenoPepperTopping .
"""


def statement(*triple, page="statement"):
    return f"/{page}?" + urlencode(dict(zip("spo", triple, strict=True)))


def check_a_sample(kb, size):
    """With made-up verdicts, since only the look of the audit matters here."""
    drawn = [each.triple for each in kb.sample(size + 15, seed=1).statements[:size]]
    for place, triple in enumerate(drawn):
        kb.vote(*triple, kb.confidence(*triple) > 0.5 and place % 25 > 0, by="lead", kind="verdict")


def dbpedia(kb, data):
    kb.load(*(data / "dbpedia" / name for name in ("ontology.nt", "facts.nt", "votes.csv")))
    check_a_sample(kb, 60)
    person, place = "<http://dbpedia.org/resource/Domaine_Rouse>", "<http://dbpedia.org/resource/Stretford>"
    ontology = "<http://dbpedia.org/ontology/{}>".format
    fact, axiom = (
        (person, ontology("birthPlace"), place),
        (ontology("birthPlace"), v.DOMAIN, ontology("Person")),
    )
    kb.comment(*fact, "This is how a comment looks.", by="lead")
    return {
        "search": "/search?q=john",
        "resource": "/resource?" + urlencode({"term": person}),
        "fact": statement(*fact),
        "inferred": statement(person, "a", ontology("Agent")),
        "axiom": statement(*axiom),
        "consequences": statement(*axiom, page="consequences"),
        "missing": statement(person.replace("Rouse", "Rose"), *fact[1:]),
        "property": "/resource?" + urlencode({"term": fact[1], "role": "predicate"}),
        "voter": "/user?term=w40",
    }


def pizza(kb, data):
    kb.load(data / "ontologies/pizza.owl", turtle(DINNER))
    kb.vote_many([(":ham", "a", ":HamTopping", name != "cy", name) for name in ("ana", "bo", "cy")])
    dishes = [f":dish{n}" for n in range(30)]  # a third of which have a topping, and yet are no pizza
    kb.update(f"INSERT DATA {{ {' '.join(f'{dish} :hasTopping {dish}top .' for dish in dishes)} }}")
    kb.vote_many([(dish, ":hasTopping", f"{dish}top", True, "ana", "verdict") for dish in dishes])
    kb.vote_many([(dish, "a", ":Pizza", n % 3 > 0, "ana", "verdict") for n, dish in enumerate(dishes)])
    return {
        "search": "/search?q=cheese",
        "axioms": "/rates?show=axiom",
        "generalisation": statement(":hasTopping", v.DOMAIN, ":Pizza"),
        "resource": "/resource?term=:Margherita",
        "fact": statement(":lunch", "a", ":Margherita"),
        "inferred": statement(":lunch", "a", ":MeatyPizza"),
        "rule": statement(":dinner", "a", ":HotPizza"),
        "axiom": statement(":hasBase", "a", v.FUNCTIONAL_PROPERTY),
        "voter": "/user?term=cy",
    }


def extractors(kb, data):
    kb.load(data / "fusion/conference-2018/claims.csv.gz", covers="everything")
    check_a_sample(kb, 100)
    return {
        "fact": statement(*kb.review(1)[0].statement.triple),
        "scores": "/rates?show=score",
        "source": "/user?" + urlencode({"term": next(e.term.text for e in kb.rates() if e.kind == "score")}),
    }


STORES = {each.__name__: each for each in (dbpedia, pizza, extractors)}
EVERYWHERE = {
    "overview": "/",
    "band": "/statements?band=4",
    "review": "/review",
    "findings": "/findings",
    "voters": "/users",
    "learned": "/rates",
    "audit": "/audit",
    "checks": "/audit/queue",
    "query": "/editor",
}


def photograph(browser, url, pages, stem):
    page = browser.new_context(base_url=url).new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: problems.append(f"{page.url}: {error}"))
    problems = []
    for name, path in pages.items():
        for screen, size in SCREENS.items():
            page.set_viewport_size(size)
            if page.goto(path).status != (404 if name == "missing" else 200):
                problems.append(f"{path} is not as expected")
            expect(page.locator("#loading")).to_have_count(0)
            if name == "query":
                page.get_by_role("button", name="Run").click()
                expect(page.locator("#results")).to_be_visible()
            if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
                problems.append(f"{path} is wider than a {screen}")
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                clip = {"x": 0, "y": 0, "width": size["width"], "height": TALLEST}
                page.screenshot(path=f"{stem}-{name}-{screen}-{scheme}.png", full_page=True, clip=clip)
    return problems


def picture_for_the_docs(browser, folder):
    with KnowledgeBase(folder) as kb:
        kb.load(ROOT / "ontologies/example.ttl", ROOT / "ontologies/example-votes.csv")
    with Server(folder) as server:
        page = browser.new_page(viewport=SCREENS["desktop"])
        page.goto(server.url + statement(":PloverLight", ":within", ":NorthIsles"), timeout=PATIENCE_MS)
        page.screenshot(path=ROOT / "docs/workbench.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("out", type=Path, nargs="?", default=Path("screenshots"))
    parser.add_argument("--stores", nargs="+", choices=STORES, default=STORES)
    options, problems = parser.parse_args(), []
    with TemporaryDirectory() as scratch, launched() as browser:
        if not options.data:
            return picture_for_the_docs(browser, Path(scratch) / "kb")
        for name in options.stores:
            with KnowledgeBase(Path(scratch) / name) as kb:
                pages = EVERYWHERE | STORES[name](kb, options.data / "data")
            with Server(Path(scratch) / name) as server:
                problems += photograph(browser, server.url, pages, options.out / name)
    raise SystemExit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
