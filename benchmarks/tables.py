"""Check that real mapping sets and edge tables load whole, and time each format at two sizes.

python -m benchmarks.tables DATA [--rows 1000000] [--no-timings]

The files are also read with `csv` and ElementTree, for the claims and scores that they should give.
If the `sssom` command is installed, it validates an export of all the mappings.
"""

import argparse
import csv
import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from oxibelief.formats.dataset import read_dataset
from oxibelief.formats.options import ReadOptions, Remarks

BASE = "http://example.org/"
MOST_GROWTH = 15  # in time, for ten times the rows

SAID = """SELECT ?s ?p ?o ?score ?belief { GRAPH ?g { ?g a ob:Source
    { ?s ?p ?o FILTER(?s != ?g && !STRSTARTS(STR(?s), "urn:oxibelief:")) }
    UNION { ?r rdf:reifies <<( ?s ?p ?o )>> { ?r ob:score ?score } UNION { ?r ob:belief ?belief } } } }"""


def written(path):
    """Each row's terms and confidence, and whether it is negated."""
    if path.suffix == ".rdf":
        for cell in ElementTree.parse(path).iterfind(".//{*}Cell"):
            first, second = (next(iter(cell.find(f"{{*}}entity{n}").attrib.values())) for n in (1, 2))
            assert cell.findtext("{*}relation") == "="
            yield (f"<{first}>", "skos:exactMatch", f"<{second}>"), cell.findtext("{*}measure"), False
        return
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t"):
            triple = tuple(row.get(role) or row[f"{role}_id"] for role in ("subject", "predicate", "object"))
            if not triple[2].startswith("sssom:No"):
                yield triple, row.get("confidence"), row.get("predicate_modifier") == "Not"


def is_read_rightly(path):
    with KnowledgeBase() as kb:
        kb.load(path)
        found = {
            (*map(str, terms), *(value and float(value.value) for value in (score, belief)))
            for *terms, score, belief in kb.query(SAID)
        }
        prefixes = kb.prefixes
    expected = set()
    for triple, confidence, is_negated in written(path):
        terms = [re.sub(r"^(\w+):(.*)", lambda name: f"<{prefixes[name[1]]}{name[2]}>", t) for t in triple]
        if is_negated:
            expected.add((*terms, None, round(1 - float(confidence), 6)))
        else:
            expected |= {(*terms, None, None), (*terms, confidence and float(confidence), None)}
    triples = len({said[:3] for said in found})
    print(f"{path.name:<36}{triples:>6,} triples, {len(found ^ expected)} claims or scores wrong")
    return found == expected


def is_export_valid(paths, folder):
    if not shutil.which("sssom"):
        print("The export was not validated: `pip install sssom`")
        return True
    with KnowledgeBase() as kb:
        kb.load(*paths)
        kb.export(folder / "merged.sssom.tsv")
    status = subprocess.run(["sssom", "validate", folder / "merged.sssom.tsv"]).returncode
    print(f"sssom validate exits with {status} on the merged export")
    return status == 0


def simulated(rows):
    """For each format, a file's name and its lines."""

    def links():
        return ((n // 2, n * 7919 % rows, f"0.{n % 89 + 10}") for n in range(rows))

    def records():
        for a, b, score in links():
            name = {"subject": f"Tree {a}", "predicate": "grows in", "object": f"Wood {b}"}
            yield json.dumps({**name, "score": float(score)})

    def file(head, lines, foot=""):
        yield head
        yield from lines
        yield foot

    slots = "subject_id\tpredicate_id\tobject_id\tmapping_justification\tconfidence"
    cell = (
        '<map><Cell><entity1 rdf:resource="{0}a{1}"/><entity2 rdf:resource="{0}b{2}"/>'
        "<measure>{3}</measure><relation>=</relation></Cell></map>"
    )
    alignment = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
    return {
        "mappings.sssom.tsv": file(
            f"#curie_map:\n#  a: {BASE}a/\n#  b: {BASE}b/\n{slots}",
            (f"a:{a}\tskos:exactMatch\tb:{b}\tsemapv:LexicalMatching\t{score}" for a, b, score in links()),
        ),
        "alignment.rdf": file(
            f'<rdf:RDF xmlns="{alignment}" xmlns:rdf="{v.RDF}"><Alignment>',
            (cell.format(BASE, *link) for link in links()),
            "</Alignment></rdf:RDF>",
        ),
        "edges.tsv": file(
            "subject\tpredicate\tobject\tnegated\tprimary_knowledge_source",
            (f"MONDO:{a}\tbiolink:has_phenotype\tHP:{b}\t{b % 9 == 0}\ts{b % 5}" for a, b, _ in links()),
        ),
        "names.csv": file(
            "subject,predicate,object,score", (f"Tree {a},grows in,Wood {b},{s}" for a, b, s in links())
        ),
        "names.jsonl": records(),
        "names.json": file("[", (f"{',' if n else ''}{record}" for n, record in enumerate(records())), "]"),
    }


def read_times(folder, rows):
    """From the file to its quads. The rest of a load is the same for every format."""
    for name, lines in simulated(rows).items():
        with (folder / name).open("w") as file:
            file.writelines(f"{line}\n" for line in lines)
        start = time.perf_counter()
        dataset = read_dataset([folder / name], v.PREFIXES, ReadOptions(base=BASE), Remarks())
        seconds = time.perf_counter() - start
        assert len(dataset.files[0][1]) >= rows
        del dataset
        (folder / name).unlink()
        yield name, seconds


def grows_in_step(folder, rows):
    _, small, large = (dict(read_times(folder, size)) for size in (100, rows // 10, rows))
    print(f"\n| File | {rows // 10:,} rows | {rows:,} rows |\n|---|---|---|")
    for name in small:
        print(f"| `{name}` | {small[name]:.2f} s | {large[name]:.2f} s |")
    return all(large[name] <= MOST_GROWTH * small[name] for name in small)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--no-timings", action="store_true")
    arguments = parser.parse_args()
    paths = sorted((arguments.data / "data" / "tables").iterdir())
    results = [is_read_rightly(path) for path in paths]
    with TemporaryDirectory() as scratch:
        results.append(is_export_valid([path for path in paths if "edges" not in path.name], Path(scratch)))
        if not arguments.no_timings:
            results.append(grows_in_step(Path(scratch), arguments.rows))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
