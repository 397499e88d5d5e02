"""Queries that are answered from the order of the confidences, beside the same on plain Oxigraph."""

import random
from collections import Counter

import pytest
from pyoxigraph import QueryResultsFormat

from oxibelief import KnowledgeBase
from oxibelief.sparql import query
from oxibelief.sparql.ranked import answering, joining, listing
from oxibelief.store import model
from oxibelief.store.publishing import publisher
from tests.core.support import turtle

THINGS = [f":x{n}" for n in range(9)]
VALUES = [*THINGS, "3", '"a\\tb\\n"@en', "0.5e0"]
PRIORS = ["0.2", "0.5", "0.5", "0.000001", "0.9", "1", "0.37"]


def facts(chance, count):
    def fact():
        subject, value = chance.choice([*THINGS, "_:a", "_:b"]), chance.choice([*VALUES, "_:a"])
        prior = f"{{| ob:prior {chance.choice(PRIORS)} |}}" if chance.random() < 0.7 else ""
        return f"{subject} {chance.choice([':p', ':p', ':q', ':r', 'a'])} {value} {prior} ."

    return "\n".join(fact() for _ in range(count))


def edit(kb, chance):
    triple = chance.choice(THINGS), chance.choice([":p", ":q"]), chance.choice(THINGS)
    kb.update(f"INSERT DATA {{ {facts(chance, 3)} :new{chance.randrange(99)} :p :x1 . :x2 :fresh :x3 }}")
    kb.update(f"DELETE WHERE {{ {chance.choice(THINGS)} :p ?o }}")
    kb.vote(*triple, chance.random() < 0.5, by="ana")


class Question:
    """A random query, and its slow twin: every row in order, with the keys of that order."""

    def __init__(self, chance):
        pick = chance.choice
        triple = "?s", pick([":p", ":p", "?p", ":q", "rdf:type", ":fresh"]), pick(["?o", "?o", "?o", ":x1"])
        call = pick(["ob:confidence({}, {}, {})", "ob:confidence(<<( {} {} {} )>>)"]).format(*triple)
        joins = [
            "?s :q ?z .",
            "?o :r ?z .",
            "?z :q ?s . ?z ?w ?o .",
            "?s a :x1 .",
            "?s :q [] .",
            "?z :r ?z .",
        ]
        joins += ["?s :q 3 .", "?s :none ?z .", "?s :q+ ?z .", "?s :q/:r ?z ."]
        tails = [
            "OPTIONAL { ?s :r ?y }",
            "OPTIONAL { ?o :q ?y FILTER(?c > 0.3) }",
            "?s :r ?y .",
            "BIND(1 AS ?y)",
        ]
        tails += ["FILTER(isIRI(?s))", "FILTER NOT EXISTS { ?s :r ?o }", "MINUS { ?s a :x2 }"]
        tails += ["OPTIONAL { ?s :r ?y } ?y :q ?s .", "?s :r ?y BIND(ob:confidence(?s, :r, ?y) AS ?d)"]
        tests = ["?c > 0.5", "?c>=0.5", "?c<.5", "0.37 >= ?c", "?c = 0.8", "?c<1 && ?c > 1e-6", "?c != 0.5"]
        tests += [
            f"{call} <= 0.2",
            "?c < 0.3 || ?c > 0.8",
            "?c > 0.3 && ?s != :x1",
            "?c > 2",
            "?c > 0.4 + 0.1",
        ]
        join, tail = (pick(options) if chance.random() < 0.4 else "" for options in (joins, tails))
        test = f"FILTER({pick(tests)})" if chance.random() < 0.5 else ""
        before, after = pick([(join, ""), ("", join)])
        form = pick(["bind", "bind", "annotation", "select"])
        note, bind = "{| ob:confidence ?c |}" * (form == "annotation"), f"BIND({call} AS ?c)"

        def pattern(note, bind):
            return f"{{ {before} {' '.join(triple)} {note} . {after} {bind} {tail} {test} }}"

        self.names = pick(
            [["?s", "?c"], ["?c", "?o", "?s"], ["?o", "?y", "?c"], ["?s", "?p", "?o", "?c"], ["*"]]
        )
        self.names = ["?s", "?o", "?c"] if form == "select" else self.names
        columns = " ".join(self.names).replace("?c", f"({call} AS ?c)" if form == "select" else "?c")
        self.order = pick(["DESC(?c)", "DESC(?c)", "?c", "ASC(?c)", f"DESC({call})", "DESC(?c) ?s", "?s", ""])
        head = f"SELECT {pick(['', '', 'DISTINCT'])} {columns}"
        order = f"ORDER BY {self.order}" * bool(self.order)
        self.whole = f"{head} {pattern(note, bind * (form == 'bind'))} {order}"
        self.twin = f"{head} {pattern('', bind * (form != 'select'))} {order}"
        self.limit, self.offset = pick([None, 0, 1, 3, 3, 10, 200]), pick([0, 0, 2, 15])

    def page(self, offset):
        return f"{self.whole} {'' if self.limit is None else f'LIMIT {self.limit}'} OFFSET {offset}"

    def keys(self, rows):
        by_subject = self.order.endswith("?s") and ("?s" in self.names or "*" in self.names)
        return [(row["c"] if self.order not in ("?s", "") else None, by_subject and row["s"]) for row in rows]


