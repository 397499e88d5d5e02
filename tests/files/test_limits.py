"""Input past a limit is refused within a cap on memory, and the store is unchanged."""

import gzip
import json
import re
import subprocess
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import pandas
import pytest

from oxibelief.errors import LimitError
from tests.core.support import HEADER as PREFIXES
from tests.files.helpers import EX, loaded, run, written

MEMORY_CAP_MB = 1024

# The command, which then prints its peak memory. Linux would count the parent's in ru_maxrss.
MEASURED = """
import atexit, pathlib, re
from oxibelief.cli import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
main()
"""


def xml(entities, body):
    return (
        f'<!DOCTYPE r [{entities}]><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        f'xmlns="{EX}">{body}</rdf:RDF>'
    )


LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
DENSE = " ".join(f":n{n} :near :n{(n + step) % 3000} ." for n in range(3000) for step in (1, 7))

BOMBS = {
    "a-gigabyte.ttl.gz": (gzip.compress(b" " * 10**7) * 100, "once decompressed"),
    "laughs-in-text.owl": (xml(LAUGHS, "<A><name>&e10;</name></A>"), "entities expand"),
    "laughs-in-attribute.owl": (xml(LAUGHS, '<A rdf:about="&e10;"/>'), "entities expand"),
    "one-long-entity.owl": (
        xml(f'<!ENTITY e "{"x" * 10**5}">', "<A><b>&e;</b></A>" * 10**5),
        "entities expand",
    ),
    "dense.ttl": (f"{PREFIXES}:near a owl:TransitiveProperty . {DENSE}", "growing through .*near"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_within_the_memory_cap(tmp_path, name):
    content, cause = BOMBS[name]
    run("load", tmp_path / "kb", "-", input=f"{PREFIXES}:wren a :Skiff .")
    before = run("export", tmp_path / "kb").stdout
    command = [sys.executable, "-c", MEASURED, "load", tmp_path / "kb", written(tmp_path, name, content)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert re.fullmatch(f"Error: .*{cause}.*\n", result.stderr)
    assert int(result.stdout) < MEMORY_CAP_MB * 1024
    assert run("export", tmp_path / "kb").stdout == before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nt", f"<{EX}a> <{EX}p> {f'<<( <{EX}a> <{EX}p> ' * 101}<{EX}b>{' )>>' * 101} ."),
        ("a.json", f'{{"{EX}p":' * 5000 + "1" + "}" * 5000),
        ("a.json", json.dumps({"@context": {f"t{n}": f"t{n + 1}:x" for n in range(20_000)}, "t0": 1})),
        ("a.owl", xml("", "<A><p>" * 3000 + "</p></A>" * 3000)),
    ],
    ids=["triple terms", "json", "json-ld terms", "xml"],
)
def test_deep_nesting_is_refused(tmp_path, name, content):
    with pytest.raises(LimitError, match="nest"):
        loaded(written(tmp_path, name, content))


def test_brackets_in_text_and_large_contexts_are_not_nesting(tmp_path):
    context = {"ex": EX} | {f"t{n}": f"ex:t{n}" for n in range(2_000)}
    document = json.dumps({"@context": context, "t0": "\\", "t1": '"' + "[{" * 2_000})
    assert len(loaded(written(tmp_path, "a.json", document))) == 2
    opening = "<<( " * 101
    text = f'{PREFIXES}# {opening}\n:a :p \'{opening}\', """"\n{opening}""" .'
    assert len(loaded(written(tmp_path, "a.ttl", text))) == 2


@pytest.mark.parametrize("name", ["a.ttl", "a.nt"])
def test_an_endless_term_is_refused(tmp_path, name):
    with pytest.raises(LimitError, match="too long"):
        loaded(written(tmp_path, name, f'<{EX}a> <{EX}p> "{"x" * 20_000_000}" .'))


def test_the_limit_on_size_can_be_set_and_covers_workbooks_and_parquet(tmp_path):
    spaces = written(tmp_path, "a.ttl.gz", gzip.compress(b" " * 2_000_000))
    assert loaded(spaces, max_size_mb=2) == set()
    with ZipFile(tmp_path / "a.xlsx", "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2_000_000)
    pandas.DataFrame({"subject": ["x" * 1000] * 2000}).to_parquet(tmp_path / "a.parquet")
    for path in (spaces, tmp_path / "a.xlsx", tmp_path / "a.parquet"):
        with pytest.raises(LimitError, match="limit of 1 MB"):
            loaded(path, max_size_mb=1)
