"""A batch on a real scheduler with two worker processes, against one store.

They are in one file, so that few of the test runner's processes start a cluster.
"""

import gc
import gzip
import json
import os
import ssl
from random import Random
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener
from zipfile import ZipFile

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, Security
from pyoxigraph import RdfFormat, Store

from benchmarks.speed import university
from oxibelief import InputError, LimitError
from oxibelief import vocabulary as v
from oxibelief.cluster import homes, hubs, tasks
from oxibelief.cluster.connection import local_cluster
from oxibelief.cluster.partition import Partition
from oxibelief.progress import Silent
from tests.cluster import twin
from tests.cluster.graphs import annotated, failing_axioms, judged_conclusions
from tests.core.support import HEADER

E = "http://example.org/"
TINY = 2e-4  # megabytes, which is a few lines
EITHER_AXIOM = ":p rdfs:domain :B {| ob:prior 0.6 |} . :q rdfs:domain :B {| ob:prior 0.7 |} ."


def lines(count, bad=()):
    return "".join("oops\n" if n in bad else f"<{E}s{n}> <{E}p> <{E}o> .\n" for n in range(1, count + 1))


def votes(*cells):
    rows = (f"{E}s{n},{E}p,{E}o,u{n % 3},{cell}\n" for n, cell in enumerate(cells))
    return "subject,predicate,object,user,vote\n" + "".join(rows)


def test_the_university_data_gives_one_stores_results(compare, write, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "BUNDLE", 100_000)  # so that messages take several hops
    monkeypatch.setattr(tasks, "FAN_OUT", 2)
    schema = (
        f"{university.OWL_SCHEMA} :teaches a owl:InverseFunctionalProperty . :Course owl:disjointWith :Work ."
    )
    files = [*university.write(tmp_path, 1500), write("owl.ttl", schema)]
    report = compare(files, partitions=4, piece_mb=0.1, nquads=True)

    out = tmp_path / "out"
    assert json.loads((out / "run.json").read_text())["statements"] == report.statements
    assert pq.read_table(out / "derivations").num_rows == report.derivations
    assert "property" in pq.read_table(out / "learned/priors.parquet")["kind"].to_pylist()

    store = Store()
    for part in (out / "nquads").iterdir():
        store.load(path=part, format=RdfFormat.N_QUADS)
    ((count, total),) = store.query(
        f"SELECT (COUNT(*) AS ?n) (SUM(?c) AS ?t) {{ ?s ?p ?o {{| {v.CONFIDENCE} ?c |}} }}"
    )
    assert int(count.value) == report.statements
    assert float(total.value) == pytest.approx(
        sum(pq.read_table(out / "statements")["confidence"].to_pylist())
    )


@pytest.mark.parametrize(("seed", "rules"), [(1, "owl"), (11, "owl-sameas")])
def test_random_ontologies_give_one_stores_results(compare, write, seed, rules):
    compare([write("graph.trig", annotated(seed))], settings={"rules": rules})


def test_strengths_are_learned_from_all_partitions(compare, write, tmp_path):
    compare([write("graph.trig", failing_axioms(0))])
    axioms = pq.read_table(tmp_path / "out/learned/strengths.parquet")["axiom"].to_pylist()
    assert sorted(axiom.split()[0] for axiom in axioms) == [
        f"<{E}{name}>" for name in ("Bird", "Fish", "built", "mutual")
    ]


@pytest.mark.parametrize(
    ("covers", "links"),
    [
        ("same-property", ""),
        ("everything", ""),
        ("same-property", ":c1 owl:sameAs :c2 . :t1 owl:sameAs :t2 ."),
    ],
)
def test_sources_and_a_random_sample_give_one_stores_results(compare, write, covers, links):
    random, claims = Random(0), "source,subject,predicate,object,score\n"
    for town, source in (
        (town, source) for town in range(40) for source in range(5) if random.random() < 0.7
    ):
        country = town if random.random() < 0.8 else source
        claims += f"s{source},:t{town},:in,:c{country},{random.uniform(0.4, 1):.2f}\n"
    verdicts = "".join(f":t{town},:in,:c{town},ana,{town % 4 > 0}\n" for town in range(20))
    files = [
        write("claims.csv", claims),
        write("checks.csv", f"subject,predicate,object,user,verdict\n{verdicts}"),
        write("schema.ttl", f"{HEADER} :in a owl:FunctionalProperty . {links}"),
    ]
    compare(files, {"covers": covers, "random_sample": True}, piece_mb=0.002, partitions=2)


def test_pieces_read_as_their_file_does(compare, write, tmp_path):
    reified = f"<{E}r> {v.REIFIES} <<( <{E}s1> <{E}p> <{E}o> )>> .\n{lines(9)}<{E}r> {v.VOTE} {v.FALSE} .\n"
    rows = "".join(f'{E}a{n},{E}says,"one, and\r\nanother ""{n}""",0.{n + 1}\r\n' for n in range(9))
    table = pa.table({"s": [f"{E}b{n}" for n in range(9)], "p": [f"{E}p"] * 9, "o": list(range(9))})
    (folder := tmp_path / "in").mkdir()
    pq.write_table(table, folder / "rows.parquet", row_group_size=2)
    write("in/reified.nt.gz", gzip.compress(reified.encode()))
    write("in/said.csv", f"\ufeff# A title\r\nsubject,predicate,object,score\r\n{rows}")
    write("in/rule.rq", f"# strength: 0.5\nCONSTRUCT {{ ?o <{E}q> ?s }} {{ ?s <{E}p> ?o }}")
    compare([folder], {"prior": 0.6}, piece_mb=TINY)