def plainly(kb, text, **options):
    return kb.reader().store.query(text, **kb.query_options | options)


@pytest.fixture
def paths(monkeypatch):
    """Counts how ranked queries were answered. Even the smallest leave the plain path."""
    counts, listings = Counter(), []

    def counted(shape, *arguments, sees_all):
        listings.clear()
        results = answering.ranked_results(shape, *arguments, sees_all=sees_all)
        way = "listed" if sum(len(block.triples) for block in shape.blocks) == 1 else "joined"
        counts["plain" if results is None else way if listings else "fed"] += 1
        return results

    monkeypatch.setattr(query, "ranked_results", counted)
    for module in (answering, joining):
        monkeypatch.setattr(module, "listed", lambda *given: listings.append(1) or listing.listed(*given))
    monkeypatch.setattr(listing, "_CHUNK_ROWS", 7)
    for name, value in {"FEWEST_LISTED": 0, "ROUND": 0, "FED_SHARE": 30, "SCANNED_SHARE": 100}.items():
        monkeypatch.setattr(answering, name, value)
    return counts


@pytest.mark.parametrize("seed", range(3))
def test_random_ranked_queries_agree_with_the_plain_path(kb, paths, monkeypatch, seed):
    monkeypatch.setattr(model, "SMALL_STORE", 0)
    monkeypatch.setattr(publisher, "_LARGEST_OVERLAY", 0)
    chance = random.Random(seed)
    kb.load(turtle(":r rdfs:subPropertyOf :q ." + facts(chance, 150)))
    kb.configure(views="0.5")
    monkeypatch.setattr(publisher, "_LARGEST_OVERLAY", 10_000)
    for step in range(240):
        monkeypatch.setattr(answering, "SIEVE_SHARE", chance.choice([1, 3, 100]))
        if step % 60 == 59:
            edit(kb, chance)
        asked, threshold = Question(chance), chance.choice([None, None, None, 0.5])
        view = {"default_graph": query.to_graph("<urn:oxibelief:above:0.5>")} if threshold else {}
        twin, found = (
            plainly(kb, asked.twin, **view),
            kb.query(asked.page(asked.offset), min_confidence=threshold),
        )
        assert found.variables == twin.variables, asked.whole
        every, rows = list(twin), list(found)
        expected = every[asked.offset :][: asked.limit]
        assert asked.keys(rows) == asked.keys(expected), asked.page(asked.offset)
        assert not Counter(map(tuple, rows)) - Counter(map(tuple, every)), asked.whole
        if asked.limit == 10 and len(every) < 80:
            pages = [kb.query(asked.page(at), min_confidence=threshold) for at in range(0, len(every), 10)]
            assert Counter(tuple(row) for page in pages for row in page) == Counter(map(tuple, every))
    assert paths["listed"] > 10 and paths["fed"] > 40


