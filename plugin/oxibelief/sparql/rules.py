"""Reading a rule from a CONSTRUCT query, and a constraint from an ASK query."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count
from textwrap import shorten

from pyoxigraph import RdfFormat, parse

from oxibelief import vocabulary as v
from oxibelief.closure.rules import Pattern, Rule, is_variable
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.limits import MAX_RULE_LENGTH, MAX_RULE_PATTERNS
from oxibelief.rdf.terms import canonical, parser_cause, short
from oxibelief.sparql import triples
from oxibelief.sparql.syntax import check_query, syntax_error
from oxibelief.sparql.tokens import Prologue, Token, position, prefixes_in, tokenize
from oxibelief.sparql.triples import Node, TripleReader

PROPERTY_OF_FORM = {"CONSTRUCT": v.CONSTRUCT, "ASK": v.FORBID}

_FORMS = (*PROPERTY_OF_FORM, "SELECT", "DESCRIBE")
_CLAUSES = ("OPTIONAL", "MINUS", "BIND", "VALUES", "GRAPH", "SERVICE", "LATERAL")
_MODIFIERS = {"GROUP": "GROUP BY", "ORDER": "ORDER BY"}
_REIFIER_SYNTAX = ("<<", "<<(", "{|", "~")


def query_form(text: str, prefixes: Mapping[str, str]) -> str | None:
    """CONSTRUCT, ASK, SELECT or DESCRIBE. The text after that word is not read."""
    symbols = (token.symbol for token in tokenize(text, Prologue(dict(prefixes), None)))
    return next(filter(_FORMS.__contains__, symbols), None)


def read_rules(name: str, property_: str, text: str, prefixes: Mapping[str, str]) -> list[Rule]:
    """What this value of ob:construct or ob:forbid says. An error gives the cause, and not the name."""
    if len(text) > MAX_RULE_LENGTH:
        raise LimitError(f"It is longer than the limit of {MAX_RULE_LENGTH:,} characters")
    return list(_read(name, property_, text, tuple(prefixes_in(text, prefixes).items())))


def safe_rules(
    name: str, body: Sequence[Pattern], head: Sequence[Pattern], unequal: Iterable[tuple[str, str]]
) -> list[Rule]:
    """A rule for each triple of the head, or one constraint if it has none."""
    premises, pairs = tuple(dict.fromkeys(body)), tuple(dict.fromkeys(unequal))
    if not premises:
        raise InputError("It has no triple pattern to match")
    if max(len(premises), len(head)) > MAX_RULE_PATTERNS:
        raise LimitError(f"It has more than the limit of {MAX_RULE_PATTERNS} triple patterns")
    for subject, predicate, object_ in (*premises, *head):
        if subject.startswith('"'):
            raise InputError(f"The literal {short(subject, v.PREFIXES)} cannot be a subject")
        term = object_ if predicate == v.TYPE else predicate
        if term.startswith(f"<{v.OB}") or predicate == v.REIFIES:
            raise InputError(f"{short(term, v.PREFIXES)} makes an annotation, and rules see only statements")
    bound = {term for pattern in premises for term in pattern}
    for part, rows in (("conclusion", head), ("inequality", pairs)):
        if free := [term for row in rows for term in row if is_variable(term) and term not in bound]:
            raise InputError(f"It is unsafe, because no triple pattern binds {free[0]} of its {part}")
    if any(not any(map(is_variable, pair)) for pair in pairs):
        raise InputError("One of its inequalities has no variable")
    conclusions: Iterable[Pattern | None] = dict.fromkeys(head) or [None]
    return [Rule(name=name, premises=premises, conclusion=each, unequal=pairs) for each in conclusions]


@lru_cache(maxsize=4096)  # every change to one rule reads them all
def _read(name: str, property_: str, text: str, prefixes: tuple[tuple[str, str], ...]) -> list[Rule]:
    tokens, prologue = list(tokenize(text, Prologue(dict(prefixes), None))), Prologue(dict(prefixes), None)
    for token in tokens:
        if token.kind == "iri" and ":" not in token.value:
            raise InputError(
                f"The relative IRI <{token.value}> at {position(text, token.start)} needs a BASE"
            )
    try:
        check_query(text, prologue)
    except SyntaxError:
        raise syntax_error(text, prologue, check_query, text) from None
    return _RuleReader(text, tokens).rules(name, property_)


class _RuleReader(TripleReader):
    def __init__(self, text: str, tokens: Sequence[Token]) -> None:
        super().__init__(text, tokens)
        self._unequal: list[tuple[Node, Node]] = []
        taken = {f"?{token.value[1:]}" for token in tokens if token.kind == "variable"}
        self._free_names = (name for number in count(1) if (name := f"?_{number}") not in taken)
        self._blank_names: dict[Node, str] = {}

    def rules(self, name: str, property_: str) -> list[Rule]:
        while not self.accept(*_FORMS):
            self.take()
        if PROPERTY_OF_FORM.get(form := self.last.symbol) != property_:
            raise InputError(
                f"It is a query of the form {form}. ob:construct takes a CONSTRUCT, and ob:forbid an ASK"
            )
        for token in self.tokens:
            if token.symbol in _REIFIER_SYNTAX:
                raise self._refusal("a triple term or reifier", token)
        template = self._group() if form == "CONSTRUCT" and self.next.symbol == "{" else None
        if self.next.symbol == "FROM":
            raise self._refusal("FROM", self.next)
        self.accept("WHERE")
        body = self._group()
        if self.next.kind:
            word = self.next.symbol.rstrip("0123456789").removesuffix("BY")
            raise self._refusal(_MODIFIERS.get(word, word), self.next)
        head = [] if form == "ASK" else body if template is None else template
        if form == "CONSTRUCT" and not head:
            raise InputError("Its template is empty. To forbid a pattern, write an ASK")
        if triples.nodes_of("blank", head):
            raise InputError("It is unsafe, because a blank node in its template would make new things")
        unequal = [(self._text(left), self._text(right)) for left, right in self._unequal]
        return safe_rules(name, list(map(self._pattern, body)), list(map(self._pattern, head)), unequal)

    def term(self) -> Node:
        """A literal's value is its canonical text."""
        node, last = super().term(), self.last
        if node.kind != "literal":
            return node
        ending = f"<{last.value}>" if last.kind == "iri" else last.symbol.lower() or last.value
        written = node.value[: last.start - last.end] + ending
        try:
            literal = next(parse(f"<a:> <a:> {written} .", RdfFormat.TURTLE)).object
        except SyntaxError as error:
            raise InputError(f"{node.value} is not a valid literal: {parser_cause(error)}") from None
        return Node("literal", canonical([str(literal)])[0])

    def _group(self) -> list[triples.Pattern]:
        found: list[triples.Pattern] = []
        self.expect("{")
        while not self.accept("}"):
            if self.next.symbol in _CLAUSES:
                raise self._refusal(self.next.symbol, self.next)
            if self.next.symbol in ("{", "SELECT"):
                raise self._refusal(self._nested_construct(), self.next)
            if self.accept("FILTER"):
                self._filter()
            elif not self.accept("."):
                found += self.triples()
        return found

    def _nested_construct(self) -> str:
        if "SELECT" in (self.next.symbol, self.tokens[self.at + 1].symbol):
            return "a subquery"
        return "UNION" if self.tokens[self._closer() + 1].symbol == "UNION" else "a nested group"

    def _closer(self) -> int:
        """Where the next bracket closes."""
        closers = (at for at in count(self.at) if self.tokens[at].symbol in (")", "}"))
        return next(at for at in closers if self.tokens[at].depth == self.next.depth)

    def _filter(self) -> None:
        keyword, tokens = self.last, self.tokens[self.at : self._closer() + 1]
        if not self._inequality():
            if "EXISTS" in (symbols := [token.symbol for token in tokens]):
                negated = symbols[symbols.index("EXISTS") - 1] in ("NOT", "!")
                raise self._refusal("NOT EXISTS" if negated else "EXISTS", keyword)
            written = shorten(self.text[keyword.start : tokens[-1].end], 80, placeholder=" …")
            raise self._refusal(written, keyword)

    def _inequality(self) -> bool:
        """Read `a != b`, `!sameTerm(a, b)`, or several of them in brackets, if that is what comes."""
        if self.accept("("):
            while self._inequality():
                if not self.accept("&&"):
                    return self.accept(")")
            return False
        if self.accept("!"):
            return self.accept("SAMETERM") and self.accept("(") and self._pair(",") and self.accept(")")
        return self._pair("!=")

    def _pair(self, separator: str) -> bool:
        if (left := self._operand()) and self.accept(separator) and (right := self._operand()):
            self._unequal.append((left, right))
            return True
        return False

    def _operand(self) -> Node | None:
        is_signed = self.next.symbol in ("+", "-") and self.tokens[self.at + 1].kind == "number"
        is_plain = self.next.kind in ("variable", "iri", "string", "number")
        return self.term() if is_signed or is_plain or self.next.symbol in ("TRUE", "FALSE") else None

    def _pattern(self, triple: triples.Pattern) -> Pattern:
        subject, predicate, object_ = map(self._text, triple)
        return subject, predicate, object_

    def _text(self, node: Node) -> str:
        if node.kind == "path":
            raise InputError(f"It uses the path {node.text}, and a rule's paths can have only / and ^")
        if node.kind == "blank":
            if node not in self._blank_names:
                self._blank_names[node] = next(self._free_names)
            return self._blank_names[node]
        return f"<{node.value}>" if node.kind == "iri" else node.value

    def _refusal(self, construct: str, token: Token) -> InputError:
        return InputError(
            f"It uses {construct} at {position(self.text, token.start)}, "
            "and a rule can have only triple patterns and != filters"
        )
