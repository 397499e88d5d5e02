"""The OWL closure with its derivations, beside `reasonable` and beside Nemo running the same rules.

python -m benchmarks.speed.owl DATA [--size TRIPLES] [--repeats N]

The peers install with `pip install -e ".[dev,peers]"`. Linux only.
"""

import argparse
import gzip
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.speed import nemo_program, peers, stages, university
from benchmarks.speed.timing import faster, isolated, timed, typical
from oxibelief.closure.closure import Closure
from tests.owl.reference import about_individuals

TARGET = 2


def named(triples):
    """Each side has its own labels for blank nodes, and spelling of literals."""
    return about_individuals(triple for triple in triples if triple[0][0] == triple[2][0] == "<")


def our_closure(files, repeats):
    update, closing = Closure.update, []

    def timed_update(*arguments, **options):
        seconds, change = timed(lambda: update(*arguments, **options))
        closing.append(seconds)
        return change

    with patch.object(Closure, "update", timed_update):
        whole, (model, _) = typical(lambda: stages.modelled(stages.read(files)), repeats)
    assert len(closing) == repeats + 1
    closure, texts = model.closure, model.terms.texts.to_pylist()
    rows = model.statements.rows[np.flatnonzero(closure.facts.holds)].tolist()
    triples = [(texts[s], texts[p], texts[o]) for s, p, o in rows]
    # Nemo is spared the constraints, and the rules that this data gives nothing to do.
    rules = [closure.rules[number] for number in np.unique(closure.derivations.rule)]
    sizes = Counter(triple[1] for triple in triples), closure.derivation_count
    return (median(closing[1:]), whole), sizes, named(triples), rules


def nemo_closure(files, rules, repeats):
    reading = typical(lambda: peers.nemo(files, "@output given ."), repeats)[0]
    whole, engine = typical(lambda: peers.nemo(files, nemo_program.program(rules)), repeats)
    triples = [tuple(map(nemo_text, row)) for row in engine.result("t")]
    derivations = sum(count_derivations(rule, engine.result(f"by{n}")) for n, rule in enumerate(rules))
    return (whole - reading, whole), (Counter(triple[1] for triple in triples), derivations), named(triples)


def nemo_text(term):
    return str((term.value(), term.datatype(), term.language()) if hasattr(term, "datatype") else term)


def count_derivations(rule, bindings):
    """Nothing follows from itself, and bindings with the same premises and conclusion are one derivation."""
    columns, found = nemo_program.variables(rule.premises), set()
    patterns = [rule.conclusion, *(p for p in rule.premises if not nemo_program.is_item(p))]
    for binding in bindings:
        values = dict(zip(columns, map(nemo_text, binding), strict=True))
        conclusion, *premises = (tuple(values.get(term, term) for term in pattern) for pattern in patterns)
        if conclusion not in premises:
            found.add(hash((conclusion, frozenset(premises))))
    return len(found)


def reasonable_closure(files, repeats):
    """`reason` also makes rdflib terms. A second call does only that, and its time is taken off."""
    from reasonable import PyReasoner

    turtle, runs = files[0].with_name("all.ttl"), []  # it reads no N-Triples
    turtle.write_bytes(b"".join(file.read_bytes() for file in files))
    for _ in range(repeats):
        reasoner = PyReasoner()
        reading = timed(lambda r=reasoner: r.load_file(str(turtle)))[0]
        reasoning = timed(lambda r=reasoner: len(r.reason()))[0]
        converting = timed(lambda r=reasoner: len(r.reason()))[0]
        runs.append((reasoning - converting, reading + reasoning - converting))
    triples = (tuple(term.n3() for term in triple) for triple in reasoner.reason())
    return tuple(np.median(runs, axis=0).tolist()), named(triples)


def compare(name, files, repeats):
    def report(peer, theirs, note=""):
        work = f"OWL closure with {derivations:,} derivations, {name}"
        faster(work, ours[0], theirs[0], peer, TARGET, ("", note))
        faster("The same from the files, with evidence and constraints", ours[1], theirs[1], peer)

    ours, (by_property, derivations), facts, rules = isolated(our_closure, files, repeats)[0]

    theirs, (their_properties, their_derivations), their_facts = isolated(
        nemo_closure, files, rules, repeats
    )[0]
    assert by_property == their_properties, (by_property - their_properties, their_properties - by_property)
    assert facts == their_facts, f"Nemo differs on {min(facts ^ their_facts)}"
    assert derivations == their_derivations, f"{derivations:,} derivations, and {their_derivations:,} by Nemo"
    report("Nemo", theirs)

    theirs, their_facts = isolated(reasonable_closure, files, repeats)[0]
    assert their_facts <= facts, f"only reasonable concludes {min(their_facts - facts)}"
    lacking = Counter(triple[1].replace("#", "/").rpartition("/")[2][:-1] for triple in facts - their_facts)
    note = "".join(f", without {count:,} of `{property_}`" for property_, count in lacking.most_common())
    report("reasonable, with no derivations", theirs, note)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    folder = options.data.resolve() / "data/ontologies"
    print("| Work | Oxibelief | Beside | Outcome |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        brick, schema = Path(scratch, "brick.nt"), Path(scratch, "schema.ttl")
        brick.write_bytes(gzip.decompress((folder / "brick11.nt.gz").read_bytes()))
        compare("Brick with Soda Hall", [brick, folder / "soda_hall.nt"], options.repeats)
        schema.write_text(university.OWL_SCHEMA)
        triples = university.write(Path(scratch), options.size)[0]
        compare(f"{options.size:,} triples", [schema, triples], options.repeats)


if __name__ == "__main__":
    main()
