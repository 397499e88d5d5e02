"""Time Oxibelief beside its peers, which install with `pip install -e ".[dev,peers]"`. Linux only.

python -m benchmarks.speed DATA [--only PART]... [--size TRIPLES] [--tenfold]
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import editing, interfaces, loading, peers, querying, stages, university
from benchmarks.speed.timing import isolated

PARTS = ("closure", "inference", "loading", "querying", "editing", "interfaces")
DISK_BYTES_PER_TRIPLE = 4000


def simulated(scratch, size):
    (folder := scratch / str(size)).mkdir()
    return university.write(folder, size)


def run(options, scratch):
    parts, size, repeats, data = (
        options.only or PARTS,
        options.size,
        options.repeats,
        options.data.resolve() / "data",
    )
    name, files, store = f"{size:,} triples", simulated(scratch, size), scratch / "kb"
    real = {
        "WordNet": [data / "ontologies/wordnet.nt.gz"],
        "DBpedia": [data / "ontologies/dbo.ttl", data / "ontologies/dbpedia_inst.nt.gz"],
    }
    voted = [data / "dbpedia" / file for file in ("ontology.nt", "facts.nt", "votes.csv")]
    tiny = simulated(scratch, 10_000)
    isolated(loading.our_load, tiny, scratch / "tiny")  # compiles the kernels
    smaller = isolated(loading.our_load, simulated(scratch, size // 10 + 1), scratch / "smaller")
    print("| Work | Oxibelief | Beside | Outcome |\n|---|---|---|---|")

    if "closure" in parts:
        for label, triples in {name: files[:1], **real}.items():
            stages.closure(label, triples, repeats)
    if "inference" in parts:
        stages.inference(files[1], repeats)
    if "loading" in parts:
        for label, inputs in {"DBpedia's votes": voted, **real}.items():
            inputs = [*inputs, peers.settings_file(scratch)]
            writing = loading.compare(label, inputs, store, with_peers=label in real)[1]
            stages.computing(label, inputs, writing)
            shutil.rmtree(store)
        loading.alone("Files to a store, 10,000 triples", tiny, store)
        loading.alone(f"Files to a store without derivations, {name}", files, store, "omitted")
        rebuild, writing = loading.compare(name, files, store, with_peers=True)
        stages.computing(name, files, writing)
        loading.growth(rebuild, *smaller)
    elif options.tenfold or {"querying", "editing", "interfaces"} & set(parts):
        rebuild = isolated(loading.our_load, files, store)[0][0]
    if {"querying", "editing", "interfaces"} & set(parts):
        querying.compacted(store)
    if "querying" in parts:
        querying.ranking(store, repeats)
        querying.in_python(store, repeats)
        querying.on_the_command_line(store, rebuild, repeats)
    if "editing" in parts:
        editing.compare(store, scratch / "smaller", rebuild)
    if options.tenfold:
        loading.tenfold(simulated(scratch, 10 * size), scratch / "tenfold", rebuild)
    if "interfaces" in parts:
        interfaces.compare({"10,000": scratch / "tiny", f"{size:,}": store}, scratch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=(*PARTS, "none"))
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="of all but the loads, which run once")
    parser.add_argument("--tenfold", action="store_true", help="also load ten times the size")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        needed = DISK_BYTES_PER_TRIPLE * options.size * (15 if options.tenfold else 4)
        if shutil.disk_usage(scratch).free < needed:
            parser.error(f"this needs {needed / 1e9:.0f} GB in {scratch}; set TMPDIR to a larger disk")
        run(options, Path(scratch))


if __name__ == "__main__":
    main()
