"""Reading a SWRL rule from the triples that Protégé and the OWL API save it as."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import TypeAlias

from oxibelief import vocabulary as v
from oxibelief.closure.rules import Pattern, Rule, is_variable
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.limits import MAX_RULE_PATTERNS
from oxibelief.rdf.terms import short
from oxibelief.rdf.values import parse_value
from oxibelief.sparql.rules import safe_rules

Describe: TypeAlias = Callable[[str], Mapping[str, Sequence[str]]]  # a subject's values, by property

# Each doubles the rule, since everything is the same as itself without a triple that says so.
_MOST_SAME_AS = 4

_RELATIONS = {v.SWRL_SAME: v.SAME_AS, v.SWRL_DIFFERENT: v.DIFFERENT_FROM}


def is_enabled(name: str, describe: Describe) -> bool:
    return not any(parse_value(v.VOTE, flag) < 0 for flag in describe(name).get(v.SWRL_ENABLED, ()))


def read_swrl(name: str, describe: Describe) -> list[Rule]:
    """An error gives the cause, and not the name."""
    reader = _AtomReader(describe)
    body, head = (list(reader.atoms(name, part)) for part in (v.SWRL_BODY, v.SWRL_HEAD))
    conclusions = [atom for atom in head if atom[1:] != (v.TYPE, v.THING)]
    if head and not conclusions:
        return []
    rules: list[Rule] = []
    for atoms, renamed in _by_identity([atom for atom in body if atom[1:] != (v.TYPE, v.THING)]):
        unequal = [(left, right) for left, relation, right in atoms if relation == v.DIFFERENT_FROM]
        premises = [atom for atom in atoms if atom[1] != v.DIFFERENT_FROM]
        if any(left == right for left, right in unequal):
            continue
        try:
            found = safe_rules(name, premises, [_renamed(atom, renamed) for atom in conclusions], unequal)
        except InputError:
            if not renamed:
                raise
            continue  # only the sameAs atom bound a variable
        rules += [rule for rule in found if rule.conclusion not in premises]
    return list(dict.fromkeys(rules))


def _by_identity(body: Sequence[Pattern]) -> Iterator[tuple[list[Pattern], dict[str, str]]]:
    """The body as written, and with each choice of its sameAs atoms met by making two terms one."""
    same = [atom for atom in body if atom[1] == v.SAME_AS]
    if len(same) > _MOST_SAME_AS:
        raise LimitError(f"It has more than the limit of {_MOST_SAME_AS} sameAs atoms")
    for choice in product((False, True), repeat=len(same)):
        merged = [atom for atom, is_chosen in zip(same, choice, strict=True) if is_chosen]
        renamed: dict[str, str] = {}
        for atom in merged:
            kept, lost = sorted(_renamed(atom, renamed)[::2], key=is_variable)
            if kept != lost and not is_variable(lost):
                break
            renamed = {old: kept if new == lost else new for old, new in renamed.items()} | {lost: kept}
        else:
            yield [_renamed(atom, renamed) for atom in body if atom not in merged], renamed


def _renamed(atom: Pattern, names: Mapping[str, str]) -> Pattern:
    subject, predicate, object_ = (names.get(term, term) for term in atom)
    return subject, predicate, object_


class _AtomReader:
    def __init__(self, describe: Describe) -> None:
        self._describe = describe
        self._variables: dict[str, str] = {}

    def atoms(self, rule: str, part: str) -> Iterator[Pattern]:
        cell = self._only(rule, part)
        for _ in range(MAX_RULE_PATTERNS + 1):
            if cell == v.NIL:
                return
            yield self._atom(self._only(cell, v.FIRST))
            cell = self._only(cell, v.REST)
        raise LimitError(f"It has more than the limit of {MAX_RULE_PATTERNS} atoms")

    def _atom(self, node: str) -> Pattern:
        said = self._describe(node)
        if builtins := said.get(v.SWRL_BUILTIN):
            raise InputError(f"It uses the built-in {_show(builtins[0])}")
        if v.SWRL_DATA_RANGE in said:
            raise InputError("It uses a data range")
        first = self._argument(node, v.SWRL_ARGUMENT_1)
        if v.SWRL_CLASS in said:
            if (class_ := self._only(node, v.SWRL_CLASS)).startswith("_:"):
                raise InputError("It uses a class expression. Name that class with owl:equivalentClass")
            return first, v.TYPE, class_
        second = self._argument(node, v.SWRL_ARGUMENT_2)
        relations = [_RELATIONS[kind] for kind in said.get(v.TYPE, ()) if kind in _RELATIONS]
        relation = relations[0] if relations else self._only(node, v.SWRL_PROPERTY)
        if relation.startswith("_:"):
            first, relation, second = second, self._only(relation, v.INVERSE_OF), first
        if relation.startswith(("_:", '"', "<<")):
            raise InputError(f"Its property {_show(relation)} is not an IRI")
        return first, relation, second

    def _argument(self, atom: str, which: str) -> str:
        term = self._only(atom, which)
        if v.SWRL_VARIABLE not in self._describe(term).get(v.TYPE, ()):
            return term
        if term not in self._variables:
            name = "?" + term.strip("<>").replace("/", "#").replace(":", "#").rpartition("#")[2]
            while name in self._variables.values():
                name += "_"
            self._variables[term] = name
        return self._variables[term]

    def _only(self, node: str, property_: str) -> str:
        if len(values := self._describe(node).get(property_, ())) != 1:
            raise InputError(
                f"One of its parts has {len(values)} values of {_show(property_)}, and needs one"
            )
        return values[0]


def _show(term: str) -> str:
    return short(term, {"swrl": v.SWRL, "swrlb": v.SWRLB, **v.PREFIXES})
