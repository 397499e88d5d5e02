"""Oxibelief's rules as a program for Nemo, in the same linear form, with a relation of derivations for each.

So that Nemo joins small tables first, each rule's axioms get a relation of their own.
"""

from oxibelief import vocabulary as v
from oxibelief.closure.facts import Kind
from oxibelief.closure.lists import MEMBER, place
from oxibelief.closure.rules import Step, is_item, is_variable

TRUE = f'"true"^^<{v.XSD}boolean>'
KINDS = {Kind.IRI: "isIri", Kind.BLANK: "isNull"}
LONGEST_LIST = 50
PLACES = {place(index, length): (index, length) for length in range(LONGEST_LIST) for index in range(length)}

PREAMBLE = f"""
t(?s, ?p, ?o) :- given(?s, ?p, ?o) .
step(?s, ?p, ?o) :- given(?s, ?p, ?o) .
first(?c, ?m) :- given(?c, <{v.RDF}first>, ?m) .
rest(?c, ?n) :- given(?c, <{v.RDF}rest>, ?n) .
cell(?l, 0, ?l) :- first(?l, ?m) .
cell(?l, ?i + 1, ?n) :- cell(?l, ?i, ?c), rest(?c, ?n) .
item(?l, ?i, ?n, ?m) :- cell(?l, ?n, <{v.RDF}nil>), cell(?l, ?i, ?c), first(?c, ?m) .
member(?l, ?m) :- item(?l, ?i, ?n, ?m) .
"""


def program(rules):
    return PREAMBLE + "".join(f"{clause} .\n" for n, rule in enumerate(rules) for clause in _clauses(n, rule))


def variables(patterns):
    """The columns of a relation of derivations."""
    return list(dict.fromkeys(term for pattern in patterns for term in pattern if is_variable(term)))


def _clauses(number, rule):
    def atom(pattern):
        if pattern[1] == MEMBER:
            return _atom("member", pattern[::2])
        if is_item(pattern):
            return _atom("item", [pattern[0], *PLACES[pattern[1]], pattern[2]])
        return _atom("step" if rule.needs_step and pattern == rule.premises[0] else "t", pattern)

    axioms = [pattern for pattern in rule.premises if _is_axiom(pattern)]
    schema = _atom(f"axioms{number}", variables(axioms))
    derivation = _atom(f"by{number}", variables(rule.premises))
    body = [*(atom(pattern) for pattern in rule.premises if pattern not in axioms), *_filters(rule)]
    if axioms:
        yield f"{schema} :- {', '.join(map(atom, axioms))}"
    yield f"{derivation} :- {', '.join([schema, *body] if axioms else body)}"
    yield f"{_atom('t', rule.conclusion)} :- {derivation}"
    if rule.step != Step.NEVER:
        passed_on = [] if rule.step == Step.ALWAYS else [_atom("step", rule.premises[-1])]
        yield f"{_atom('step', rule.conclusion)} :- {', '.join([derivation, *passed_on])}"


def _is_axiom(pattern):
    return not is_variable(pattern[2 if pattern[1] == v.TYPE else 1])


def _filters(rule):
    """The rule's own, and those that make its conclusion a triple."""
    yield from (f"{one} != {other}" for one, other in rule.unequal)
    if rule.kind:
        yield f"{KINDS[rule.kind[1]]}({rule.kind[0]}) = {TRUE}"
    subject, predicate, _ = rule.conclusion
    if is_variable(subject) and not any(subject in pattern[:2] for pattern in rule.premises):
        yield f"OR(isIri({subject}), isNull({subject})) = {TRUE}"
    if is_variable(predicate) and not any(predicate == pattern[1] for pattern in rule.premises):
        yield f"isIri({predicate}) = {TRUE}"


def _atom(relation, terms):
    return f"{relation}({', '.join(map(str, terms))})"
