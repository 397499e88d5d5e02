import json
import os
import subprocess
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from oxibelief.cli import main
from tests.core.support import HEADER

RANKED = "SELECT ?s ?c { ?s a :B BIND(ob:confidence(?s, rdf:type, :B) AS ?c) } ORDER BY DESC(?c)"


@pytest.fixture
def store(cli, tmp_path):
    (tmp_path / "facts.ttl").write_text(
        HEADER + ":A rdfs:subClassOf :B . :x a :A . :y a :A {| ob:score 0.3 |} ."
    )
    assert cli("load", tmp_path / "kb", tmp_path / "facts.ttl").stdout == ""
    return tmp_path / "kb"


def test_the_demo_overturns_a_count_of_votes_and_fires_every_rule(cli, tmp_path):
    lines = [line.split() for line in cli("demo", tmp_path / "kb").stdout.splitlines()]
    holm, vaila = (line[1:] for line in lines if line[:1] == [":CurlewLight"] and len(line) == 5)
    assert (holm[0], holm[2:], vaila[0], vaila[2:]) == (":Holm", ["1", "1"], ":Vaila", ["2", "1"])
    assert float(holm[1]) > 0.5 > float(vaila[1])
    users = [line[0] for line in lines if len(line) == 3 and line[1].startswith("0.")]
    assert set(users[-2:]) == {"max", "rex"}
    rules = cli("query", tmp_path / "kb", "SELECT DISTINCT ?rule { ?d ob:rule ?rule }").stdout.split()
    assert len(rules[1:]) == 5


def test_a_query_comes_as_text_a_file_or_standard_input(cli, store, tmp_path):
    (tmp_path / "q.rq").write_text(RANKED, encoding="utf-8-sig")
    results = [
        cli("query", store, RANKED),
        cli("query", store, tmp_path / "q.rq"),
        cli("query", store, "-", stdin=RANKED),
    ]
    assert {result.stdout for result in results} == {"s   c\n:x  0.8\n:y  0.3\n"}


@pytest.mark.parametrize(
    ("query", "format", "expected"),
    [
        (RANKED, "csv", "s,c\nhttp://example.org/x,0.8\n"),
        (RANKED, "tsv", "?s\t?c\n<http://example.org/x>\t"),
        (RANKED, "json", '"value":"0.8"'),
        (RANKED, "xml", "<uri>http://example.org/x</uri>"),
        ("SELECT * { ?s ?p ?o BIND(1 AS ?c) }", "table", "s   p                o   c\n"),
        ("ASK { :x a :B }", "table", "true\n"),
        ("CONSTRUCT WHERE { :x a :B }", "turtle", ":x a :B ."),
        ('SELECT ("=1+1" AS ?a) (-2 AS ?b) {}', "csv", "'=1+1,-2"),
        ('SELECT ("\\u001b[2J\\u009b" AS ?a) {}', "table", '"\\u001B[2J\\x9b"'),
    ],
)
def test_results_come_in_each_format(cli, store, query, format, expected):
    assert expected in cli("query", store, query, "--format", format).stdout


def test_a_query_can_see_only_likely_statements(cli, store):
    assert cli("query", store, "SELECT ?s { ?s a :B }", "--min-confidence", 0.5).stdout == "s\n:x\n"


def test_a_vote_prints_the_new_confidence(cli, store):
    assert float(cli("vote", store, ":y", "a", ":A", "true", "--by", "ana").stdout) > 0.3
    assert cli("vote", store, ":y", "a", ":A", "none", "--by", "ana").stdout == "0.3\n"
    assert cli("vote", store, ":y", "a", ":A", "false", "--by", "ana", "--kind", "verdict").stdout == "0.0\n"
    assert (
        "is not in the knowledge base" in cli("vote", store, ":y", ":depth", -3, "true", "--by", "ana").stderr
    )


