"""The docs' examples run, and the docs leave nothing out."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pyoxigraph import parse

from oxibelief import vocabulary as v
from oxibelief.cli import main
from oxibelief.closure import owl
from oxibelief.server.operations import OPERATIONS
from oxibelief.settings import FIELDS
from oxibelief_functions import SIGNATURES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```(?:\n\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "ontologies", tmp_path / "ontologies")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code, shown in EXAMPLE.findall(page.read_text()):
        if language == "sh":
            printed = subprocess.check_output(["bash", "-e", "-o", "pipefail", "-c", code], encoding="utf-8")
            assert printed.endswith(shown)
        else:
            exec(compile(code, page.name, "exec"), names)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def is_there(file, anchor):
        if not (target := page.parent / file if file else page).exists() or not anchor:
            return target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if not is_there(*link)] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_every_command_and_setting_is_documented():
    text = (ROOT / "docs/commands.md").read_text()
    assert [name for name in main.list_commands(None) if f"`{name}" not in text] == []
    assert [name for name in FIELDS if f"`{name}`" not in text] == []


def test_every_term_and_function_is_in_the_vocabulary():
    documented = {str(quad.subject) for quad in parse(path=ROOT / "ontologies/oxibelief.ttl")}
    terms = {text for text in vars(v).values() if re.fullmatch(rf"<{v.OB}\w+>", str(text))}
    rules = owl.built_in("owl-sameas", dict.fromkeys(owl.ORDERED, ((False, False),)))
    assert (
        terms - {v.HIDDEN}
        | {rule.term for rule in rules if rule.conclusion}
        | {f"<{iri}>" for iri in SIGNATURES}
        <= documented
    )
    page = (ROOT / "docs/vocabulary.md").read_text()
    assert [iri for iri in SIGNATURES if f"`ob:{iri.removeprefix(v.OB)}(" not in page] == []


def test_every_public_operation_is_documented():
    text = (ROOT / "docs/api.md").read_text()
    assert [name for name, each in OPERATIONS.items() if each.role and f"| `{name}` |" not in text] == []
