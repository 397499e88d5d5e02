"""The outline of a valid query: its groups, and the basic graph patterns that read its default graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from oxibelief.sparql.splicing import Splice
from oxibelief.sparql.tokens import Token
from oxibelief.sparql.triples import Node, Pattern, TripleReader, nodes_of


@dataclass(eq=False)
class Group:
    parent: "Group | None"
    kind: str  # OPTIONAL, MINUS, EXISTS, GRAPH or SERVICE; UNION round its branches; empty if it joins
    first: Token  # its keyword, or else its brace
    last: Token
    selected: set[str] | None = None  # the variables that a subquery shares, if not all
    is_correlated: bool = False  # evaluated with the variables around it bound
    elements: int = 0  # without its filters; the branches of a UNION
    has_filter: bool = False
    mentioned: set[str] = field(default_factory=set)  # its variables, as far as it has been read

    def outwards(self) -> Iterator["Group"]:
        group: Group | None = self
        while group:
            yield group
            group = group.parent

    def filtered(self, test: str) -> list[Splice]:
        """For a GRAPH, whose variable a filter inside it would not see."""
        first, last = self.first, self.last
        return [(first.start, first.end, " { GRAPH "), (last.start, last.end, f"}} FILTER({test}) }}")]

    def made_lateral(self) -> list[Splice]:
        """It is then evaluated for each solution so far. That changes nothing if it holds only triples."""
        first, last = self.first, self.last
        return [(first.start, first.end, f" LATERAL {{ {first.value} "), (last.start, last.end, "} }")]


@dataclass(eq=False)
class Block:
    """A basic graph pattern. Filters may stand between its `spans` of text."""

    group: Group
    variables: set[str] = field(default_factory=set)
    before: set[str] = field(default_factory=set)  # those of them that its group mentions before it
    outside: set[str] = field(default_factory=set)  # and those that the group around that one does
    triples: list[Pattern] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)

    @property
    def is_whole_optional(self) -> bool:
        return self.group.kind == "OPTIONAL" and self.group.elements == 1

    def replaced(self, text: str) -> list[Splice]:
        return [(*span, " " if at else f" {text} ") for at, span in enumerate(self.spans)]


class Assignment(NamedTuple):
    """A column of VALUES, or an expression with AS."""

    group: Group
    variable: str
    values: Sequence[Node] = ()
    expression: Sequence[Token] = ()


class Outline:
    def __init__(self, text: str, tokens: Sequence[Token]) -> None:
        self.blocks: list[Block] = []
        self.named_blocks: list[Block] = []  # those inside GRAPH
        self.assignments: list[Assignment] = []
        self.graph_variables: list[tuple[Group, str]] = []
        self.described: list[str] = []  # the IRIs after DESCRIBE
        self.expansion: list[Splice] = []  # makes CONSTRUCT WHERE the long form, which holds any pattern
        self.star: Token | None = None  # of the outermost SELECT or DESCRIBE
        self._reader = TripleReader(text, tokens)
        self._clauses(query := Group(None, "", tokens[0], tokens[-1]))
        self.variables = query.mentioned  # those that the query shows
        # Oxigraph lets a label reach across BIND and VALUES, but not across the braces that a rewrite adds.
        uses = Counter(node for block in self.blocks for node in nodes_of("blank", block.triples))
        self.shared_blanks: set[Node] = {node for node, count in uses.items() if count > 1}

    def _clauses(self, group: Group) -> None:
        """A query, or a subquery up to its closing brace."""
        reader, keyword = self._reader, ""
        selected: set[str] | None = None
        while reader.next.kind and reader.next.symbol != "}":
            token = reader.next
            if token.symbol == "{":
                group.mentioned |= self._group(group, "", token).mentioned
                keyword = ""
            elif token.symbol == "(":
                self._expression(group)
                if selected is not None and keyword == "SELECT":
                    selected.add(_name(reader.tokens[reader.at - 2]))
            elif reader.take().symbol == "VALUES":
                self._values(group)
            elif token.symbol == "CONSTRUCT":
                self._template()
            elif token.symbol in ("SELECT", "DESCRIBE", "FROM"):
                keyword, selected = token.symbol, set() if token.symbol == "SELECT" else selected
            elif token.symbol == "*":
                selected, self.star = None, self.star if group.parent else token
            elif token.kind == "variable" and keyword == "SELECT" and selected is not None:
                selected.add(_name(token))
            elif token.kind == "iri" and keyword == "DESCRIBE":
                self.described.append(token.value)
        group.selected = selected
        if selected is not None:
            group.mentioned = set(selected)

    def _template(self) -> None:
        reader, keyword = self._reader, self._reader.last
        opening, closing = [token for token in reader.tokens if token.symbol in ("{", "}")][:2]
        if reader.next == opening:
            reader.at = reader.tokens.index(closing) + 1
        else:
            reader.paths = False
            template = reader.text[opening.start : closing.end]
            self.expansion.append((keyword.start, keyword.end, f"CONSTRUCT {template} "))

    def _group(self, parent: Group, kind: str, first: Token) -> Group:
        reader, group = self._reader, Group(parent, kind, first, first)
        reader.expect("{")
        if reader.next.symbol == "SELECT":
            self._clauses(group)
        block = None
        while not reader.accept("}"):
            if reader.accept("."):
                continue
            if reader.accept("FILTER"):
                self._filter(group)
                group.has_filter = True
            elif reader.next.symbol == "{" or (reader.next.kind == "word" and not _is_boolean(reader.next)):
                self._element(group)
                group.elements, block = group.elements + 1, None
            else:
                block = self._triples(group, block)
        group.last = reader.last
        return group

    def _triples(self, group: Group, block: Block | None) -> Block:
        reader, start = self._reader, self._reader.next.start
        if not block:
            block = Block(group)
            group.elements += 1
            around = {outer.kind for outer in group.outwards()}
            if "SERVICE" not in around:
                (self.named_blocks if "GRAPH" in around else self.blocks).append(block)
        triples = reader.triples()
        reader.accept(".")
        block.spans.append((start, reader.last.end))
        names = {node.value for node in nodes_of("variable", triples)}
        block.before |= (names - block.variables) & group.mentioned
        block.variables |= names
        block.outside |= names & group.parent.mentioned if group.parent else set()
        block.triples += triples
        group.mentioned |= names
        return block

    def _element(self, group: Group) -> None:
        reader, token = self._reader, self._reader.next
        if token.symbol == "{":
            union = Group(group, "UNION", token, token, mentioned=group.mentioned)
            mentioned: set[str] = set()  # no branch sees the variables of another
            while reader.next is token or reader.accept("UNION"):
                mentioned |= self._group(union, "", reader.next).mentioned
                union.elements, union.last = union.elements + 1, reader.last
            group.mentioned |= mentioned
        elif reader.take().symbol == "VALUES":
            self._values(group)
        elif token.symbol == "BIND":
            self._expression(group)
        elif token.symbol in ("GRAPH", "SERVICE"):
            reader.accept("SILENT")
            name, inner = reader.term(), self._group(group, token.symbol, token)
            group.mentioned |= inner.mentioned
            if name.kind == "variable" and not any(outer.kind == "SERVICE" for outer in inner.outwards()):
                self.graph_variables.append((inner, name.value))
                group.mentioned.add(name.value)
        else:
            inner = self._group(group, "" if token.symbol == "LATERAL" else token.symbol, token)
            inner.is_correlated = token.symbol == "LATERAL"
            if inner.kind != "MINUS":
                group.mentioned |= inner.mentioned

    def _filter(self, group: Group) -> None:
        reader = self._reader
        while reader.next.symbol not in ("(", "{"):
            reader.take()
        if reader.next.symbol == "(":
            self._expression(group)
        else:
            self._exists(group)

    def _exists(self, group: Group) -> None:
        """A plain FILTER EXISTS keeps the same solutions as a join would."""
        reader = self._reader
        before = [token.symbol for token in reader.tokens[max(0, reader.at - 3) : reader.at - 1]]
        joins = before[-1:] == ["FILTER"] or before == ["FILTER", "("]
        self._group(group, "" if joins else "EXISTS", reader.next).is_correlated = True

    def _expression(self, group: Group) -> None:
        reader, start, depth = self._reader, self._reader.at + 1, self._reader.take().depth
        while reader.next.depth > depth:
            if reader.next.symbol == "{":
                self._exists(group)
            elif reader.take().symbol == "AS" and reader.next.kind == "variable":
                self._assign(Assignment(group, _name(reader.next), (), reader.tokens[start : reader.at - 1]))
        reader.expect(")")

    def _values(self, group: Group) -> None:
        reader, names = self._reader, []
        cells: list[Node | None] = []
        while (token := reader.take()).symbol != "{":
            names += [_name(token)] if token.kind == "variable" else []
        while not reader.accept("}"):
            if not reader.accept("(", ")"):
                cells.append(None if reader.accept("UNDEF") else reader.term())
        for at, name in enumerate(names):
            self._assign(Assignment(group, name, [cell for cell in cells[at :: len(names)] if cell]))

    def _assign(self, assignment: Assignment) -> None:
        self.assignments.append(assignment)
        assignment.group.mentioned.add(assignment.variable)


def _name(variable: Token) -> str:
    return f"?{variable.value[1:]}"


def _is_boolean(token: Token) -> bool:
    return token.symbol in ("TRUE", "FALSE")
