"""From a sample to an audited export, through a real store."""

import csv
import json
from io import BytesIO, StringIO
from pathlib import Path

import pytest

from oxibelief import InputError, KnowledgeBase
from tests.auditing.graph import SCHEMA, SIZE, claims, is_true, table, verdicts
from tests.core.support import turtle


def check(kb, size, **options):
    triples = [each.triple for each in kb.sample(size, seed=1, **options).statements]
    kb.load(verdicts(triples))
    return triples


def exported(kb, **options):
    kb.export(file := BytesIO(), format="csv", **options)
    return list(csv.DictReader(StringIO(file.getvalue().decode())))


def is_about(share, low, high, widest):
    """One interval in twenty misses by a little, so test_statistics.py tests how often they hold."""
    return abs(share - (low + high) / 2) < 0.75 * (high - low) and high - low < widest


def every(step):
    return [(f":n{n}", ":sits" if n % 3 else ":lies", ":here") for n in range(0, SIZE, step)]


@pytest.fixture
def kb(kb):
    kb.load(turtle(SCHEMA), claims(range(SIZE)))
    return kb


def test_from_a_sheet_to_an_export_on_the_command_line(cli, tmp_path):
    store, clean = tmp_path / "kb", tmp_path / "clean.csv"
    with KnowledgeBase(store) as kb:
        kb.load(turtle(SCHEMA), claims(range(SIZE)))
    refused = cli("export", store, clean, "--precision", 0.9)
    assert (refused.exit_code, clean.exists()) == (1, False)
    assert "oxibelief sample" in refused.stderr

    sheet = cli("sample", store, "--size", 100, "--seed", 1, "--format", "csv").stdout
    assert cli("sample", store, "--pending", "--format", "csv").stdout == sheet
    rows = list(csv.DictReader(StringIO(sheet.removeprefix("\ufeff"))))
    assert list(rows[0]) == ["subject", "predicate", "object", "user", "verdict", "statement"]
    filled = [(row | {"user": "ana", "verdict": is_true(row["subject"])}).values() for row in rows]
    cli("load", store, "-", "--format", "csv", stdin=table(",".join(rows[0]), filled).getvalue())

    audit = json.loads(cli("audit", store, "--precision", 0.9, "--format", "json").stdout)
    assert (audit["statements"], audit["checked"], audit["notes"]) == (SIZE, 100, [])
    assert is_about(0.625, audit["low"], audit["high"], 0.15)
    assert [part["statements"] for part in audit["by_source"] + audit["by_property"]] == [120, 120, 160, 80]
    text = cli("audit", store, "--precision", 0.9, "--plot", tmp_path / "audit.svg").stdout
    assert f"Accuracy {audit['accuracy']:.3f}" in text
    assert "Recall" in (tmp_path / "audit.svg").read_text()

    cli("export", store, clean, "--precision", 0.9, "--asserted-only")
    subjects = [row["subject"] for row in csv.DictReader(clean.open())]
    truths = [is_true(subject) for subject in subjects if "/n" in subject]
    assert len(truths) == audit["kept"] == len(subjects) - 2
    assert sum(truths) >= max(0.9 * len(truths), 110)


def test_feedback_that_was_not_sampled_gives_no_figure(kb):
    kb.load(verdicts(every(2)))
    audit = kb.audit()
    assert (audit.accuracy, audit.low, audit.high, audit.threshold) == (None,) * 4
    assert "oxibelief sample" in audit.refusal


def test_a_later_draw_adds_to_the_first_until_the_accuracy_is_exact(kb):
    first, second = check(kb, 100), check(kb, 1000)
    assert len({*first, *second}) == len(first) + len(second) == SIZE
    audit = kb.audit(1)
    assert (audit.low, audit.accuracy, audit.high) == pytest.approx((0.625,) * 3)
    assert (audit.kept, audit.recall, audit.checks_to_halve) == (150, 1, 0)
    with pytest.raises(InputError, match="Nothing is left"):
        kb.sample()


