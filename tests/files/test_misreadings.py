"""Files that could be taken to say something else are read rightly, or the load says what is unclear."""

import io
import json
import tracemalloc

import openpyxl
import pandas
import pytest

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief.formats.blank_nodes import name_blank_nodes
from oxibelief.rdf.quads import Quads
from tests.core.support import turtle
from tests.files.helpers import EX, select, table, user_quads, written

VOTE = "s,p,o,user,vote"
RDF_XML = f'<rdf:RDF xmlns:rdf="{v.RDF}" xmlns="{EX}"'


def votes(kb):
    found = select(kb, "SELECT ?user ?vote { ?r ob:vote ?vote ; ob:by ?user }")
    return {user.removeprefix(v.USER_NAMESPACE): vote.removeprefix(v.OB) for user, vote in found}


def objects(kb):
    return {quad[2] for quad in user_quads(kb) if quad[1] == f"<{EX}p>"}


def notes(report):
    return "\n".join(report.notes)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (
            ["s\tp\to\tnote\tuser\tvote", ':a\t:p\t:b\t"She is small.\tana\t1', ':a\t:p\t:c\tNot."\tbo\t0'],
            "line 2: a quote opens a cell",
        ),
        (
            [f"{VOTE},note,more", ':a,:p,:b,ana,1,"Small', ":a,:p,:c,bo,1", ':a,:p,:d,cy,0,5"'],
            "line 2: a quote",
        ),
        (["s, p, o, note, user, vote", ':a, :p, :b,"A, ana, 1', ':a, :p, :c, B", bo, 0'], "line 2: a quote"),
        (["s,p,o", ':a,:p,"Ulm, Germany"', ':a,:p,"Little" Wren'], "line 3: a quote is not closed"),
        (["s,p,o,label,confidence", ":a,:p,:b,false,0.97"], "column 'label' that may say"),
        (["s,p,o,is_correct,score", ":a,:p,:b,0,0.97"], "column 'is_correct' that may say"),
        (["source,s,p,o,stance", "x,:a,:p,:b,refutes"], "column 'stance' that may say"),
        (["s,p,o,kind,score", ":a,:p,:b,NOT|enables,1", ":a,:p,:c,enables,1"], "column 'kind' that may say"),
        (["s,p,o,nli,score", ":a,:p,:b,neutral,1", ":a,:p,:c,contradiction,1"], "column 'nli' that may say"),
        (["s,p,o,rater,opinion", ":a,:p,:b,ana,disagree"], "no column 'vote'"),
        (["s,p,o", ":a,:p,:New York"], "line 2: bad object: .*has a space"),
        (["s,p,o", f":a,:p,{EX}New York"], "line 2: bad object: .*has a space"),
        ([VOTE, ":a,:p,:b,None,1"], "line 2: bad user: .*missing"),
        (["```json", '[["a", "b", "c"]]', "```"], "Markdown fence"),
        ([f"{VOTE},negated", ":a,:p,:b,ana,1,true"], "line 2: its column 'negated' negates it"),
        (["s,p,o,score", ":wren,a,schema:Boat,0.9"], "line 2: bad object: The prefix 'schema:'"),
        (["s,p,o,user,score", ":a,:p,:b,ana,0.9"], "--column belief=score"),
        ([VOTE, ":a,:p,:b,1.23457E+10,1"], "line 2: bad user: .*rounded"),
        ([VOTE, ":a,:p,:b,NA,1"], "line 2: bad user: .*missing"),
        ([VOTE, ":a,:p,#REF!,ana,1"], "line 2: bad object: #REF! is a spreadsheet's error"),
        ([f"{VOTE},time", ":a,:p,:b,ana,1,25-12-31", ":a,:p,:b,bo,1,26-01-15"], "2025-12-31 or 2031-12-25"),
        ([f"{VOTE},time", ":a,:p,:b,ana,1,2026/03/01 9:15 CET+1"], "both a zone and an offset"),
        ([":a,:p,:b,0.9"], "--header subject,"),
        (["s,p,o", "Wych elm,grows in,Wales"], "line 2: bad subject: .*--base"),
        (['{"s": ":a", "p": ":p", "o": ":b"}', '{"s": ":a", "p": ":p", "o": [1, 2]}'], "line 2: .*several"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(kb, lines, cause):
    with pytest.raises(InputError, match=cause):
        kb.load(table(*lines))
    assert user_quads(kb) == set()


@pytest.mark.parametrize(
    ("header", "cells", "columns"),
    [
        ("negated,score", "True,0.9", {}),
        ("predicate_modifier", "Not", {}),
        ("label,confidence", "false,0.97", {"truth": "label"}),
    ],
)
def test_a_negated_row_is_evidence_against_its_triple(kb, header, cells, columns):
    kb.load(table(f"s,p,o,{header}", f":a,:p,:b,{cells}"), columns=columns)
    assert kb.confidence(":a", ":p", ":b") is None
    kb.load(turtle(":a :p :b . :c :q :d ."))
    assert kb.confidence(":a", ":p", ":b") < kb.confidence(":c", ":q", ":d") - 0.1


def test_a_new_version_of_a_source_takes_back_its_denials(kb):
    kb.load(table("s,p,o,negated,score", ":a,:p,:b,yes,0.9", ":a,:p,:b,yes,0.95"), source="x")
    assert select(kb, "SELECT ?belief { ?r ob:belief ?belief }") == [("0.05",)]
    kb.load(table("s,p,o", ":a,:p,:b"), source="x")
    assert not kb.query("ASK { ?r ob:belief ?belief }")


def test_codes_and_quoted_text_stay_as_typed(kb):
    cells = ["01234", "+4700123", "2310009E13", "<5 mg", '"Little" Wren']
    kb.load(table("s,p,o", *(f":a,:p,{cell}" for cell in [*cells, "-12"])))
    kb.load(table("?s\t?p\t?o", ':a\t:p\t"007"', ':a\t:p\t"true"'))
    assert objects(kb) == {*map(json.dumps, [*cells, "007", "true"]), f'"-12"^^<{v.XSD}integer>'}
    kb.vote(":a", ":p", "01234", False, by="ana", kind="verdict")
    assert kb.confidence(":a", ":p", '"01234"') == 0


def test_offsets_from_greenwich(kb):
    cells = ["2026/03/01 9:15:00 AM GMT+2", "Sun Mar 01 2026 09:15:00 GMT+0200 (Eastern European Time)"]
    cells += ["1 March 2026 1:45 UTC-5:30", "1.3.2026 9:15 +02:00", "1772349300000", "01-MAR-26 7:15"]
    rows = (f":a,:p,:b,u{n},1,{cell}" for n, cell in enumerate(cells))
    kb.load(table(f"{VOTE},time", *rows), day_first=True)
    assert select(kb, "SELECT ?at { ?r ob:at ?at }") == [("2026-03-01T07:15:00Z",)] * 6
    with pytest.raises(InputError, match="no date with the month first"):
        kb.load(table(f"{VOTE},time", ":a,:p,:b,ana,1,25/03/2026"), day_first=False)


def test_an_undated_row_wins_only_when_it_is_new(kb):
    def says():
        return kb.query("ASK { FILTER(ob:confidence(:a, :p, :b) = 1) }")

    sheet = "s,p,o,user,verdict", ":a,:p,:b,ana,true", ":a,:p,:c,ana,true"
    kb.load(turtle(":a :p :b ."))
    kb.vote(":a", ":p", ":b", False, by="ana", kind="verdict")
    kb.load(table(*sheet))
    assert says()
    assert kb.load(table(*sheet)).added == 0
    kb.vote(":a", ":p", ":b", False, by="ana", kind="verdict")
    assert kb.load(table(*sheet)).added == 0
    assert not says()


def test_a_tie_is_named_by_every_route(kb):
    insert = 'INSERT DATA { :a :p :b {| ob:vote %s ; ob:by "ana" |} }'
    assert kb.update(insert % "false").notes == []
    assert "two things at the same time, or at none: 1, such as :a :p :b" in notes(kb.update(insert % "true"))
    assert "none: 1, such as :a :p :c" in notes(kb.load(table(VOTE, ":a,:p,:c,bo,1", ":a,:p,:c,bo,0")))
    assert kb.vote(":a", ":p", ":b", True, by="ana").notes == []


def test_a_prefix_with_two_meanings_must_be_settled(kb):
    def files():
        return table(f"PREFIX : <{EX}new/> :a :p :b ."), table(VOTE, ":a,:p,:b,ana,1")

    with pytest.raises(InputError, match=r"line 2: the prefix ':' is ambiguous.*--prefix"):
        kb.load(*files())
    assert "earlier meaning" in notes(kb.load(*files(), prefixes={"": f"{EX}new/"}))
    assert select(kb, "SELECT ?s { << ?s ?p ?o >> ob:vote true }") == [("new/a",)]


def test_a_file_of_the_same_name_does_not_change_anothers_prior(kb, tmp_path):
    for folder in ("good", "junk"):
        (tmp_path / folder).mkdir()
        written(tmp_path / folder, "data.ttl", f"<{EX}a> <{EX}p> <{EX}{folder}> .")
    for prior in (0.9, 0.99):
        kb.load(tmp_path / "good", prior=prior)
    with pytest.raises(InputError, match=r"data\.ttl> is ambiguous"):
        kb.load(tmp_path / "junk", prior=0.1)
    assert kb.confidence(":a", ":p", ":good") == pytest.approx(0.99)


def test_two_files_do_not_share_a_fragment_unasked(kb, tmp_path):
    ana, bo = (written(tmp_path, f"{name}.ttl", f'<#me> <{EX}p> "{name}" .') for name in ("ana", "bo"))
    with pytest.raises(InputError, match="<#me> is ambiguous"):
        kb.load(table(ana.read_text()), table(bo.read_text()))
    assert [kb.load(ana, ana).added for _ in range(2)] == [1, 0]
    with pytest.raises(InputError, match="<#me> is ambiguous"):
        kb.load(bo)
    assert kb.load(bo, base=f"{EX}bo").added == 1


@pytest.mark.parametrize("status", ["AssignmentStatus", "ASSIGNMENT:status"])
def test_rejected_work_is_left_out(kb, status):
    report = kb.load(table(f"{VOTE},{status}", ":a,:p,:b,ana,1,Approved", ":a,:p,:b,bo,1,REJECTED"))
    assert votes(kb) == {"ana": "true"}
    assert "1 left out" in notes(report)


def test_zero_abstains_on_a_scale_from_minus_one(kb):
    kb.load(table(VOTE, *(f":a,:p,:b,u{cell},{cell}" for cell in ("-1", "0", "1", "NA"))))
    assert votes(kb) == {"u-1": "false", "u0": "Unsure", "u1": "true"}


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ('{"@id": "urn:a", "urn:p": {"@id": "urn:b", "@annotation": {"urn:q": 1}}}', '"@annotation"'),
        ('{"@id": "urn:a", "ob:score": 0.5}', '"ob:score" with no such prefix'),
        ("<urn:g> { <urn:g> <urn:oxibelief:score> 0.3 }", "such as ob:score on <urn:g>. They have no effect"),
        (f"{VOTE},source,weight\n:a,:p,:b,ana,1,x,3", "not used: 'source', 'weight'"),
        ("s,p,o,sentence,head_type\n:a,:p,:b,No doubt.,Boat", "not used: 'sentence', 'head_type'"),
        ("s,p,o,score,qualifier\n:a,:p,:b,0.5,until 1990", "not used: 'qualifier'"),
    ],
)
def test_what_has_no_effect_is_named(kb, text, note):
    assert note in notes(kb.load(table(text)))


