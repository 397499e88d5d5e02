"""Vote tables as spreadsheets and labelling tools save them."""

import io
import random
from datetime import datetime

import openpyxl
import pandas
import pytest
import rdflib
from pyoxigraph import NamedNode

from oxibelief.errors import InputError
from oxibelief.formats.options import ReadOptions
from oxibelief.formats.spreadsheet import csv_text
from oxibelief.formats.truth import read_truth
from oxibelief.rdf.terms import to_term
from tests.core.support import HEADER as PREFIXES
from tests.core.support import turtle
from tests.files.helpers import EX, loaded, run, select, user_quads, written

HEADER = "subject,predicate,object,user,vote"
CLEAN = f"{HEADER},belief\n:wren,:builtIn,:Åsgård,José,true,0.8\n:wren,:berths,3,ana,false,\n"
VOTES = "SELECT ?user ?vote { ?r ob:vote ?vote ; ob:by ?user }"


@pytest.fixture(scope="module")
def twin():
    quads = loaded(io.StringIO(CLEAN))
    assert len(quads) == 9
    return quads


def table(*rows, header=HEADER):
    return io.StringIO("\n".join([header, *rows]))


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("0.8", "0,8"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "a numbered header": "#," + CLEAN.replace("\n:", "\n1,:"),
    "separators at the ends": CLEAN.replace("0.8", "0.8,,").replace("false,", '"false"'),
    "title and empty rows": '"Votes, March",,\n\n' + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "yes and no": CLEAN.replace("true", "Yes").replace("false", "NO"),
    "ones, zeros and percentages": CLEAN.replace("true", "1").replace("false", "0").replace("0.8", "80%"),
    "short rows": CLEAN.replace("false,", "false"),
    "spaces": CLEAN.replace(",", " , "),
    "full iris": CLEAN.replace(":wren", f"{EX}wren").replace(":berths", f"<{EX}berths>"),
    "typed literal": CLEAN.replace(",3,", ',"03"^^xsd:int,'),
    "other order, case and extra columns": (
        'Vote,Note,USER,Object,Predicate,Subject,Belief\nTRUE,"a,\nb",José,:Åsgård,:builtIn,:wren,.8\n'
        "FALSE,,ana,3,:berths,:wren,\n"
    ),
    "two files joined": CLEAN.replace("0.8\n", f"0.8\n\ufeff{HEADER},belief\n"),
    "markdown": CLEAN.replace(",", " | ").replace("\n", "\n--|--|--|--|--|--:\n", 1),
    "rows left blank": CLEAN + ":lark,:berths,2,,,\n:lark,:berths,4,bo,,\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_equals_the_clean_one(tmp_path, twin, form):
    assert loaded(written(tmp_path, "votes.csv", FORMS[form])) == twin


def test_another_encoding_can_be_named(tmp_path, kb):
    kb.load(written(tmp_path, "v.csv", f"{HEADER}\n:a,:name,Чайка,ana,1".encode("cp1251")), encoding="cp1251")
    assert select(kb, "SELECT ?o { << :a :name ?o >> ob:vote true }") == [("Чайка",)]


def test_utf8_is_never_taken_for_another_encoding(kb):
    rng = random.Random(0)
    for _ in range(300):
        text = "A" + "".join(rng.choices("éÅ中😀℃µ№“”€ßøЧй\u200d\x1b…—", k=rng.randrange(1, 12)))
        written_in, named = rng.choice([("utf-8", None), ("utf-8-sig", "cp1251")])
        content = io.BytesIO(f"subject,predicate,object,truth\n:a,:p,{text},1".encode(written_in))
        triples, _ = read_truth(content, kb.prefixes, ReadOptions(encoding=named))
        assert to_term(triples[0][2]).value == text


def test_a_workbook(tmp_path, twin):
    workbook = openpyxl.Workbook()
    workbook.active.append(["How to fill this in"])
    sheet = workbook.create_sheet("Votes")
    for row in (
        ["March"],
        [],
        [*HEADER.split(","), "Belief"],
        [":wren", ":builtIn", ":Åsgård", "José", True, 0.8],
    ):
        sheet.append(row)
    sheet.append([":wren", ":berths", 3, "ana", 0, None, None, "a note"])
    workbook.save(tmp_path / "votes.xlsx")
    assert loaded(tmp_path / "votes.xlsx") == twin
    sheet.append([":wren", ":berths", 3, "bo", "maybe"])
    workbook.save(tmp_path / "votes.xlsx")
    with pytest.raises(InputError, match="sheet 'Votes', row 6: bad vote: 'maybe'"):
        loaded(tmp_path / "votes.xlsx")


def test_a_data_frame_and_parquet(tmp_path, twin):
    frame = pandas.read_csv(io.StringIO(CLEAN))
    frame.to_parquet(tmp_path / "votes.parquet")
    assert loaded(frame) == loaded(tmp_path / "votes.parquet") == twin
    frame["object"] = [rdflib.URIRef(f"{EX}Åsgård"), 3]
    frame["subject"] = [NamedNode(f"{EX}wren")] * 2
    frame["user"] = frame["user"].astype("category")
    assert loaded(frame) == twin


def test_mechanical_turk_batch_results(tmp_path):
    batch = written(
        tmp_path,
        "Batch_1.csv",
        '"HITId","WorkerId","SubmitTime","Input.head","Input.rel","Input.tail","Answer.ok.label"\n'
        f'"H1","A1B2","Wed Mar 04 10:15:00 PST 2026","{EX}wren","a","{EX}Skiff","Yes"\n',
    )
    roles = "subject=Input.head predicate=Input.rel object=Input.tail vote=Answer.ok.label time=SubmitTime"
    assert run("load", tmp_path / "kb", batch, *(f"--column={role}" for role in roles.split())).exit_code == 0
    run("export", tmp_path / "kb", tmp_path / "all.nq")
    assert loaded(tmp_path / "all.nq") == loaded(
        table(":wren,a,:Skiff,A1B2,true,2026-03-04T18:15:00Z", header=f"{HEADER},time")
    )


def test_label_studio_export():
    export = table(
        "7,2,Correct,2026-03-04T18:15:00.120000Z,1,:Skiff,a,:wren",
        header="annotation_id,annotator,choice,created_at,id,object,predicate,subject",
    )
    assert loaded(export, columns={"vote": "choice", "time": "created_at"}) == loaded(
        table(":wren,a,:Skiff,2,true,2026-03-04 19:15:00.12+01:00", header=f"{HEADER},time")
    )


def times(kb, *cells, **options):
    kb.load(
        table(*(f":a,:p,:b,u{n},1,{cell}" for n, cell in enumerate(cells)), header=f"{HEADER},time"),
        **options,
    )
    return [time[:10] for _, time in select(kb, "SELECT ?user ?at { ?r ob:by ?user ; ob:at ?at }")]


def test_an_ambiguous_date_is_refused_until_its_order_is_given(kb):
    with pytest.raises(InputError, match=r"line 2: bad time: '03/04/2026'.*--day-first"):
        times(kb, "03/04/2026")
    assert times(kb, "03/04/2026", "2026/03/04", day_first=True) == ["2026-04-03", "2026-03-04"]


def test_another_date_in_the_column_settles_the_order(kb):
    assert times(kb, "3/4/2026", "3/25/2026 9:30 PM", "5 May 2026") == [
        "2026-03-04",
        "2026-03-25",
        "2026-05-05",
    ]


def test_a_workbook_date(kb, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append([*HEADER.split(","), "time"])
    workbook.active.append([":a", ":p", ":b", "ana", True, datetime(2026, 4, 3, 11, 30)])
    workbook.save(tmp_path / "votes.xlsx")
    kb.load(tmp_path / "votes.xlsx")
    assert select(kb, "SELECT ?at { ?r ob:at ?at }") == [("2026-04-03T11:30:00Z",)]


def test_a_row_replaces_the_users_undated_vote_and_no_time_is_stamped(kb):
    kb.load(table(":a,:p,:b,ana,false"))
    assert kb.load(table(":a,:p,:b,ana,false")).added == 0
    kb.load(table(":a,:p,:b,ana,true"))
    assert select(kb, VOTES) == [("urn:oxibelief:user:ana", "true")]
    assert not kb.query("ASK { ?r ob:at ?time }")


def test_verdicts_count_and_a_default_user_fills_in(kb):
    kb.load(turtle(":a :p :b ."), table(":a,:p,:b,no", header="subject,predicate,object,verdict"), by="cy")
    assert kb.confidence(":a", ":p", ":b") == 0


def test_a_table_may_use_the_prefixes_of_a_later_file(kb):
    kb.load(table("b:wren,a,b:Skiff,ana,1"), io.StringIO(f"@prefix b: <{EX}b/> . b:wren a b:Skiff ."))
    assert select(kb, "SELECT (ob:votes(?s, ?p, ?o) AS ?n) { ?s ?p ?o }") == [("1",)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'T\n{HEADER},note\n\n:a,:p,:b,ana,1,"two\nlines"\n:a,:p,:b,bo,maybe,', "line 6: bad vote: 'maybe'"),
        (f"{HEADER}\nboat:a,:p,:b,ana,1", "line 2: bad subject: The prefix 'boat:'"),
        (f"{HEADER}\n:a,:p,,ana,1", "line 2: bad object: it is empty"),
        (f"{HEADER}\n:a,:p,:b,,1", "line 2: bad user: .*--by"),
        (f"{HEADER}\n:a,:p,Ulm, Germany,ana,1", "line 2: it has 6 cells"),
        (f'{HEADER},note\n:a,:p,:b,ana,1,"open\n:a,:p,:b,bo,1,x', "line 2: a quote is not closed"),
        (f"{HEADER},belief\n:a,:p,:b,ana,,80", "line 2: bad belief: '80' is not a probability"),
        (f"{HEADER},time\n:a,:p,:b,ana,1,46106.4", "format the column as dates"),
        (f"{HEADER},time\n:a,:p,:b,ana,1,10:30", "not a date and time"),
        (f"{HEADER},Vote\n:a,:p,:b,ana,1,0", "more than one column 'vote'"),
        ("subject,predicate,object,user,answer\n:a,:p,:b,ana,0", "no column 'vote'.*'answer'.*--column"),
        ("subject,predicate,object,user,score\n:a,:p,:b,ana,0", "no column 'vote'"),
        ("subject,predicate,object,vote\n:a,:p,:b,0", "no column 'user'"),
        ("", "is empty"),
    ],
)
def test_a_bad_table_is_refused_with_its_line_and_cause(tmp_path, kb, text, message):
    with pytest.raises(InputError, match=rf"votes\.csv.*{message}"):
        kb.load(turtle(":a :p :b ."), written(tmp_path, "votes.csv", text))
    assert user_quads(kb) == set()


