import pytest

from oxibelief import KnowledgeBase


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
