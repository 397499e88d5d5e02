from tests.core.support import turtle
from tests.server.harness import Server

BOATS = """
:Skiff rdfs:subClassOf :Boat . :Boat rdfs:subClassOf :Vessel . :wren a :Skiff {| ob:verdict true |} .
:tern a :Skiff . << :tern a :Vessel >> ob:vote true ; ob:by :ana . << :wren a :Vessel >> ob:verdict false .
:Vessel owl:disjointWith [ owl:onProperty :has ; owl:someValuesFrom :Wing ] . :tern :has [ a :Wing ] .
"""
COMMANDS = [
    ("explain", "KB", ":tern", "a", ":Vessel"),
    ("explain", "KB", ":tern", "a", ":Vesel", "--format", "json"),
    ("review", "KB", "--format", "csv", "--by", ":ana"),
    ("check", "KB"),
    ("users", "KB"),
    ("users", "KB", "--format", "json"),
    ("evaluate", "KB", "truth.csv", "--format", "json"),
    ("status", "KB"),
    ("export", "KB", "--format", "csv", "--min-confidence", 0.3),
    ("diff", "old", "KB", "--format", "json"),
]


def test_the_commands_answer_the_same_while_a_server_holds_the_store(cli, tmp_path, monkeypatch):
    store, boats = tmp_path / "kb", tmp_path / "boats.ttl"
    boats.write_bytes(turtle(BOATS).read())
    (tmp_path / "truth.csv").write_text("subject,predicate,object,truth\n:tern,a,:Boat,true\n")
    cli("load", store, boats)
    cli("backup", store, tmp_path / "old")
    cli("vote", store, ":tern", "a", ":Skiff", "unsure", "--by", "bo", "--comment", "Sold?")

    def answers():
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path)  # where the server is not
            results = [cli(*(store if word == "KB" else word for word in each)) for each in COMMANDS]
        assert [result.stderr for result in results if result.exit_code or not result.stdout] == []
        return [result.stdout for result in results]

    alone = answers()
    assert "(:has some :Wing)" in alone[0]
    with Server(store):
        assert answers() == alone
        assert "bo: 2 withdrawn" in cli("diff", store, tmp_path / "old").stdout
        assert cli("rename", store, ":tern", ":rook").exit_code == cli("forget", store, "bo").exit_code == 0
        assert cli("export", store, tmp_path / "all.trig").exit_code == 0
    exported = (tmp_path / "all.trig").read_text()
    assert ":rook" in exported and ":tern" not in exported and "Sold?" not in exported