def test_unsure_answers_and_comments(kb):
    kb.load(table(":a,:p,:b,ana,Not sure,", ':a,:p,:b,bo,,"=see, :x"', header=f"{HEADER},comment"))
    assert select(kb, VOTES) == [("urn:oxibelief:user:ana", "urn:oxibelief:Unsure")]
    assert select(kb, "SELECT ?text { ?r ob:comment ?text }") == [("=see, :x",)]
    kb.load(table(":a,:p,:c,0.5,a guess", header="s,p,o,score,comment"), by="cy")
    assert kb.confidence(":a", ":p", ":c") is not None
    assert len(select(kb, "SELECT ?text { ?r ob:comment ?text }")) == 1


def test_bad_rows_are_skipped_and_listed_on_request(kb):
    report = kb.load(table(":a,:p,:b,ana,1", ":a,:p,:b,bo,hm", "Total,,,,2"), skip_bad=True)
    assert [fault.split(":")[0] for fault in report.skipped] == ["the input, line 3", "the input, line 4"]
    assert select(kb, VOTES) == [("urn:oxibelief:user:ana", "true")]


def test_a_vote_on_an_unknown_triple_is_kept_and_its_nearest_match_named(kb):
    kb.load(turtle(" ".join(f":boat{n} a :Skiff ." for n in range(300)) + ":kingfisher a :Skiff ."))
    report = kb.load(table(":kingfsher,a,:Skiff,ana,1", ":kingfsher,a,:Skiff,bo,1", ":boat1,a,:Skiff,bo,1"))
    assert "not in the knowledge base: 1." in report.notes[0]
    assert report.notes[1] == "  :kingfsher a :Skiff  (nearest: :kingfisher a :Skiff)"
    assert len(select(kb, VOTES)) == 3
    assert kb.load(table(":boat2,a,:Skiff,bo,1")).notes == ()


@pytest.mark.parametrize("text", ["=1+1", "@home", "-x", "+x", "'=1", "''+", "'plain"])
def test_a_guarded_cell_reads_back_as_it_was(kb, text):
    sheet = csv_text([HEADER.split(","), [":a", ":p", text, "ana", True], [":a", ":q", -3, "ana", True]])
    assert not sheet.splitlines()[1].split(",")[2].startswith(tuple("=+-@"))
    kb.load(io.StringIO(sheet))
    assert select(kb, "SELECT ?p ?o { << :a ?p ?o >> ob:vote true }") == [("p", text), ("q", "-3")]


def test_a_truth_table(tmp_path):
    path = written(
        tmp_path, "truth.csv", "Truth;Subject;Predicate;Object\nyes;:a;:p;:b\n;:a;:p;:c\n0;:a;:p;x\n"
    )
    triples, truths = read_truth(path, {"": EX})
    assert triples == [(f"<{EX}a>", f"<{EX}p>", f"<{EX}b>"), (f"<{EX}a>", f"<{EX}p>", '"x"')]
    assert truths.tolist() == [True, False]
    with pytest.raises(InputError, match="must be a table"):
        read_truth(written(tmp_path, "truth.ttl", PREFIXES), {})