def test_a_blank_node_is_one_throughout_its_file_and_no_further(run, write, tmp_path):
    text = f"_:x <{E}p> <{E}first> .\n{lines(9)}_:x <{E}p> <{E}last> .\n"
    run(write("a.nt", text), write("b.nt", f"{text}\n"), piece_mb=TINY)
    subjects = pq.read_table(tmp_path / "out/statements")["subject"].to_pylist()
    assert sorted(map(subjects.count, {each for each in subjects if each.startswith("_:")})) == [2, 2]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.nt", lines(30, bad=(23, 29)), "a.nt, line 23: "),
        ("a.csv", votes(*["true"] * 20, "perhaps"), "a.csv, line 22: bad vote"),
        ("a.csv", votes(*["0"] * 20, "-1"), "a.csv is read in pieces, which differ in whether a vote of 0"),
        ("a.ttl", f"{HEADER} :a :p :b {{| ob:score 7 |}} .", "ob:score must be a number from 0 to 1"),
        ("a.ttl", f'{HEADER} :r ob:construct "CONSTRUCT" .', "The rule :r is refused"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(run, write, tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        run(write(name, text), piece_mb=TINY)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ttl", f"<#me> <{E}p> <{E}o> .", "<#me> is ambiguous"),
        ("a.rq", f"ASK {{ ?s <{E}p> ?s }}", "would both be <urn:oxibelief:rule:a>"),
    ],
)
def test_two_files_cannot_share_a_name_by_accident(run, write, tmp_path, name, text, message):
    (tmp_path / "other").mkdir()
    with pytest.raises(InputError, match=message):
        run(write(name, text), write(f"other/{name}", text.replace("p>", "q>")))


def test_bad_lines_can_be_skipped(run, write):
    report = run(write("a.nt", lines(30, bad=(2, 29))), piece_mb=TINY, skip_bad=True, partitions=1)
    assert [fault.split(": ")[0].split(", ")[1] for fault in report.skipped] == ["line 2", "line 29"]
    assert report.statements == 28


def test_earlier_results_are_not_overwritten(run, write, tmp_path):
    with pytest.raises(InputError, match="exists already"):
        run(write("a.nt", lines(1)), out=".")


def test_what_a_batch_cannot_do_is_refused_by_name(run, write):
    text = judged_conclusions(EITHER_AXIOM, ":p 1 {{| ob:prior 1 |}} ; :q 1 {{| ob:prior 1 |}}", 60, 1)
    with pytest.raises(LimitError, match=r"tie the graph together, most of all by :[pq] rdfs:domain :B"):
        run(write("tied.ttl", text), max_shared=50)
    with pytest.raises(InputError, match="The model D2 fits its voters one vote after another"):
        run(write("votes.csv", votes("true")), out="other", settings={"model": "D2"})


def test_a_confirmed_axiom_ties_nothing_together(compare, write):
    members = "".join(
        f":x{n} a :A . :x{n} a :B {{| ob:vote {str(n % 5 > 0).lower()} ; ob:by :u{n % 2} |}} ."
        for n in range(60)
    )
    axiom = ":A rdfs:subClassOf :B {| ob:verdict true ; ob:by :ana |} {| ob:vote false ; ob:by :u0 |} ."
    compare([write("a.ttl", f"{HEADER} {axiom} {members}")], max_shared=50)


@pytest.mark.parametrize(
    ("schema", "facts", "true_share"),
    [
        (":A rdfs:subClassOf :B {| ob:vote false ; ob:by :u0 |} .", "a :A", 0.9),
        (":A rdfs:subClassOf :B {| ob:prior 0.9 |} .", "a :A", 0.05),
        # The conclusions follow anyway, so the hub is left in doubt.
        (
            ":A rdfs:subClassOf :B {| ob:prior 0.6 |} . :C rdfs:subClassOf :B .",
            "a :A, :C {{| ob:prior 0.99 |}}",
            0.9,
        ),
        (
            ":A rdfs:subClassOf :C {| ob:prior 0.6 |} . :C rdfs:subClassOf :B {| ob:prior 0.7 |} .",
            "a :A",
            0.9,
        ),
    ],
)
def test_partitions_exchange_messages_about_a_hub(compare, write, schema, facts, true_share):
    report = compare([write("a.ttl", judged_conclusions(schema, facts, 80, true_share))], max_shared=50)
    assert report.copies < 10


