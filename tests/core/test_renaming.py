"""Renaming and forgetting give what loading the edited files would."""

import re
from io import BytesIO

import pytest

from oxibelief import InputError, KnowledgeBase, LimitError
from tests.core.support import confidences, contents, rows, turtle

FLEET = """
:Skiff rdfs:subClassOf :Boat . :tows a owl:TransitiveProperty .
:wren a :Skiff {| ob:score 0.6 |} ; :tows :tern {| ob:prior 0.7 |} ; :name "wren <http://example.org/wren> " .
:tern :tows :auk ; a :Skiff . :auk :tows :wren .
:register { :wren :in :Ness . :tern :in :Ness } :register ob:prior 0.95 .
:rumours { :wren :in :Oban } :rumours a ob:Source .
:r1 rdf:reifies <<( :wren :in :Oban )>> ; ob:verdict false ; ob:by :cy .
:r2 rdf:reifies <<( :wren a :Boat )>>, <<( :tern a :Skiff )>> ; ob:vote true ; ob:by :cy, "bo" .
:r3 rdf:subject :wren ; rdf:predicate :tows ; rdf:object :tern ; ob:belief 0.3 ; ob:by "bo" .
:r4 rdf:reifies <<( :wren :name "wren <http://example.org/wren> " )>> ; ob:vote false ; ob:by :cy .
:r5 :quotes <<( :cy :says <<( :auk :tows :wren )>> )>> .
:homes ob:construct "CONSTRUCT { ?x :near ?place } WHERE { ?x :tows :wren . :wren :in ?place }" .
"""
VOTES = """subject,predicate,object,user,vote,time
:wren,a,:Skiff,bo,true,
:wren,:in,:Ness,:cy,false,2026-01-02
:auk,:tows,:wren,bo,false,2026-01-03
:wren,:in,:Nowhere,bo,true,
"""


def loaded(edit=str, fleet=FLEET, votes=VOTES):
    table = BytesIO(edit(votes).encode())
    table.name = "votes.csv"
    kb = KnowledgeBase()
    kb.load(turtle(edit(fleet)), table)
    return kb


def own_quads(kb):
    """Blank reifiers get new labels from a changed file, and a renamed rule has the new IRI in full."""
    quads = (re.sub(r"_:\w+", "_:", quad) for quad in contents(kb.store) if ":construct>" not in quad)
    return sorted(quad for quad in quads if not re.search("<urn:oxibelief:(beliefs|derivations)>$", quad))


@pytest.mark.parametrize(
    ("old", "new"),
    [(":wren", ":rook"), (":tows", ":pulls"), (":register", ":roll"), (":cy", ":di"), (":Skiff", ":Boat")],
)
def test_a_renamed_store_equals_a_fresh_load(old, new):
    with loaded() as kb, loaded(lambda text: re.sub(rf"{old}\b", new, text)) as fresh:
        notes = kb.rename(old, new).notes
        assert notes == ([":Boat was in use, so :Skiff is merged into it"] if new == ":Boat" else [])
        assert confidences(kb) == pytest.approx(confidences(fresh), abs=0.002)
        assert own_quads(kb) == own_quads(fresh)
        assert set(kb.store.named_graphs()) == set(fresh.store.named_graphs())


def test_a_user_is_renamed_by_their_plain_name():
    with loaded() as kb, loaded(lambda text: re.sub(r"\bbo\b", "bob", text)) as fresh:
        kb.rename("bo", "bob")
        assert [user[:5] for user in kb.users()] == [user[:5] for user in fresh.users()]


def test_so_is_a_source():
    with loaded(votes="source,subject,predicate,object\nscanner,:auk,:in,:Ness\n") as kb:
        kb.rename("scanner", "reader")
        sources = {user.user for user in kb.users() if user.kind == "source"}
        assert sources == {"<urn:oxibelief:source:reader>", "<http://example.org/rumours>"}


