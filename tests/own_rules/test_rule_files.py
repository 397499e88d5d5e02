"""Rules on their way into a store and out of it: query files, prefixes, exports and refusals."""

import gzip
from io import BytesIO

import pytest
from pyoxigraph import Store

from oxibelief import InputError, KnowledgeBase
from oxibelief.store.evidence.user_rules import user_rules
from tests.core.support import HEADER, contents, rows, turtle

HOMES = "CONSTRUCT { ?x :livesIn ?z } WHERE { ?x :livesIn ?y . ?y :within ?z }"
NO_LOOPS = "ASK { ?x :within ?x }"
DECLARED = """SELECT ?rule ?kind ?strength {
    ?rule ?kind [] VALUES ?kind { ob:construct ob:forbid } OPTIONAL { ?rule ob:strength ?strength } }"""


def rules(kb):
    tables = kb.tables
    return user_rules(tables.quads, tables.terms, tables.configuration)


def written(folder, name, text):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def test_a_query_file_is_one_rule_that_its_next_version_replaces(kb, tmp_path):
    file = written(tmp_path, "homes.rq", f"# Strength in numbers\n# strength: 0.9\n{HOMES}\n")
    assert kb.load(file).notes == (f"{file} is the rule <urn:oxibelief:rule:homes>",)
    assert [(rule.name, rule.strength) for rule in rules(kb)] == [("<urn:oxibelief:rule:homes>", 0.9)]
    again = kb.load(file)
    assert (again.added, again.removed, again.notes) == (0, 0, ())

    report = kb.load(written(tmp_path, "homes.rq", NO_LOOPS), graph=":rules")
    assert "replaces the constraint" in report.notes[0]
    assert rows(kb, DECLARED) == [("<urn:oxibelief:rule:homes>", "ob:forbid", "")]

    kb.update("INSERT DATA { <urn:oxibelief:rule:homes> ob:strength 0.5 }")
    assert kb.load(file, graph=":rules").removed == 0
    assert [(rule.conclusion, rule.strength) for rule in rules(kb)] == [(None, 0.5)]


@pytest.mark.parametrize(
    "content",
    [
        f"#strength=90%\r\n{HOMES}\r\n".encode("utf-8-sig"),
        f"# ob:strength 0.9\n{HOMES}".encode("utf-16"),
        gzip.compress(f"PREFIX : <http://example.org/>\n#+ strength: 0,9\n{HOMES.lower()}".encode()),
    ],
)
def test_a_rule_from_a_pipe_is_known_by_its_start(kb, content):
    kb.load(BytesIO(content), BytesIO(NO_LOOPS.encode()))
    assert {(rule.strength, len(rule.premises)) for rule in rules(kb)} == {(0.9, 2), (None, 1)}


def test_a_folder_gives_its_rules_the_prefixes_of_its_data_and_leaves_other_queries_out(tmp_path):
    written(tmp_path, "a homes.RQ", HOMES)
    written(tmp_path, "data.ttl", HEADER + ":ana :livesIn :Ulm .")
    written(tmp_path, "queries/all.sparql", "SELECT * { ?s ?p ?o }")
    with KnowledgeBase() as kb:
        assert "all.sparql was left out" in kb.load(tmp_path).notes[0]
        assert [rule.name for rule in rules(kb)] == ["<urn:oxibelief:rule:a%20homes>"]
        written(tmp_path, "queries/a homes.rq", NO_LOOPS)
        with pytest.raises(InputError, match="rename one"):
            kb.load(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT * { ?s ?p ?o }", "neither a CONSTRUCT nor an ASK"),
        ("", "neither a CONSTRUCT nor an ASK"),
        ("ASK {\n ?x :p ?y\n OPTIONAL { ?y :p ?z } }", "OPTIONAL at line 3"),
        (f"# strength: 1.5\n{HOMES}", "from 0 to 1, not '1.5'"),
        (f"# strength: 0.5\n# strength: 0.6\n{HOMES}", "two strengths"),
    ],
)
def test_a_bad_query_file_is_refused_by_name_or_skipped(kb, tmp_path, text, message):
    file, before = written(tmp_path, "bad.rq", text), contents(kb.store)
    with pytest.raises(InputError, match=rf"bad\.rq .*{message}"):
        kb.load(turtle(":a :p :b ."), file)
    assert contents(kb.store) == before
    report = kb.load(turtle(":a :p :b ."), file, skip_bad=True)
    assert (report.added, len(report.skipped)) == (1, 1)


