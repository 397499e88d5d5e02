import numpy as np

from oxibelief import KnowledgeBase
from tests.core.support import confidences, value


def loaded(case, **settings):
    kb = KnowledgeBase()
    kb.configure(rules="rdfs", **settings)  # which is what the enumeration knows
    kb.load(case.file())
    return kb


def published(kb):
    """Every confidence, by triple of prefixed names."""
    return {tuple(text.split()): confidence for text, confidence in confidences(kb).items()}


def breakdowns(kb):
    model, problem = kb.model, kb.model.program()
    return {
        tuple(model.show(s).split()): model.engine.breakdown(problem, s) for s in range(len(problem.origin))
    }


def errors(found, expected):
    """The error of each uncertain statement. The others must be met outright."""
    assert found.keys() == expected.keys()
    found, expected = np.array([(found[triple], expected[triple]) for triple in expected]).T
    is_uncertain = (expected > 1e-9) & (expected < 1 - 1e-9)
    assert np.abs(found - expected)[~is_uncertain].max(initial=0) < 0.001
    return np.abs(found - expected)[is_uncertain]


def joint(kb, *triples):
    return value(kb, f"ob:jointConfidence({', '.join(term for triple in triples for term in triple)})")


def any_holds(kb, *triples):
    terms = " ".join(f"<<( {' '.join(triple)} )>>" for triple in triples)
    ((result,),) = kb.query(f"SELECT (ob:anyHolds(?t) AS ?p) {{ VALUES ?t {{ {terms} }} }}")
    return float(result.value)