def test_a_stray_byte_is_refused_with_its_line(kb):
    with pytest.raises(InputError, match=r"line 3: the byte 0x92 .*--encoding"):
        kb.load(io.BytesIO(f"{VOTE}\n:a,:p,:b,José,1\n".encode() + b":a,:p,:b,O\x92Hara,1"))


def test_names_that_look_the_same_are_one_voter(kb):
    names = "Zo\u00eb B", "Zoe\u0308 B", "Zo\u00eb\u00a0B\u200b"
    kb.load(table(VOTE, *(f":a,:p,{n},{name},1" for n, name in enumerate(names)), ":a,:p,1,12345678901.0,1"))
    kb.load(
        pandas.DataFrame({"s": ":a", "p": ":p", "o": ":b", "user": [12345678901, None], "vote": [1, None]})
    )
    assert set(votes(kb)) == {"Zo%C3%AB%20B", "12345678901"}


def test_what_a_workbook_does_not_show_is_named(kb, tmp_path):
    workbook = openpyxl.Workbook()
    shown, hidden = workbook.active, workbook.create_sheet("Old")
    hidden.sheet_state = "hidden"
    for row in (VOTE.split(","), [":a", ":p", ":b", "old", 1]):
        hidden.append(row)
    for user, vote in (("user", "vote"), ("ana", "=1=1"), ("#N/A", 1), (7, 1), ("cy", None)):
        shown.append([*("spo" if user == "user" else [":a", ":p", ":b"]), user, vote])
    shown["D4"].number_format = shown["E5"].number_format = "000"
    workbook.save(tmp_path / "votes.xlsx")
    report = kb.load(tmp_path / "votes.xlsx", skip_bad=True)
    assert votes(kb) == {"007": "true"}
    assert len(report.skipped) == 2
    assert "row 2: bad vote: it is a formula with no saved value" in report.skipped[0]
    assert "row 3: bad user: #N/A" in report.skipped[1]
    assert "'Old' was left out: it is hidden" in notes(report)


