"""Random rules of one to six premises: the closure and the posterior beside brute force, through edits."""

from itertools import product
from random import Random

import numpy as np
import pytest

from oxibelief import vocabulary as v
from oxibelief.closure.closure import Closure
from oxibelief.closure.facts import Kind, Lexicon
from oxibelief.closure.rules import Rule, is_variable
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.program import Origin
from oxibelief.inference.rules import Reasoner, planner, sampling
from oxibelief.inference.unaries import Unaries
from tests.inference.problems import problem_of
from tests.rules.programs import Program

THINGS, PROPERTIES, VARIABLES = [":a", ":b", ":p"], [":p", ":q", v.SUBPROPERTY_OF], ["?x", "?y", "?z"]
TERMS = sorted({*THINGS, *PROPERTIES, '"text"'})
KINDS = np.array([Kind.LITERAL if term[0] == '"' else Kind.IRI for term in TERMS], np.int8)
LEXICON = Lexicon({term: number for number, term in enumerate(TERMS)}, KINDS)
SCHEMA_RULE = Rule("schema", (("?x", v.SUBPROPERTY_OF, "?y"), ("?z", "?x", "?z")), ("?z", "?y", "?z"))


def random_rule(random, number):
    def pattern(variables):
        def thing():
            return random.choice(variables if variables and random.random() < 0.85 else THINGS)

        return thing(), thing() if random.random() < 0.2 else random.choice(PROPERTIES), thing()

    premises = tuple(pattern(VARIABLES) for _ in range(1 + number % 6))
    bound = sorted({term for premise in premises for term in premise if is_variable(term)})
    unequal = (tuple(random.sample(bound, 2)),) if len(bound) > 1 and random.random() < 0.3 else ()
    return Rule(f"rule{number}", premises, pattern(bound), unequal=unequal)


def random_triple(random):
    return random.choice(THINGS), random.choice(PROPERTIES), random.choice([*THINGS, *THINGS, ":q", '"text"'])


def grounded(rules, asserted):
    """Try every binding of every rule, over and over."""
    holds, clauses, before = set(asserted), set(), -1
    while before < (before := len(clauses)):
        for rule, values in product(rules, product(TERMS, repeat=len(VARIABLES))):
            value = dict(zip(VARIABLES, values, strict=True))
            head, *body = (
                tuple(value.get(term, term) for term in each) for each in (rule.conclusion, *rule.premises)
            )
            is_allowed = '"text"' not in head[:2] and all(value[a] != value[b] for a, b in rule.unequal)
            if is_allowed and holds.issuperset(body) and head not in body:
                holds.add(head)
                clauses.add((rule.name, head, frozenset(body)))
    return holds, clauses


def recorded(closure):
    triples, table = (
        [tuple(TERMS[term] for term in row) for row in closure.statements.rows],
        closure.derivations,
    )
    clauses = {
        (
            closure.rules[table.rule[d]].name,
            triples[table.conclusion[d]],
            frozenset(triples[p] for p in table.premise_list(d)),
        )
        for d in np.flatnonzero(table.alive)
    }
    return triples, ({triples[at] for at in np.flatnonzero(closure.facts.holds)}, clauses)


@pytest.mark.parametrize("method", ["exact", "sampled afresh", "sampled near the edit"])
@pytest.mark.parametrize("seed", range(12))
def test_they_equal_brute_force_on_loading_and_after_each_edit(seed, method, monkeypatch):
    if method == "sampled near the edit":
        monkeypatch.setattr(planner, "SMALL_COMPONENT", 0)
        monkeypatch.setattr(sampling, "SMALL_COMPONENT", 0)
    random, within = Random(seed), 0.003 if method == "exact" else 0.025
    rules = [SCHEMA_RULE, *(random_rule(random, seed + number) for number in range(4))]
    closure, priors, weights, found = Closure(rules), {}, {}, {}
    reasoner = Reasoner(ModelOptions(**{} if method == "exact" else {"max_knot_statements": 0}))
    for step in range(6):
        edited = {random_triple(random): random.choice([0.2, 0.6, 0.9, 1]) for _ in range(1 if step else 9)}
        edited |= dict.fromkeys(random.sample(sorted(priors), min(step, 1)), 0)
        priors = {triple: prior for triple, prior in (priors | edited).items() if prior}
        ids = closure.statements.intern([[TERMS.index(term) for term in triple] for triple in edited])
        asserted = np.array([triple in priors for triple in edited])
        change = closure.update(ids, asserted, asserted & False, LEXICON, linear=True, most=10**6)
        (triples, contents), (holds, clauses) = recorded(closure), grounded(rules, priors)
        assert contents == (holds, clauses)

        judged = random.sample(sorted(holds), min(len(holds), 1 if step else 5))
        weights |= {triple: random.choice([-3, -1, 1, 3]) for triple in judged}
        program = Program()
        for triple in triples:
            weight = weights.get(triple, 0) * (triple in holds)
            program.atom(own=priors.get(triple, 0), weight=weight, exception=0.1 * (weight == -3))
        program.clauses = [
            (triples.index(head), tuple(map(triples.index, body))) for _, head, body in clauses
        ]
        problem = problem_of(len(triples), 0)
        problem.origin[:] = np.where(closure.facts.holds, Origin.PRIOR, Origin.ABSENT)
        problem = type(problem)(**vars(problem) | {"derivations": closure.derivations})
        own, exception, weight = (
            np.array(each, float) for each in (program.own, program.exception, program.weight)
        )
        chances = Unaries(own, exception, weight, weight != 0, 0 * weight)
        changed = np.concatenate([change.statements, ids, [triples.index(triple) for triple in judged]])
        region = reasoner.focus(problem, chances, changed.astype(np.int32) if step else None)
        region.sweep(chances)
        region.settle(chances)
        found |= zip(*region.finish(chances), strict=True)

        (worlds, mass), present = program.enumerated(), np.flatnonzero(closure.facts.holds)
        assert [found[at] for at in present] == pytest.approx((worlds @ mass)[present], abs=within)
        some = np.array(random.sample(list(present), 3), np.int32)
        assert reasoner.all_hold(problem, chances, some) == pytest.approx(
            worlds[some].all(axis=0) @ mass, abs=within
        )
        assert reasoner.any_holds(problem, chances, some) == pytest.approx(
            worlds[some].any(axis=0) @ mass, abs=within
        )