def test_a_sample_adds_no_statement_and_survives_a_copy_and_a_rebuild(kb):
    before = kb.status().statements
    check(kb, 80)
    assert kb.status().statements == before
    audit = kb.audit(0.8)
    kb.export(file := BytesIO(), format="trig")
    with KnowledgeBase() as copy:
        assert copy.load(BytesIO(file.getvalue()), format="trig").notes == ()
        assert copy.audit(0.8) == audit
    kb.refresh()
    assert kb.audit(0.8) == audit


def test_a_sample_of_one_source_says_little_of_the_rest(kb):
    assert all(int(subject[:-1].rpartition("n")[2]) % 2 for subject, _, _ in check(kb, 60, source="b"))
    audit = kb.audit()
    a, b = audit.by_source
    assert (a.accuracy, audit.uncovered, audit.covered.accuracy) == (None, 120, b.accuracy)
    assert is_about(0.5, b.low, b.high, 0.2)
    assert (audit.low, audit.high) == pytest.approx((b.low / 2, b.high / 2 + 0.5))
    assert {predicate for _, predicate, _ in check(kb, 10, property=":lies")} == {"<http://example.org/lies>"}


def test_a_part_is_chosen_by_the_name_that_an_audit_shows(kb):
    kb.load(turtle(':n1 <urn:x:sits> :here . <urn:x:sits> rdfs:label "rests" . :sits rdfs:label "rests" .'))
    kb.load(turtle(':lies rdfs:label "lies at" .'))
    assert {each.predicate for each in kb.sample(5, property="lies at").statements} == {
        "<http://example.org/lies>"
    }
    with pytest.raises(InputError, match=r"More than one property is called rests; .* :sits, <urn:x:sits>"):
        kb.sample(property="rests")
    with pytest.raises(InputError, match=r"No source or graph c has .*: a, b$"):
        kb.sample(source="c")
    check(kb, 20)
    assert {"lies at", ":sits", "<urn:x:sits>"} < {part.label for part in kb.audit().by_property}


def test_blank_rows_are_named_and_widen_the_interval(kb):
    triples = [each.triple for each in kb.sample(80, seed=1).statements]
    kb.load(verdicts(triples[:60], blank=triples[10:20]))
    audit = kb.audit()
    assert (audit.checked, audit.blank, audit.pending) == (50, 10, 20)
    assert "blank, unsure or disputed: 10, such as :n" in audit.notes[1]
    kb.load(verdicts(triples[:60]))
    assert kb.audit().high - kb.audit().low < audit.high - audit.low - 0.1


def test_deleting_the_errors_that_were_found_does_not_hide_the_others(kb):
    false = [triple for triple in check(kb, 80) if not is_true(triple[0])]
    before = kb.audit()
    values = " ".join(f"({' '.join(triple)})" for triple in false)
    pattern = "GRAPH ?g { ?s ?p ?o }"
    kb.update(f"DELETE {{ {pattern} }} WHERE {{ VALUES (?s ?p ?o) {{ {values} }} {pattern} }}")
    after = kb.audit()
    assert (after.deleted, after.statements) == (len(false), SIZE - len(false))
    assert "deleted since the draw" in after.notes[0]
    for old, new in zip(
        (before, *before.by_source),
        (after, *sorted(after.by_source, key=lambda part: part.name)),
        strict=True,
    ):
        assert new.accuracy * new.statements == pytest.approx(old.accuracy * old.statements)


def test_data_loaded_since_stays_out_of_an_export_and_is_drawn_next(kb):
    check(kb, 100)
    kept = len(exported(kb, precision=0.9, asserted_only=True))
    kb.load(table("s,p,o,score", [(f":n{n}", ":sits", ":there", 0.999) for n in range(301, 500, 2)]))
    audit = kb.audit(0.9)
    assert audit.uncovered == 100
    part = audit.covered
    assert (340 * audit.low, 340 * audit.high) == pytest.approx((240 * part.low, 240 * part.high + 100))
    assert "loaded since the draw" in audit.notes[0]
    assert len(exported(kb, precision=0.9, asserted_only=True)) == kept
    assert sum("there" in object_ for _, _, object_ in check(kb, 30)) >= 25
    assert kb.audit().high < 0.55


