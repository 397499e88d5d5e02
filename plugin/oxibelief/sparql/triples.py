"""Reading triple patterns, with SPARQL's abbreviations expanded. Oxigraph has found the text valid."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count
from secrets import token_hex
from typing import NamedTuple

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.sparql.tokens import CLAUSES, Token, position

FRESH = f"b{token_hex(4)}"  # starts the names that a rewrite makes up


class Node(NamedTuple):
    kind: str  # variable, blank, iri, literal, triple or path
    value: str  # "?name", "_:label", an IRI in full, or a path's operator
    text: str = ""  # as SPARQL, where that is not the value
    parts: tuple["Node", ...] = ()

    def written(self, named: Container["Node"] = ()) -> str:
        """As SPARQL, with variables for the blank nodes that are to be `named`."""
        if self.kind == "triple":
            return f"<<( {' '.join(part.written(named) for part in self.parts)} )>>"
        if self.kind == "blank" and self in named:
            return f"?{FRESH}_{self.value[2:].encode().hex()}"
        return self.text or self.value


class Pattern(NamedTuple):
    subject: Node
    predicate: Node
    object: Node


def iri_node(text: str) -> Node:
    return Node("iri", text[1:-1], text)


_TYPE, _REIFIES, _FIRST, _REST, _NIL = map(iri_node, (v.TYPE, v.REIFIES, v.FIRST, v.REST, v.NIL))


def leaves(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes, with triple terms and paths taken apart."""
    for node in nodes:
        yield from leaves(node.parts) if node.parts else (node,)


def nodes_of(kind: str, triples: Iterable[Pattern]) -> set[Node]:
    return {leaf for triple in triples for leaf in leaves(triple) if leaf.kind == kind}


def linked(triples: Sequence[Pattern], links: Container[Node]) -> list[list[Pattern]]:
    """The triples, in the sets that share any of these nodes."""
    holders: dict[Node, list[int]] = {}
    for at, triple in enumerate(triples):
        for node in leaves(triple):
            if node in links:
                holders.setdefault(node, []).append(at)
    sets, placed = [], set()
    for first in range(len(triples)):
        found, waiting = [], [first]
        while waiting:
            if (at := waiting.pop()) not in placed:
                placed.add(at)
                found.append(at)
                waiting += [other for node in leaves(triples[at]) for other in holders.pop(node, ())]
        if found:
            sets.append([triples[at] for at in sorted(found)])
    return sets


def written(triples: Iterable[Pattern], named: Container[Node] = ()) -> str:
    return "".join(f" {' '.join(node.written(named) for node in triple)} . " for triple in triples)


class TripleReader:
    def __init__(self, text: str, tokens: Sequence[Token], *, paths: bool = True) -> None:
        self.text, self.paths = text, paths
        self.tokens = [*tokens, Token("", "", len(text), len(text), 0, CLAUSES)]
        self.at = 0
        self._numbers = count()
        self._found: list[Pattern] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    @property
    def last(self) -> Token:
        return self.tokens[self.at - 1]

    def take(self) -> Token:
        if not self.next.kind:
            raise self._unexpected()
        self.at += 1
        return self.last

    def accept(self, *symbols: str) -> bool:
        found = self.next.symbol in symbols
        self.at += found
        return found

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self._unexpected()

    def triples(self) -> list[Pattern]:
        """Those of one subject, up to its full stop."""
        self._found = []
        self._properties(self.term())
        return self._found

    def term(self) -> Node:
        self.accept("+")  # written again after a property, it would make a path of it
        token = self.take()
        match token.symbol or token.kind:
            case "variable":
                return Node("variable", f"?{token.value[1:]}")
            case "blank":
                return Node("blank", token.value)
            case "iri":
                return Node("iri", token.value, self._since(token))
            case "A":
                return _TYPE
            case "[":
                self._properties(node := self._blank())
                self.expect("]")
                return node
            case "(":
                return self._collection()
            case "<<(":
                node = Node("triple", "", parts=(self.term(), self.term(), self.term()))
                self.expect(")>>")
                return node
            case "<<":
                triple = Pattern(self.term(), self.term(), self.term())
                node = self._reify(triple, self._reifier() if self.accept("~") else self._blank())
                self.expect(">>")
                return node
            case "string":
                self.at += self.next.kind == "language"
                if self.accept("^^"):
                    self.take()
            case "-":
                self.take()
            case "number" | "TRUE" | "FALSE":
                pass
            case _:
                raise self._unexpected()
        return Node("literal", self._since(token))

    def _properties(self, subject: Node) -> None:
        while self.next.kind in ("variable", "iri") or self.next.symbol in ("A", "^", "!", "("):
            verb = self._path() if self.paths and self.next.kind != "variable" else self.term()
            self._object(subject, verb)
            while self.accept(","):
                self._object(subject, verb)
            if not self.accept(";"):
                return
            while self.accept(";"):
                pass

    def _object(self, subject: Node, verb: Node) -> None:
        triple = self._add(subject, verb, self.term())
        while self.next.symbol in ("~", "{|"):
            reifier = self._reify(triple, self._reifier() if self.accept("~") else self._blank())
            if self.accept("{|"):
                self._properties(reifier)
                self.expect("|}")

    def _add(self, subject: Node, verb: Node, object_: Node) -> Pattern:
        """Sequences and inverses become plain triples, as in the standard's translation to the algebra."""
        if verb.kind == "path" and verb.value == "^":
            return self._add(object_, verb.parts[0], subject)
        if verb.kind == "path" and verb.value == "/":
            for step in verb.parts[:-1]:
                self._add(subject, step, subject := self._blank())
            return self._add(subject, verb.parts[-1], object_)
        self._found.append(Pattern(subject, verb, object_))
        return self._found[-1]

    def _reifier(self) -> Node:
        is_named = self.next.kind in ("variable", "iri", "blank") or self.next.symbol == "["
        return self.term() if is_named else self._blank()

    def _reify(self, triple: Pattern, reifier: Node) -> Node:
        self._add(reifier, _REIFIES, Node("triple", "", parts=tuple(triple)))
        return reifier

    def _collection(self) -> Node:
        members = []
        while not self.accept(")"):
            members.append(self.term())
        rest = _NIL
        for member in reversed(members):
            self._add(cell := self._blank(), _FIRST, member)
            self._add(cell, _REST, rest)
            rest = cell
        return rest

    def _path(self, operators: str = "|/") -> Node:
        """`operators` are those still to look for, the loosest first."""
        first = self.next
        if operators:
            parts = [self._path(operators[1:])]
            while self.accept(operators[0]):
                parts.append(self._path(operators[1:]))
            return self._path_node(operators[0], first, *parts) if len(parts) > 1 else parts[0]
        if self.accept("^"):
            return self._path_node("^", first, self._path(""))
        if self.accept("!"):
            return self._path_node("!", first, self._path(""))
        if self.accept("("):
            node = self._path()
            self.expect(")")
        else:
            node = self.term()
        return self._path_node(self.last.value, first, node) if self.accept("?", "*", "+") else node

    def _path_node(self, operator: str, first: Token, *parts: Node) -> Node:
        return Node("path", operator, self._since(first), parts)

    def _blank(self) -> Node:
        return Node("blank", f"_:{FRESH}{next(self._numbers)}")

    def _since(self, first: Token) -> str:
        return self.text[first.start : self.last.end]

    def _unexpected(self) -> InputError:
        return InputError(f"Syntax error at {position(self.text, self.next.start)}")
