from tests.core.support import turtle
from tests.server.harness import Server

BOATS = """
:Skiff rdfs:subClassOf :Boat . :Boat rdfs:subClassOf :Vessel . :wren a :Skiff {| ob:verdict true |} .
:tern a :Skiff . << :tern a :Vessel >> ob:vote true ; ob:by :ana . << :wren a :Vessel >> ob:verdict false .
:Vessel owl:disjointWith [ owl:onProperty :has ; owl:someValuesFrom :Wing ] . :tern :has [ a :Wing ] .
"""
COMMANDS = [
    ("explain", ":tern", "a", ":Vessel"),
    ("explain", ":tern", "a", ":Vesel", "--format", "json"),
    ("review", "--format", "csv", "--by", ":ana"),
    ("check",),
]


def test_the_commands_answer_the_same_while_a_server_holds_the_store(cli, tmp_path):
    store, boats = tmp_path / "kb", tmp_path / "boats.ttl"
    boats.write_bytes(turtle(BOATS).read())
    cli("load", store, boats)

    def answers():
        return [cli(name, store, *arguments).stdout for name, *arguments in COMMANDS]

    alone = answers()
    assert all(":Vessel" in answer or "tern" in answer for answer in alone)
    assert "(:has some :Wing)" in alone[0]
    with Server(store):
        assert answers() == alone