def test_an_export_has_only_inferences_from_what_it_keeps_and_nothing_refuted(kb):
    drawn = {subject for subject, _, _ in check(kb, 100)}
    number = next(n for n in range(1, SIZE, 3) if f"<http://example.org/n{n}>" not in drawn)
    kb.vote(f":n{number}", ":sits", ":here", False, by="ben", kind="verdict")
    rows = exported(kb, precision=0.9)
    inferred = {row["subject"] for row in rows if row["asserted"] == "false"}
    assert inferred
    assert inferred <= {row["subject"] for row in rows if row["predicate"].endswith("sits")}
    assert f"http://example.org/n{number}" not in {row["subject"] for row in rows}
    assert len(exported(kb, asserted_only=True)) == SIZE + 2
    kb.export(file := BytesIO(), format="trig", precision=0.9)
    assert b"ana" not in file.getvalue()


def test_a_table_counts_as_a_simple_random_sample_even_if_it_was_loaded_without_saying_so(kb):
    with KnowledgeBase() as other:
        other.load(turtle(SCHEMA), claims(range(SIZE)), verdicts(every(3)), random_sample=True)
        expected = other.audit(0.8)
    kb.load(verdicts(every(3)))
    kb.load(verdicts(every(3)), random_sample=True)
    audit = kb.audit(0.8)
    assert (audit.checked, audit.accuracy, audit.kept) == (80, expected.accuracy, expected.kept)
    assert is_about(0.625, audit.low, audit.high, 0.2)


def test_a_sample_cannot_vouch_for_confidences_that_learned_from_it(kb):
    kb.vote_many((*triple, is_true(triple[0]), "ben", "verdict") for triple in every(3))
    assert "already learned" in kb.load(verdicts(every(3)), random_sample=True).notes[0]
    audit = kb.audit(0.8)
    assert audit.threshold is None
    assert is_about(0.625, audit.low, audit.high, 0.2)


def test_a_drawn_sheet_keeps_its_probabilities_if_it_is_called_a_simple_sample(kb):
    triples = check(kb, 60)
    audit = kb.audit()
    kb.load(verdicts(triples), random_sample=True)
    assert kb.audit() == audit


def test_a_restart_takes_the_earlier_verdicts_as_known(kb):
    first = check(kb, 200)
    assert not set(first) & set(check(kb, 200, restart=True))
    audit = kb.audit()
    assert (audit.checked, audit.accuracy, audit.notes) == (40, pytest.approx(0.625), ())


def test_a_damaged_record_is_refused_until_a_restart(kb):
    check(kb, 20)
    kb.update(
        'INSERT { GRAPH ob:feedback { ?s ob:frame "x" } } WHERE { GRAPH ob:feedback { ?s ob:frame ?f } }'
    )
    with pytest.raises(InputError, match="damaged"):
        kb.audit()
    check(kb, 20, restart=True)
    assert kb.audit().checked == 20


def test_bad_requests_are_refused_and_record_nothing(kb):
    generation = kb.generation
    for options in ({"size": 0}, {"seed": -1}, {"source": "c"}, {"property": ":is"}, {"min_confidence": 1}):
        with pytest.raises(InputError):
            kb.sample(**options)
    for options in ({"precision": 95}, {"precision": 0.9, "min_confidence": 0.5}):
        with pytest.raises(InputError, match="precision"):
            exported(kb, **options)
    assert kb.generation == generation


def test_the_readmes_example_is_as_true_as_it_says():
    def holds(*triple):
        a, relation, b = (term.strip(">").rpartition("/")[2] for term in triple)
        return int(a) == int(b) ** 2 if relation == "squareOf" else int(a) % int(b) == 0

    with KnowledgeBase() as kb:
        kb.load(Path(__file__).parents[2] / "ontologies/example-claims.csv", covers="everything")
        drawn = kb.sample(150, seed=1).statements
        kb.vote_many((*each.triple, holds(*each.triple), "ana", "verdict") for each in drawn)
        assert kb.audit().accuracy == pytest.approx(0.6, abs=0.05)
        truths = [
            holds(row["subject"], row["predicate"], row["object"]) for row in exported(kb, precision=0.9)
        ]
    assert sum(truths) >= max(0.9 * len(truths), 200)