def test_random_joins_of_arrays_agree_with_the_plain_path(kb, paths, monkeypatch):
    monkeypatch.setattr(model, "SMALL_STORE", 0)
    monkeypatch.setattr(publisher, "_LARGEST_OVERLAY", 0)
    chance = random.Random(0)
    pick = chance.choice
    kb.load(turtle(":r rdfs:subPropertyOf :q ." + facts(chance, 100)))
    monkeypatch.setattr(publisher, "_LARGEST_OVERLAY", 10_000)

    def pattern():
        subject, value = (
            pick(["?s", "?s", "?o", "?y", "[]"]),
            pick(["?s", "?o", "?y", "?z", "?c", "[]", ":x1"]),
        )
        return f"{subject} {pick([':p', ':q', ':r', 'a', '?p', ':fresh'])} {value} ."

    for step in range(300):
        monkeypatch.setattr(answering, "JOINED_PER_ROW", pick([5, 500, 500]))
        monkeypatch.setattr(joining, "TRIED_SHARE", pick([0, 1, 4]))
        monkeypatch.setattr(joining, "WHOLE_SHARE", pick([1, 32, 32]))
        if step % 75 == 74:
            edit(kb, chance)
        triple = "?s", pick([":p", ":q", "?p"]), pick(["?o", "?o", ":x1"])
        ranked = f"{' '.join(triple)} . BIND(ob:confidence({', '.join(triple)}) AS ?c)"
        others = " ".join(pattern() for _ in range(pick([1, 2, 2, 3])))
        head = f"SELECT {pick(['', '', 'DISTINCT'])} {pick(['*', '*', '?s ?c', '?c ?y ?s'])}"
        body = f"{ranked} {others} {pick(['', '', 'FILTER(?c > 0.4)'])}"
        text = f"{head} {{ {body} }} ORDER BY {pick(['?c', 'DESC(?c)'])}"
        every, size = list(plainly(kb, text)), pick([2, 7, 10_000])
        if len(every) < 15 * size:
            pages = (kb.query(f"{text} LIMIT {size} OFFSET {at}") for at in range(0, len(every) + 1, size))
            rows = [row for page in pages for row in page]
            assert [row["c"] for row in rows] == [row["c"] for row in every], text
            assert Counter(map(tuple, rows)) == Counter(map(tuple, every)), text
    assert paths["joined"] > 50 and paths["fed"] > 50


def test_an_aggregate_or_an_update_reads_only_what_its_filter_allows(kb, paths):
    kb.load(turtle(facts(random.Random(0), 100)))
    pattern = "{ ?s :p ?o BIND(ob:confidence(?s, :p, ?o) AS ?c) FILTER(?c < 0.5) }"
    counting = f"SELECT ?s (COUNT(*) AS ?n) {pattern} GROUP BY ?s ORDER BY DESC(?n) ?s LIMIT 3"
    assert list(kb.query(counting)) == list(plainly(kb, counting))
    doubtful = len(list(plainly(kb, f"SELECT * {pattern}")))
    assert kb.update(f"DELETE {{ ?s :p ?o }} WHERE {pattern}").removed == doubtful > 3
    assert paths == {"fed": 1, "listed": 1}


def test_the_best_of_many_are_found_without_weighing_them_all(tmp_path, monkeypatch):
    text = "".join(
        f":s{n} :p :o{n % 50} {{| ob:prior {(n + 1) / 4000} |}} ; a :C{n % 2} ." for n in range(4000)
    )
    with KnowledgeBase(tmp_path) as kb:
        kb.load(turtle(text))
    with KnowledgeBase(tmp_path) as kb:
        calls, functions = [], kb.reader().functions
        for name, function in functions.items():
            functions[name] = lambda *terms, function=function: calls.append(None) or function(*terms)
        for pattern, best in (("", b"s3999,1"), ("; a :C0 FILTER(isIRI(?s))", b"s3998,0.99975")):
            ranked = (
                f"SELECT ?s ?c {{ ?s :p ?o {{| ob:confidence ?c |}} {pattern} }} ORDER BY DESC(?c) LIMIT 5"
            )
            lines = kb.query(ranked).serialize(format=QueryResultsFormat.CSV).splitlines()
            assert (len(lines), lines[1]) == (6, b"http://example.org/" + best)
        assert 0 < len(calls) < 20


def test_a_ranking_that_is_being_read_keeps_its_generation(kb, paths):
    kb.load(turtle("".join(f":s{n} :p :o ." for n in range(30))))
    rows = kb.query("SELECT ?c { ?s :p ?o BIND(ob:confidence(?s, :p, ?o) AS ?c) } ORDER BY ?c")
    kb.update("CLEAR ALL")
    assert [row["c"].value for row in rows] == ["0.8"] * 30
