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
    ("users",),
    ("users", "--format", "json"),
    ("evaluate", "truth.csv", "--format", "json"),
    ("status",),
]


def test_the_commands_answer_the_same_while_a_server_holds_the_store(cli, tmp_path, monkeypatch):
    store, boats = tmp_path / "kb", tmp_path / "boats.ttl"
    boats.write_bytes(turtle(BOATS).read())
    (tmp_path / "truth.csv").write_text("subject,predicate,object,truth\n:tern,a,:Boat,true\n")
    cli("load", store, boats)

    def answers():
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path)  # where the server is not
            results = [cli(name, store, *arguments) for name, *arguments in COMMANDS]
        assert [result.stderr for result in results if result.exit_code or not result.stdout] == []
        return [result.stdout for result in results]

    alone = answers()
    assert "(:has some :Wing)" in alone[0]
    with Server(store):
        assert answers() == alone
