"""Reading an update request into operations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pyoxigraph import RdfFormat

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.quads import Quads
from oxibelief.sparql.needs import find_needs
from oxibelief.sparql.operations import Data, Load, Manage, Modify, Operation
from oxibelief.sparql.rule_prefixes import prefixes_of_rules
from oxibelief.sparql.splicing import spliced
from oxibelief.sparql.syntax import (
    FAILING_START,
    check_update,
    network_refusal,
    refuse_network,
    syntax_error,
)
from oxibelief.sparql.templates import Template, scratch_store
from oxibelief.sparql.tokens import Prologue, Token, position, prefixes_in, tokenize

_DECLARATION_LENGTHS = {"PREFIX": 3, "BASE": 2, "VERSION": 2}


def parse_update(
    text: str,
    prefixes: Mapping[str, str],
    *,
    base_iri: str | None = None,
    using_graphs: Sequence[str] | None = None,
    using_named_graphs: Sequence[str] | None = None,
    with_graph: str | None = None,
    allow_network: bool = False,
) -> list[Operation]:
    """Check the whole request, and run none of it. Graphs are N-Triples text.

    `with_graph` stands in for the default graph in every operation that has no WITH. If it is the default
    graph itself, a DELETE leaves the other graphs alone.
    """
    prologue = Prologue(prefixes_in(text, prefixes), base_iri)
    request = _Request(text, prologue, using_graphs, using_named_graphs, with_graph, allow_network)
    try:
        return [request.operation(tokens) for tokens in request.split(tokenize(text, prologue))]
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from None


@dataclass(frozen=True)
class _Request:
    text: str
    prologue: Prologue
    using_graphs: Sequence[str] | None
    using_named_graphs: Sequence[str] | None
    with_graph: str | None
    allow_network: bool
    labels: set[str] = field(default_factory=set)  # of the blank nodes in the data so far

    def split(self, tokens: Iterable[Token]) -> Iterator[list[Token]]:
        """Each operation's tokens, while the prologue is still the one in force for it."""
        current: list[Token] = []
        for token in tokens:
            if token.depth == 0 and token.symbol == ";" and current:
                yield current
                current = []
                continue
            current.append(token)
            if len(current) == _DECLARATION_LENGTHS.get(current[0].symbol):
                kinds = [part.kind for part in current[1:]]
                if kinds != {"PREFIX": ["name", "iri"], "BASE": ["iri"]}.get(current[0].symbol, ["string"]):
                    raise InputError(
                        f"Syntax error in the declaration at {position(self.text, current[0].start)}"
                    )
                current = []
        if current:
            yield current

    def operation(self, tokens: Sequence[Token]) -> Operation:
        written = self.text[tokens[0].start : tokens[-1].end]
        outline = [token for token in tokens if token.depth == 0]
        words = [token.symbol for token in outline]
        try:
            check_update(FAILING_START + written, self.prologue)
            if "WHERE" in words:
                return self._modify(tokens, written)
            if "DATA" in words:
                self._claim_labels(tokens)
                return self._data(words[0], self.text[outline[2].start : tokens[-1].end])
        except SyntaxError:
            start = tokens[0].start - len(FAILING_START)
            raise syntax_error(
                self.text, self.prologue, check_update, FAILING_START + written, start
            ) from None
        default = self.with_graph or v.DEFAULT_GRAPH
        named = [
            token for token in outline if token.kind == "iri" or token.symbol in ("DEFAULT", "NAMED", "ALL")
        ]
        first, second = [*(_graph(token) or default for token in named), default][:2]
        if words[0] != "LOAD":
            return Manage(words[0], first, second, "SILENT" in words)
        if not self.allow_network:
            raise network_refusal()
        return Load(first, second, "SILENT" in words)

    def _claim_labels(self, tokens: Sequence[Token]) -> None:
        labels = {token.value for token in tokens if token.kind == "blank"}
        if shared := labels & self.labels:
            raise InputError(
                f"The blank node {min(shared)} cannot be shared by two operations; join them into one"
            )
        self.labels.update(labels)

    def _data(self, verb: str, block: str) -> Data:
        update = f"INSERT DATA {block}"
        refuse_network(FAILING_START + update, self.prologue, check_update)
        quads = Quads.from_nquads(scratch_store(update, self.prologue).dump(format=RdfFormat.N_QUADS) or b"")
        default = ANY if verb == "DELETE" and self.with_graph is None else self.with_graph or v.DEFAULT_GRAPH
        quads = quads.into_graph(default, quads.having(3, [v.DEFAULT_GRAPH]))
        if verb == "DELETE":
            return Data(Change(remove=quads))
        return Data(Change(add=quads, prefixes=prefixes_of_rules(quads, self.prologue.prefixes)))

    def _modify(self, tokens: Sequence[Token], written: str) -> Modify:
        clauses = _clauses(tokens)
        find_needs(clauses.get("WHERE", ()))  # checks its function calls
        if not self.allow_network:
            refuse_network(FAILING_START + written, self.prologue, check_update)

        with_graph = _graph(clauses["WITH"][0]) if "WITH" in clauses else self.with_graph
        default_graphs, named_graphs = self.using_graphs, self.using_named_graphs
        if (default_graphs or named_graphs) and (with_graph or clauses.keys() & {"USING", "NAMED"}):
            raise InputError("An update with USING or WITH cannot also be given a dataset by parameter")
        if clauses.keys() & {"USING", "NAMED"}:
            default_graphs, named_graphs = (list(map(_graph, clauses.get(k, ()))) for k in ("USING", "NAMED"))

        where = clauses["WHERE"]
        target = with_graph or v.DEFAULT_GRAPH
        # The statements of all graphs are matched as one, and so deleted as one, unless graphs are chosen.
        is_whole = with_graph is None and not default_graphs and not named_graphs
        delete = insert = Template()
        if "DELETE" in clauses:
            delete = Template.read(
                self.text, clauses["DELETE"] or where, self.prologue, ANY if is_whole else target
            )
        if "INSERT" in clauses:
            insert = Template.read(self.text, clauses["INSERT"], self.prologue, target)
        start = where[0].start
        # DELETE WHERE has no paths, but a query would read `:p +3` as one.
        signs = [t.start - start for t in where if t.symbol == "+" and clauses.get("DELETE") == []]
        pattern = spliced(self.text[start : where[-1].end], ((at, at + 1, " ") for at in signs))
        declared = [
            f"PREFIX {p}: <{iri}> " for p, iri in self.prologue.prefixes.items() if f"{p}:" in pattern
        ]
        select = f"{''.join(declared)}SELECT * {pattern}"
        return Modify(
            delete,
            insert,
            select,
            self.prologue.base,
            dict(self.prologue.prefixes),
            with_graph,
            default_graphs,
            named_graphs,
            self.allow_network,
        )


def _clauses(tokens: Sequence[Token]) -> dict[str, list[Token]]:
    """The tokens that follow each keyword of an operation."""
    clauses: dict[str, list[Token]] = {}
    current: list[Token] = []
    for token in tokens:
        if token.depth == 0 and token.kind == "word":
            current = clauses.setdefault(token.value, [])
        else:
            current.append(token)
    return clauses


def _graph(token: Token) -> str:
    if token.kind == "iri":
        return f"<{token.value}>"
    return v.DEFAULT_GRAPH if token.value == "DEFAULT" else token.value
