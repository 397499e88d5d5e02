import re
import shlex
from pathlib import Path

import pytest

from oxibelief import KnowledgeBase

ROOT = Path(__file__).parents[2]
COMMANDS_AND_OUTPUT = re.compile(r"```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)


def test_the_owl_guide_shows_what_its_commands_print(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = COMMANDS_AND_OUTPUT.findall((ROOT / "docs/owl.md").read_text(encoding="utf-8"))
    assert len(blocks) == 6
    for commands, output in blocks:
        for line in commands.splitlines():
            result = cli(*(tmp_path / "kb" if word == "kb/" else word for word in shlex.split(line)[1:]))
            assert result.exit_code == 0
        assert result.stdout == output or not output


def test_the_demo_shows_a_constraint_settling_a_conflict_exactly(cli, tmp_path):
    rows = [line.split() for line in cli("demo", tmp_path / "kb").stdout.splitlines()]
    years = {row[1]: round(float(row[3]), 3) for row in rows if row[1:2] in (["1821"], ["1871"])}
    with KnowledgeBase(tmp_path / "kb") as kb:
        early, late = (kb.explain(":GannetLight", ":firstLit", year).account.prior for year in years)
    assert (early, late) == pytest.approx((0.9, 0.7), abs=0.1)  # their scores, and what the votes teach
    both = early * late * 0.01
    total = 1 - early * late + both
    assert years == {
        "1821": round((early * (1 - late) + both) / total, 3),
        "1871": round(((1 - early) * late + both) / total, 3),
    }
    assert "Worked out exactly" in cli("explain", tmp_path / "kb", ":GannetLight", ":firstLit", "1871").stdout
