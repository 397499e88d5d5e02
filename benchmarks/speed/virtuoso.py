"""Virtuoso 7 (Debian's virtuoso-opensource-7-bin), on loopback only, holding the same statements."""

import os
import socket
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil

from oxibelief import vocabulary as v
from oxibelief.arrays.types import ids_where
from oxibelief.rdf.texts import joined, raw_bytes
from oxibelief.store.publishing import layout
from tests.server.harness import Client, eventually

GRAPH = "urn:example:statements"

# The buffers are what its guide to RDF tuning gives for 8 GB, which holds all the data, and the threads what
# it gives for the cores. The limits on rows and time are lifted.
SETTINGS = """
[Database]
DatabaseFile = virtuoso.db
TransactionFile = virtuoso.trx
ErrorLogFile = virtuoso.log
MaxCheckpointRemap = 20000
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
DirsAllowed = .
CheckpointInterval = 0
NumberOfBuffers = 680000
MaxDirtyBuffers = 500000
ThreadsPerQuery = {cores}
AsyncQueueMaxThreads = {threads}
MaxQueryMem = 2G
MaxSortedTopRows = 10000000
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 4
MaxKeepAlives = 10
KeepAliveTimeout = 600
[SPARQL]
ResultSetMaxRows = 10000000
MaxQueryExecutionTime = 0
"""


def write_statements(tables, path):
    """In RDF 1.1 reification, since it has no triple terms. The triples are there too, for joins."""
    holding = ids_where(tables.confidence >= 0)
    with path.open("wb") as file:
        for start in range(0, len(holding), 100_000):
            ids = holding[start : start + 100_000]
            names, terms = layout.statement_iris(tables, ids), tables.statements.rows[ids].T.copy()
            values = [*map(tables.terms.texts.take, terms), layout.doubles(tables.confidence[ids])]
            for name, value in zip((v.SUBJECT, v.PREDICATE, v.OBJECT, v.CONFIDENCE), values, strict=True):
                file.write(raw_bytes(joined(names, f" {name} ", value, " .\n")))
            file.write(raw_bytes(joined(tables.triple_texts(ids), " .\n")))


@contextmanager
def serving(folder):
    """Gives a client, once it has bulk-loaded the folder's N-Triples files."""
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
        sql, http = (probe.getsockname()[1] for probe in probes)
    cores = os.cpu_count()
    (folder / "virtuoso.ini").write_text(
        SETTINGS.format(sql=sql, http=http, cores=cores, threads=cores * 3 // 2)
    )

    def listening():
        with suppress(psutil.Error):
            sockets = psutil.Process(process.pid).net_connections()
            addresses = {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN}
            assert addresses <= {("127.0.0.1", sql), ("127.0.0.1", http)}, addresses
            return len(addresses) == 2

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["virtuoso-t", "+foreground"], cwd=folder, **quiet) as process:
        try:
            eventually(listening)
            load = f"ld_dir('.', '*.nt', '{GRAPH}'); rdf_loader_run(); checkpoint;"
            # A new database has this account.
            subprocess.run(["isql-vt", f"127.0.0.1:{sql}", "dba", "dba", f"exec={load}"], check=True, **quiet)
            with closing(Client(f"http://127.0.0.1:{http}")) as client:
                yield client
        finally:
            process.kill()
