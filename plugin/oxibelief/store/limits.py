"""Says why a closure is too large, and which setting would load the data."""

import numpy as np

from oxibelief.arrays.table import Table
from oxibelief.closure import owl
from oxibelief.closure.closure import ClosureTooLargeError
from oxibelief.closure.rules import RDFS
from oxibelief.errors import LimitError
from oxibelief.rdf.terms import short
from oxibelief.settings import Configuration
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.schema import AXIOMS


def closure_limit(
    error: ClosureTooLargeError, most: int, statements: Table, terms: Terms, configuration: Configuration
) -> LimitError:
    rule, (settings, prefixes) = error.rule, configuration
    cause = f"the rule {short(rule.term, prefixes)}"
    # The premise that the latest derivations have most in common is their axiom, if they have one.
    premises, counts = np.unique(error.premises, return_counts=True)
    rows = statements.rows[premises[np.argsort(-counts, kind="stable")]]
    is_axiom = (terms.in_owl[rows[:, 1:]].any(axis=1) | np.isin(rows[:, 1], terms.ids(*AXIOMS))) & (
        rule.term != rule.name
    )
    if is_axiom.any():
        cause += f", from {' '.join(short(terms.text(term), prefixes) for term in rows[is_axiom.argmax()])}"
    else:
        cause += f", on {short(terms.text(rows[0, 1]), prefixes)}"
    ways = ["a higher max_derivations"]
    if rule in owl.EQUALITY:
        ways.insert(0, "rules=owl")
    elif rule.term != rule.name and settings.rules != "rdfs":
        ways.insert(
            rule in RDFS,
            "rules=rdfs, if it is OWL's rules that feed this one" if rule in RDFS else "rules=rdfs",
        )
    return LimitError(
        f"The closure would have over {most:,} derivations, and was still growing through {cause}. "
        f"Check that, or load the data under another setting: {' or '.join(ways)}"
    )
