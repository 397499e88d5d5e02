import pytest

from oxibelief.curation.search import search
from tests.core.support import turtle

PLACES = r"""
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix schema: <https://schema.org/> .
:q1 rdfs:label "Åsgård Light"@nb . :q2 skos:prefLabel "Light" . :q3 schema:name "The \"Old\" Light (50%)" .
:q4 rdfs:label "Łódź Œuvre l’Île" .
:Tern_Lighthouse :near <http://example.org/place/S%C3%A3o%20Tom%C3%A9>, <http://example.org/ns#Ness> .
"""


def names(kb, query):
    return [hit.term.in_words for hit in search(kb.tables, query, 10)[0]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("light", ["Light", "Åsgård Light", ":Tern_Lighthouse", 'The "Old" Light (50%)']),
        ("LIGHT asgard", ["Åsgård Light"]),
        ('"old" (50%', ['The "Old" Light (50%)']),
        ("são tome", ["São Tomé"]),
        ("lodz oeuvre l'ile", ["Łódź Œuvre l’Île"]),
        ("“tern light”", [":Tern_Lighthouse"]),
        ("ness", ["Ness"]),
        (":q2", ["Light"]),
        ("http://example.org/q1", ["Åsgård Light"]),
        ("example", []),
        (".*", []),
        ("<", []),
        (" ", []),
    ],
)
def test_names_match_whatever_the_case_accents_and_order(kb, query, expected):
    kb.load(turtle(PLACES))
    assert names(kb, query) == expected


def test_search_follows_edits(kb):
    assert names(kb, "wren") == []
    kb.update('INSERT DATA { :q1 rdfs:label "Wren" . :q1 a :Skiff }')
    assert names(kb, "wren") == ["Wren"]
    kb.update('DELETE DATA { :q1 rdfs:label "Wren" . :q1 a :Skiff } ; INSERT DATA { :q1 rdfs:label "Tern" }')
    assert [names(kb, query) for query in ("wren", "skiff", "tern")] == [[], [], ["Tern"]]