def test_xml_with_no_language_or_in_shift_jis(kb):
    text = (
        f'<?xml version="1.0" encoding="Shift_JIS"?>{RDF_XML}><Boat rdf:about="{EX}a" xml:lang="ja">'
        f'<p>船</p><p xml:lang="">丸</p></Boat>'
        f'<Boat rdf:about="{EX}b" xml:lang="" xmlns:e="{EX}" e:p="x"/></rdf:RDF>'
    )
    kb.load(io.BytesIO(text.encode("shift_jis")))
    assert objects(kb) == {'"船"@ja', '"丸"', '"x"'}


def test_rdf_star_quads_and_a_table_with_no_header_have_a_way_on(kb):
    star = '<< <urn:a> <urn:p> <urn:b> >> <urn:q> "1"'
    with pytest.raises(InputError, match=r"line 1: .*--format ttl.*rdf:reifies"):
        kb.load(table(f"{star} <urn:g> ."), format="nq")
    assert kb.load(table(f"{star} ."), format="ttl").added == 2
    kb.load(table(":a;:p;:b;0,9", ":a;:p;:c;0,1"), header=["s", "p", "o", "score"])
    assert objects(kb) == {f"<{EX}b>", f"<{EX}c>"}


@pytest.mark.parametrize("level", ["<<( :a <http://a/#p> # )>>\n", "<<(:a :p#<a:b> ')>>\r", "<<(#)>>\n:a a "])
def test_a_comment_does_not_hide_how_deep_triple_terms_nest(kb, level):
    with pytest.raises(LimitError, match="trig: triple terms nest deeper"):
        kb.load(turtle(':a :p "1 < 2", ' + level * 20_000 + ":b" + " )>>" * 20_000 + " ."))


def test_a_literal_of_many_escapes_takes_no_memory_for_each():
    quads = Quads.of([("<a:>", "<a:>", '<<( _:x <a:> "' + r"\n" * 500_000 + '" )>>', v.DEFAULT_GRAPH)])
    tracemalloc.start()
    name_blank_nodes(quads)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