def test_after_a_merge_the_latest_vote_counts_and_the_old_name_is_free(kb):
    def said(boat):
        return [each.value for each in kb.explain(boat, ":in", ":Ness").feedback]

    kb.load(turtle(":wren :in :Ness . :tern :in :Ness . :auk :in :Ness ."))
    for boat, vote in ((":tern", True), (":wren", False), (":auk", True)):
        kb.vote(boat, ":in", ":Ness", vote, by="ana")
    kb.rename(":wren", ":tern")
    kb.rename(":auk", ":rook")
    for boat in (":wren", ":auk"):
        kb.vote(boat, ":in", ":Ness", "unsure", by="ana")
    assert (said(":tern"), said(":rook")) == ([False], [True])
    kb.vote(":rook", ":in", ":Ness", False, by="ana")
    kb.vote(":tern", ":in", ":Ness", None, by="ana")
    assert rows(kb, "SELECT ?s ?v { << ?s :in :Ness >> ob:vote ?v FILTER(isLiteral(?v)) }") == [
        (":rook", "false")
    ]


def test_a_statements_iri_follows_it(kb):
    kb.load(turtle(":wren :in :Ness ."))
    kb.update("INSERT { :log :cites ?r } WHERE { BIND(ob:statement(:wren, :in, :Ness) AS ?r) }")
    kb.rename(":wren", ":rook")
    assert kb.query("ASK { :log :cites ?r FILTER(?r = ob:statement(:rook, :in, :Ness)) }")


def test_a_refused_rename_changes_nothing():
    chain = "".join(f":a{number} :next :a{number + 1} ." for number in range(200))
    with loaded(fleet=FLEET + chain) as kb:
        kb.configure(max_derivations=1)
        before = contents(kb.store)
        for old, new, cause in [
            (":nobody", ":x", "Nothing in the knowledge base is named :nobody"),
            ("wren", ":x", "is named wren"),
            (":wren", "rook", "not an IRI"),
            (":wren", '"rook"', "must be an IRI"),
            (":wren", ":wren", "both :wren"),
            ("ob:vote", ":x", "meaning of its own"),
            (":register", "ob:feedback", "meaning of its own"),
            (":next", ":tows", "derivations"),
        ]:
            with pytest.raises((InputError, LimitError), match=cause):
                kb.rename(old, new)
        assert contents(kb.store) == before


def test_a_change_says_when_it_leaves_feedback_without_its_statement():
    with loaded() as kb:
        (note,) = kb.update("DELETE DATA { :Skiff rdfs:subClassOf :Boat }").notes
        assert "now gone: 1, such as :wren" in note and ":Boat" in note
        assert kb.update("DELETE DATA { :tern :in :Ness }").notes == []


@pytest.mark.parametrize(
    ("user", "theirs", "left"),
    [
        ("ana", '<< :auk :tows :wren >> ob:vote true ; ob:comment "Seen" ; ob:by "ana" .', ""),
        ("ana", ':r2 ob:by "ana" .', ""),
        (
            "ana",
            ':n rdf:reifies <<( :tern :tows :auk )>> ; ob:score 0.2 ; ob:verdict true ; ob:by "ana" .',
            ":n rdf:reifies <<( :tern :tows :auk )>> ; ob:score 0.2 .",
        ),
        (
            "ana",
            ":n a rdf:Statement ; rdf:subject :a ; rdf:predicate :b ; rdf:object :c ; "
            'ob:belief 0.1 ; ob:by "ana" .',
            "",
        ),
        (
            ":g",
            ":n rdf:reifies <<( :tern :tows :auk )>> ; ob:vote false . :g { :n ob:vote true }",
            ":n rdf:reifies <<( :tern :tows :auk )>> ; ob:vote false .",
        ),
    ],
)
def test_forgetting_a_user_equals_a_load_without_them(user, theirs, left):
    votes = f"{VOTES}:wren,a,:Skiff,{user},false,\n"
    with loaded(fleet=FLEET + theirs, votes=votes) as kb, loaded(fleet=FLEET + left) as fresh:
        kb.vote(":tern", "a", ":Boat", "unsure", by=user)
        assert kb.forget(user).notes[0].startswith(f"Removed for {user}: votes: ")
        assert confidences(kb) == pytest.approx(confidences(fresh), abs=0.002)
        assert own_quads(kb) == own_quads(fresh) and "user:ana" not in str(contents(kb.store))
        with pytest.raises(InputError, match="has given no feedback"):
            kb.forget(user)