@pytest.mark.parametrize(
    ("update", "message"),
    [
        ('INSERT DATA { :r ob:construct "CONSTRUCT { ?x :p ?z } { ?x :q ?y }" }', r"rule :r is refused.*\?z"),
        (f'INSERT DATA {{ :r ob:forbid "{HOMES}" }}', "constraint :r is refused.*CONSTRUCT"),
        ('INSERT DATA { [ rdfs:label "mine" ; ob:forbid "ASK {" ] }', '"mine" is refused. Syntax error'),
        ("INSERT DATA { :r ob:construct :text }", "ob:construct must be the text of a CONSTRUCT"),
        ("INSERT DATA { :homes ob:strength 1.1 }", "ob:strength must be a number from 0 to 1"),
        ("INSERT DATA { :homes ob:strength 0.8 }", "strengths 0.8 and 0.9"),
        (
            'DELETE WHERE { GRAPH ob:settings { ?iri ob:prefix "" } }',
            "homes> would stop working.*prefix ':'",
        ),
    ],
)
def test_a_change_that_spoils_a_rule_changes_nothing(kb, update, message):
    kb.load(turtle(f':homes ob:construct "{HOMES}" ; ob:strength 0.9 .'))
    before = contents(kb.store), rules(kb)
    with pytest.raises(InputError, match=message):
        kb.update(f"INSERT DATA {{ :a :within :b }} ; {update}")
    assert (contents(kb.store), rules(kb)) == before


def test_notes_on_strengths_and_texts(kb):
    data = (
        f':p a owl:FunctionalProperty {{| ob:strength 0.9 |}} . :r ob:strength 0.9 ; ob:construct "{HOMES}" .'
    )
    assert [note for note in kb.load(turtle(data)).notes if "ob:" in note] == []
    [note] = kb.update("INSERT DATA { :p ob:strength 0.9 }").notes
    assert note.startswith("The ob:strength of :p is kept, but")
    [note] = kb.update(f'INSERT DATA {{ :r ob:forbid "{NO_LOOPS}" }}').notes
    assert note.startswith(":r now has 2 texts")


def test_a_store_with_a_bad_rule_opens_and_can_be_mended():
    store = Store()
    store.update('INSERT DATA { <a:r> <urn:oxibelief:forbid> "ASK {", 7, "ASK { ?x <a:p> ?x }" }')
    with KnowledgeBase(store) as kb:
        kb.load(turtle(f':homes ob:construct "{HOMES}" .'))
        assert [rule.name for rule in rules(kb)] == ["<a:r>", "<http://example.org/homes>"]
        assert kb.update('DELETE DATA { <a:r> ob:forbid "ASK {", 7 }').removed == 2


def test_a_rule_keeps_the_prefixes_of_the_file_or_update_that_brings_it(kb):
    def properties():
        return sorted(rule.premises[0][1] for rule in rules(kb))

    file = b"""PREFIX : <a:> PREFIX ob: <urn:oxibelief:>
        :r ob:forbid "ASK { ?x :p ?x }", "ASK { ?x rdf:value ?x }" ."""
    assert (kb.load(BytesIO(file)).added, kb.load(BytesIO(file)).added) == (2, 0)
    assert kb.query('ASK { <a:r> ob:forbid "ASK { ?x rdf:value ?x }" }')
    kb.update('PREFIX : <b:> INSERT DATA { :r ob:forbid "ASK { ?x :p ?x }" }')
    kb.update('PREFIX new: <c:> INSERT { :r ob:forbid "ASK { ?x new:p ?x }" } WHERE {}')
    assert properties()[:3] == ["<a:p>", "<b:p>", "<c:p>"]
    assert kb.prefixes[""] == "http://example.org/"


@pytest.mark.parametrize("name", ["all.trig", "all.nq", "one-way.nt"])
def test_rules_survive_an_export(kb, tmp_path, name):
    kb.load(
        turtle(f':loops ob:forbid "{NO_LOOPS}" .'), written(tmp_path, "homes.rq", f"# strength: .9\n{HOMES}")
    )
    kb.export(tmp_path / name)
    for first in (b"", b"PREFIX : <a:other#>"):
        with KnowledgeBase() as copy:
            copy.load(BytesIO(first))
            copy.load(tmp_path / name)
            assert rules(copy) == rules(kb) != []
