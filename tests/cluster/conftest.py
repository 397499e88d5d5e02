import pyarrow.parquet as pq
import pytest

from oxibelief import KnowledgeBase, batch
from oxibelief.cluster.connection import local_cluster
from tests.cluster import twin


@pytest.fixture(scope="session")
def client():
    with local_cluster(2) as client:
        yield client


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def run(client, tmp_path):
    def run(*files, out="out", partitions=3, **options):
        return batch(*files, out=tmp_path / out, scheduler=client, partitions=partitions, **options)

    return run


@pytest.fixture
def compare(run, tmp_path):
    """Check a batch against one store. The second set of options is for the batch alone."""

    def compare(files, options=None, settings=None, within=0.001, **own):
        with KnowledgeBase() as kb:
            kb.configure(**settings or {})
            kb.load(*files, **options or {})
            expected = twin.exported(kb, tmp_path)
            reliabilities = {
                user.user.strip("<>"): user.reliability.mean for user in kb.users() if user.votes
            }
            derivations = int(kb.tables.derivations.alive.sum())
        report = run(*files, **options or {}, settings=settings or {}, **own)
        assert (report.statements, report.derivations) == (len(expected), derivations)
        assert twin.differences(expected, tmp_path / "out").max(initial=0) < within
        learned = {
            row[kind].strip("<>"): row["reliability"]
            for kind in ("user", "source")
            for row in pq.read_table(tmp_path / f"out/learned/{kind}s.parquet").to_pylist()
        }
        assert learned == pytest.approx(reliabilities, abs=within)
        return report

    return compare
