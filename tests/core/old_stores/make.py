"""Writes stores.tar.xz with the code of commit 305b6a4, which is version 0.1.

    git archive --prefix old/ 305b6a4 | tar -x
    PYTHONPATH=old/plugin:old/sparql_functions python tests/core/old_stores/make.py

Beside each store is NAME.nq: all that this same code finds in it, once it has opened it.
"""

import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from pyoxigraph import RdfFormat

from oxibelief import KnowledgeBase

DATA = b"""
PREFIX : <http://example.org/>
PREFIX ob: <urn:oxibelief:>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
:Skiff rdfs:subClassOf :Boat . :tows rdfs:domain :Boat .
:wren a :Skiff ; rdfs:label "Z\\u00e4unk\\u00f6nig"@de ; :berth [ :quay "North" {| ob:score 0.6 |} ] .
[] a :Skiff ; :tows :wren .
:harbour { :harbour a ob:Source . :wren :flag :Norway . :tern :flag :Denmark }
:register { :register a ob:Source . :wren :flag :Norway . :tern :flag :Sweden }
:rumours { :rumours ob:prior 0.3 . :auk a :Skiff }
"""


def fill(kb):
    (file := BytesIO(DATA)).name = "fleet.trig"
    kb.load(file)
    kb.configure(views="0.5,0.9", prior=0.7, inference="tangles", max_knot_statements=100)
    kb.update("CREATE GRAPH :empty")
    for user, value in (("ana", True), ("ben", True), ("cem", False)):
        kb.vote(":wren", "a", ":Boat", value, by=user)
    kb.vote(":auk", "a", ":Skiff", False, by="ana", kind="verdict")
    kb.vote(":tern", ":flag", ":Sweden", 0.9, by="ben", kind="belief")


def die_in_a_load(kb):
    from oxibelief.store.publishing import pieces, writer

    writer.ATOMIC_QUADS, pieces.PIECE_QUADS, writer._THREADS = 10, 10, 1
    load, turns = writer.Writer._load, iter([False, True])
    writer.Writer._load = lambda *arguments: os._exit(9) if next(turns) else load(*arguments)
    kb.update(f"DELETE DATA {{ :wren a :Skiff }} ; INSERT DATA {{ {'[] a :Skiff . ' * 30} }}")


def die_in_a_batch(kb):
    with kb.batch():
        kb.update("DELETE DATA { :wren a :Skiff } ; INSERT DATA { :gull a :Skiff }")
        kb.configure(max_knot_statements=None)
        kb.status()
        os._exit(9)


def plain(member):
    """Without the names of this machine's user and folders, which RocksDB's LOG files hold."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if "/LOG" in member.name else member


def main():
    with (
        TemporaryDirectory() as scratch,
        tarfile.open(Path(__file__).with_name("stores.tar.xz"), "w:xz") as tar,
    ):
        for name, death in (("closed", None), ("mid-load", die_in_a_load), ("mid-batch", die_in_a_batch)):
            folder = Path(scratch, name)
            with KnowledgeBase(folder) as kb:
                fill(kb)
            if death:
                assert subprocess.run([sys.executable, __file__, death.__name__, folder]).returncode == 9
            tar.add(folder, name, filter=plain)
            with KnowledgeBase(folder) as kb:
                kb.store.dump(folder.with_suffix(".nq"), RdfFormat.N_QUADS)
            tar.add(folder.with_suffix(".nq"), f"{name}.nq", filter=plain)


if __name__ == "__main__":
    globals()[sys.argv[1]](KnowledgeBase(sys.argv[2])) if sys.argv[1:] else main()