def test_settings_are_shown_changed_and_restored(cli, store):
    cli("config", store, "model=d1", "views=0.9, .5")
    assert cli("config", store, "model", "views").stdout == "D1\n0.5,0.9\n"
    assert json.loads(cli("status", store, "--format", "json").stdout)["model"] == "D1"
    cli("config", store, "model=")
    assert cli("config", store).stdout.splitlines()[1].split()[:3] == ["model", "calibrated", "calibrated"]


def test_upkeep_keeps_standard_output_for_results(cli, store, tmp_path):
    for command in (
        ["update", store, "DELETE DATA { :y a :A }"],
        ["refresh", store],
        ["backup", store, tmp_path / "copy"],
    ):
        result = cli(*command)
        assert (result.exit_code, result.stdout) == (0, "")
    assert "asserted               2\n" in cli("status", tmp_path / "copy").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["query", "SELECT * { ?s ?p }"], "line 1"),
        (["query", "missing.rq"], "no file 'missing.rq'"),
        (["query", "ASK {}", "--format", "turtle"], "Only CONSTRUCT"),
        (["update", "CLEAR GRAPH ob:beliefs"], "ob:beliefs"),
        (["vote", ":x", "a", ":A", "maybe", "--by", "ana"], "'maybe'"),
        (["vote", "x", "a", ":A", "true", "--by", "ana"], "'x' is not an IRI"),
        (["config", "modle=D1"], "no setting 'modle'"),
        (["config", "prior=high"], "'high'"),
        (["config", "views=2"], "from 0 to 1"),
        (["backup", "."], "exists already"),
        (["demo"], "is not empty"),
    ],
)
def test_bad_input_gets_a_message_and_changes_nothing(cli, store, arguments, message):
    before = cli("status", store).stdout
    result = cli(arguments[0], store, *arguments[1:])
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr
    assert cli("status", store).stdout == before


def test_a_mistyped_folder_is_not_created(cli, tmp_path):
    assert "There is no store" in cli("query", tmp_path / "typo", "ASK {}").stderr
    assert not (tmp_path / "typo").exists()


def test_kernels_run_where_no_cache_can_be_written():
    script = "from oxibelief.arrays.table import Table; assert Table(1).intern([7, 9, 7]).max() == 1"
    # The one place that numba may then use is a folder that nobody has named.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | nowhere).returncode == 0


def test_help_imports_nothing_heavy():
    script = """
import sys
from oxibelief.cli import main
main(["--help"], standalone_mode=False)
assert not {"numpy", "numba", "pyarrow", "flask", "rich", "rdflib"} & set(sys.modules)
"""
    assert (
        b"demo" in subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.PIPE).stdout
    )


def test_on_windows_file_patterns_are_expanded_and_sparql_is_not(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["oxibelief", *arguments])
        main(standalone_mode=False)
        return capsys.readouterr().out

    for module in ("click.core", "oxibelief.cli"):
        monkeypatch.setattr(f"{module}.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("x", "<a:elsewhere>")
    for name in "ab":
        (tmp_path / f"{name}.nt").write_text(f"<a:{name}> <a:p> <a:o> .")
    run("load", "~/kb", "~/*.nt")
    shown = run("query", str(tmp_path / "kb"), "SELECT $x { $x ?p ?o } ORDER BY $x", "--format", "csv")
    assert shown.split() == ["x", "a:a", "a:b"]


def test_results_as_xml_are_well_formed_or_refused(cli, tmp_path):
    cli("update", tmp_path, "INSERT DATA { <a:a> <a:b> <a:c> }")
    result = cli("query", tmp_path, r'SELECT ("a\rb" AS ?text) {}', "--format", "xml")
    assert ElementTree.fromstring(result.stdout_bytes).findtext(".//{*}literal") == "a\rb"
    result = cli("query", tmp_path, r'SELECT ("a\bb" AS ?text) {}', "--format", "xml")
    assert result.exit_code and "control character" in result.stderr
