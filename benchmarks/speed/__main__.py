"""Time Oxibelief beside its peers. Linux only.

python -m benchmarks.speed DATA [--only PART]... [--size TRIPLES] [--keep FOLDER]

The peers install with `pip install -e ".[dev,peers]"` and `apt install virtuoso-opensource-7-bin`.
The parts share one load of each data set. With --keep it stays, for later runs and other benchmarks' --store.
"""

import argparse
import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import (
    editing,
    interfaces,
    loading,
    peers,
    proportions,
    querying,
    ranking,
    recovery,
    stages,
    university,
)
from benchmarks.speed.timing import isolated, report, span

PARTS = (
    "closure",
    "inference",
    "loading",
    "ranking",
    "querying",
    "editing",
    "proportions",
    "recovery",
    "interfaces",
)
SLOW_PARTS = ("rebuilding", "tenfold")  # run only when named
DISK_BYTES_PER_TRIPLE = 4000


class Loads:
    """Each is made when it is first needed, and only copies of it are changed."""

    def __init__(self, folder):
        self._folder = folder

    def simulated(self, size):
        """The files of the university data."""
        if not (folder := self._folder / str(size)).exists():
            folder.mkdir(parents=True)
            university.write(folder, size)
        return [folder / "university.nt", folder / "university-votes.csv"]

    def store(self, name, files):
        """Its folder, its times and its peak memory."""
        store, record = self._folder / f"{name}-kb", self._folder / f"{name}.json"
        if not record.exists():
            shutil.rmtree(store, ignore_errors=True)
            loaded, peak = isolated(loading.our_load, files, store)
            times = f"an answer at {span(loaded.answered)}, closed at {span(loaded.complete)}"
            report(f"Loading {name}", f"{times}, {peak:.2f} GB")
            querying.compacted(store)
            record.write_text(json.dumps([loaded, peak]))
        loaded, peak = json.loads(record.read_text())
        return store, loading.Loaded(*loaded), peak

    def university(self, size):
        return self.store(size, self.simulated(size))

    def copy(self, size):
        def link_or_copy(source, target):
            never_changes = source.endswith((".sst", ".tables", ".lookup"))
            (os.link if never_changes else shutil.copy)(source, target)

        shutil.rmtree(copy := self._folder / f"copy-{size}", ignore_errors=True)
        return shutil.copytree(self.university(size)[0], copy, copy_function=link_or_copy)


def run(options, scratch):
    parts, size, repeats = options.only or PARTS, options.size, options.repeats
    loads, ontologies = Loads(options.keep or scratch), options.data.resolve() / "data/ontologies"
    name, files, tiny = f"{size:,} triples", loads.simulated(size), 10_000
    dbpedia = [ontologies / "dbo.ttl", ontologies / "dbpedia_inst.nt.gz", peers.settings_file(scratch)]
    print("| Work | Oxibelief | Beside | Outcome |\n|---|---|---|---|")
    loads.university(tiny)  # which compiles the kernels

    if "closure" in parts:
        real = {"WordNet": [ontologies / "wordnet.nt.gz"], "DBpedia": dbpedia[:2]}
        for label, triples in {name: files[:1], **real}.items():
            stages.closure(label, triples, repeats)
    if "inference" in parts:
        stages.inference(files[1], repeats)
    workloads = [("DBpedia", dbpedia, ranking.DBPEDIA), (size, files, ranking.UNIVERSITY)]
    for label, inputs, workload in workloads[options.no_dbpedia :]:
        if {"loading", "ranking"} & set(parts):
            store, loaded, peak = loads.store(label, inputs)
        if "loading" in parts:
            loading.compare(label, inputs, served := scratch / "served", loaded, peak)
            if label == size:
                recovery.after_a_load(served, files[0])
            shutil.rmtree(served)
        if "ranking" in parts:
            ranking.compare(label, store, workload, repeats)
    if "querying" in parts:
        store, loaded, _ = loads.university(size)
        querying.in_python(store, repeats)
        querying.on_the_command_line(store, loaded.complete, repeats)
    if "editing" in parts:
        editing.compare(loads.copy(size), loads.copy(size // 10))
    if "proportions" in parts:
        proportions.compare(scratch, size / 1_000_000)
    if "recovery" in parts:
        recovery.after_edits(loads.copy(size), files[0])
    if "tenfold" in parts:
        loading.tenfold(loads.simulated(10 * size), scratch / "tenfold", loads.university(size)[1].complete)
    if "rebuilding" in parts:
        interfaces.whole_store(loads.copy(size))
        recovery.refusal(loads.copy(size), files[0])
    if "interfaces" in parts:
        stores = {f"{each:,}": (loads.copy(each), loads.university(each)[0]) for each in (tiny, size)}
        interfaces.compare(stores, scratch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=(*PARTS, *SLOW_PARTS))
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument(
        "--repeats", type=int, default=1, help="of slow work after its warm-up; loads run once"
    )
    parser.add_argument("--keep", type=lambda name: Path(name).resolve(), metavar="FOLDER")
    parser.add_argument("--no-dbpedia", action="store_true", help="load and rank only the simulated data")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        needed = DISK_BYTES_PER_TRIPLE * options.size * (15 if "tenfold" in (options.only or ()) else 4)
        if shutil.disk_usage(scratch).free < needed:
            parser.error(f"this needs {needed / 1e9:.0f} GB in {scratch}; set TMPDIR to a larger disk")
        run(options, Path(scratch))


if __name__ == "__main__":
    main()