def test_clashes_weigh_against_a_hub_where_nobody_has_voted(compare, write):
    values = "".join(f":x{n} :in :a {{| ob:prior 0.5 |}}, :b {{| ob:prior 0.02 |}} ." for n in range(60))
    text = f"{HEADER} :in a owl:FunctionalProperty {{| ob:prior 0.7 |}} . {values}"
    assert compare([write("a.ttl", text)], max_shared=50).copies < 10


@pytest.mark.parametrize("busy", [39, 40])
def test_a_hub_is_cut_once_it_is_busy(compare, write, monkeypatch, busy):
    monkeypatch.setattr(hubs, "BUSY", busy)
    text = judged_conclusions(":A rdfs:subClassOf :B {| ob:prior 0.9 |} .", "a :A", 40, 0.9)
    assert (compare([write("a.ttl", text)], partitions=2).copies > 10) == (busy == 40)


def test_hubs_that_explain_the_same_votes_are_not_cut(compare, write, monkeypatch):
    monkeypatch.setattr(hubs, "BUSY", 10)
    text = judged_conclusions(EITHER_AXIOM, ":p 1 {{| ob:prior 1 |}} ; :q 1 {{| ob:prior 1 |}}", 120, 1)
    assert compare([write("a.ttl", text)]).copies > 120


def test_it_reads_by_url(run, client, write, tmp_path):
    with ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("graph/a.nt", lines(30))
    report = run(
        f"zip://graph::{tmp_path}/in.zip", f"file://{write('b.nt', lines(32)).parent}/*.nt", piece_mb=TINY
    )
    assert report.statements == 32


def test_the_local_cluster_is_private(client):
    ours = (
        psutil.Process(),
        *(psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()),
    )
    sockets = [each for process in ours[1:] for each in process.net_connections()]
    assert sockets and {
        address.ip for each in sockets for address in (each.laddr, each.raddr) if address
    } == {"127.0.0.1"}
    scheduler = client.cluster.scheduler
    assert (scheduler.address[:16], scheduler.http_server.address) == ("tls://127.0.0.1:", "127.0.0.1")
    for path in "", "json/identity.json", "info/main/logs.html", "metrics":
        with pytest.raises(HTTPError, match="404"):
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{scheduler.http_server.port}/{path}")

    trusting = (
        Security.temporary()
    )  # another user, who believes the scheduler and has a certificate of their own
    trusting.tls_ca_file = client.security.tls_ca_file
    with pytest.raises((OSError, ssl.SSLError)):
        Client(scheduler.address, security=trusting, timeout=0.3, set_as_default=False)


def test_killing_a_worker_changes_nothing(run, client, tmp_path):
    class Killer(Silent):
        killed = None

        def stage(self, name):
            if name == "Learning, sweep 3":
                self.killed = psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))
                self.killed.kill()

    files, killer = university.write(tmp_path, 100), Killer()
    run(*files, out="calm", partitions=2)
    run(*files, out="out", partitions=2, progress=killer)
    assert not killer.killed.is_running()
    calm = twin.by_triple(pq.read_table(tmp_path / "calm/statements"))
    assert twin.differences(calm, tmp_path / "out").max() == 0


def test_a_tied_group_is_solved_in_one_partition(compare, write):
    takes = "".join(f":s{n} :takes :c{n % 10} ." for n in range(200))
    judged = "".join(f"<< :c{n} a :Course >> ob:vote {str(n > 2).lower()} ; ob:by :ana ." for n in range(10))
    report = compare([write("a.ttl", f"{HEADER} :takes rdfs:range :Course . {takes} {judged}")], partitions=4)
    assert report.copies == 3  # of the axiom


@pytest.mark.parametrize("members", [homes.ALWAYS_FOLLOW // 2, 12 * homes.ALWAYS_FOLLOW])
def test_a_hub_draws_only_a_few_statements_into_its_partition(compare, write, tmp_path, members):
    hub = ":A rdfs:subClassOf :B {| ob:prior 0.5 |} . << :x0 a :B >> ob:vote true ; ob:by :ana ."
    compare([write("a.ttl", HEADER + hub + "".join(f":x{n} a :A ." for n in range(members)))], partitions=4)
    parts = [pq.read_table(part)["object"].to_pylist() for part in (tmp_path / "out/statements").iterdir()]
    assert sum(f"{E}B" in part for part in parts) == (1 if members < homes.ALWAYS_FOLLOW else 4)


def test_a_local_cluster_leaves_the_callers_environment_as_it_was(monkeypatch):
    for name in "MALLOC_ARENA_MAX", "PYTHONHASHSEED":
        monkeypatch.delenv(name, raising=False)
    before = dict(os.environ)
    with local_cluster(1) as client:
        assert client.submit(os.getenv, "MALLOC_ARENA_MAX").result() == "1"
    assert dict(os.environ) == before


def test_workers_keep_no_partition_for_the_garbage_collector(client, run, tmp_path):
    client.run(gc.collect)
    client.run(gc.disable)
    try:
        run(*university.write(tmp_path, 2000))
        left = client.run(lambda: sum(type(each) is Partition for each in gc.get_objects()))
    finally:
        client.run(gc.enable)
    assert set(left.values()) == {0}
