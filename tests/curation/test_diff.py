import json

from oxibelief import KnowledgeBase
from tests.core.support import confidences, turtle

FLEET = """
:Skiff rdfs:subClassOf :Boat . :wren a :Skiff . :tern a :Skiff . :auk :in [ a :Port ] .
<< :tern a :Skiff >> ob:vote true ; ob:by :cy .
"""


def test_a_store_is_compared_with_its_backup(cli, tmp_path):
    store, backup = tmp_path / "kb", tmp_path / "old"
    with KnowledgeBase(store) as kb:
        kb.load(turtle(FLEET))
        kb.vote(":wren", "a", ":Skiff", True, by="ana", comment="Seen")
        kb.vote(":wren", "a", ":Skiff", True, by="bo")
        kb.backup(backup)
        before = confidences(kb)
        assert not kb.diff(backup, min_change=0) and not kb.diff(store)

        kb.update("DELETE DATA { :tern a :Skiff }; INSERT DATA { :rook a :Skiff }")
        kb.vote(":wren", "a", ":Skiff", False, by="ana", comment="Not seen")
        kb.vote(":wren", "a", ":Skiff", None, by="bo")
        kb.vote(":rook", "a", ":Skiff", "unsure", by="di")
        kb.refresh()  # which numbers everything afresh
        after, difference = confidences(kb), kb.diff(backup, min_change=0.1)

    assert [str(each.statement) for each in difference.gained] == [":rook a :Skiff", ":rook a :Boat"]
    assert [(each.before, each.after) for each in difference.lost] == [
        (before[":tern rdf:type :Skiff"], None)
    ] * 2
    moved = [
        (before[key], after[key])
        for key in before.keys() & after.keys()
        if abs(before[key] - after[key]) >= 0.1
    ]
    assert sorted((each.before, each.after) for each in difference.moved) == sorted(moved) != []
    assert [(each.name, each.new, each.changed, each.withdrawn) for each in difference.voters] == [
        ("ana", 0, 2, 0),
        ("bo", 0, 0, 1),
        ("di", 1, 0, 0),
    ]
    assert list(difference.to_frame().change[:3]) == ["gained", "gained", "lost"]

    printed = json.loads(cli("diff", backup, store, "--limit", 1, "--format", "json").stdout)
    assert (printed["lost_count"], len(printed["lost"])) == (2, 1)
    assert "ana: 2 changed" in cli("diff", backup, store).stdout
    assert "no store" in cli("diff", tmp_path / "typo", store).stderr and not (tmp_path / "typo").exists()
