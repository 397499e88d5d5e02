"""Each stage of a load on its own, beside Nemo and crowd-kit."""

import numpy as np

from benchmarks.speed import peers
from benchmarks.speed.timing import faster, isolated, timed, typical
from oxibelief import vocabulary as v
from oxibelief.arrays.types import distinct
from oxibelief.closure.closure import Closure
from oxibelief.closure.facts import Lexicon
from oxibelief.formats.dataset import read_dataset
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.inference.engine import Engine
from oxibelief.inference.options import ModelOptions
from oxibelief.rdf.quads import Quads
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.model import Model


def read(files):
    dataset = read_dataset(files, v.PREFIXES, ReadOptions(), Remarks(False))
    return [*(quads for _, quads in dataset.files), *(change.add for change in dataset.feedback)]


def modelled(parts):
    model = Model()
    model.edit(edit := model.quads.resolve(parts, [], model.terms))
    return model, model.reason(edit).statements


def our_closure(files, repeats):
    def encode():
        terms = Terms()
        return terms, terms.encode(Quads.concat(read(files)))[:, :3]

    def close():
        closure = Closure()
        ids = distinct(closure.statements.intern(triples))
        asserted = np.ones(len(ids), bool)
        closure.update(ids, asserted, ~asserted, Lexicon(terms.named, terms.kind), linear=True, most=2**31)
        return closure.statement_count, closure.derivation_count

    reading, (terms, triples) = typical(encode, repeats)
    return reading, *typical(close, repeats)


def nemo_closure(files, repeats):
    reading = typical(lambda: peers.nemo(files, "@output given ."), repeats)[0]
    whole, engine = typical(lambda: peers.nemo(files), repeats)
    sizes = [sum(1 for _ in engine.result(name)) for name in ("t", *peers.DERIVATIONS)]
    return reading, whole - reading, (sizes[0], sum(sizes[1:]))


def closure(name, files, repeats):
    (reading, rules, sizes), peak = isolated(our_closure, files, repeats)
    (their_reading, their_rules, their_sizes), their_peak = isolated(nemo_closure, files, repeats)
    assert sizes == their_sizes, f"statements and derivations: {sizes} here, {their_sizes} by Nemo"
    faster(f"Closure with {sizes[1]:,} derivations, {name}", rules, their_rules, "Nemo", 3)
    peaks = f", {peak:.1f} GB", f", {their_peak:.1f} GB"
    faster("The same, from the files", reading + rules, their_reading + their_rules, "Nemo", notes=peaks)


def our_inference(votes, repeats):
    """With only the voted triples asserted, so that no rule fires."""
    import pandas

    triples = pandas.read_csv(votes, usecols=["subject", "predicate", "object"]).drop_duplicates()
    model, _ = modelled(read([votes, triples]))
    terms = [tuple(cell if cell[0] == '"' else f"<{cell}>" for cell in row) for row in triples.to_numpy()]
    ids = [model.find(triple) for triple in terms]
    results = {}
    for name in ("I2", "calibrated"):

        def infer(name=name):
            engine = Engine(ModelOptions(model=name))
            engine.run(model.program())
            assert engine.convergence.converged
            return engine.confidence[ids]

        results[name] = typical(infer, repeats)
    return results


def their_inference(votes, repeats):
    frame = peers.crowd(votes)[0]
    seconds, posterior = typical(lambda: peers.dawid_skene(frame), repeats)
    return seconds, posterior.sort_index().to_numpy()


def inference(votes, repeats):
    ours, (theirs, their_answers) = (
        isolated(our_inference, votes, repeats)[0],
        isolated(their_inference, votes, repeats)[0],
    )
    for name, work, target in (
        ("I2", "Inference with `I2`", 5),
        ("calibrated", "Default model, no rules", 2),
    ):
        seconds, answers = ours[name]
        agreement = np.mean((answers > 0.5) == (their_answers > 0.5))
        assert agreement > 0.95, f"{name} and Dawid-Skene agree on only {agreement:.1%}"
        faster(f"{work} ({agreement:.1%} the same answers)", seconds, theirs, "Dawid–Skene", target)


def our_stages(files):
    for _ in range(2):  # the first is a warm-up
        reading, parts = timed(lambda: read(files))
        closing, (model, changed) = timed(lambda parts=parts: modelled(parts))
        inferring = timed(lambda model=model, changed=changed: model.infer(changed))[0]
    return reading, closing, inferring
