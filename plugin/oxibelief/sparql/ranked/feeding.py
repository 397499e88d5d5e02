"""Runs a query on only some statements of its ranked pattern, which a function hands to Oxigraph."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from pyoxigraph import Literal, NamedNode, QueryResultsFormat, RdfFormat, parse

from oxibelief import vocabulary as v
from oxibelief.sparql.ranked.listing import spelled_terms
from oxibelief.sparql.ranked.order import Order, Statements
from oxibelief.sparql.ranked.shape import Shape
from oxibelief.sparql.splicing import Splice, spliced
from oxibelief.sparql.triples import FRESH, written

Run: TypeAlias = Callable[[str, dict[NamedNode, Any]], Any]  # the query with this text and further functions

_CANDIDATE = NamedNode(f"{v.OB}candidate")
_RANK, _TRIPLE = f"?{FRESH}rank", f"?{FRESH}triple"
_PARTS = ("SUBJECT", "PREDICATE", "OBJECT")


class Feeder:
    def __init__(self, text: str, splices: Sequence[Splice], shape: Shape, order: Order, run: Run) -> None:
        self._text, self._splices, self._shape, self._order, self._run = text, splices, shape, order, run

    def results(self, candidates: Statements, offset: int) -> Any:
        """VALUES cannot name a blank node, so it lists the candidates' ranks."""
        terms = iter(spelled_terms(self._order, candidates.triples.ravel()))
        lines = b"".join(b"%b %b %b .\n" % triple for triple in zip(terms, terms, terms, strict=True))
        quads = parse(lines, RdfFormat.N_TRIPLES, lenient=True)
        by_rank = {Literal(rank): quad.triple for rank, quad in enumerate(quads)}
        text = spliced(self._text, [*self._splices, *self._rewrite(candidates.size, offset)])
        # A built-in method cannot be interrupted, which Oxigraph would take for an unbound value.
        return self._run(text, {_CANDIDATE: by_rank.get})

    def table(self, candidates: Statements, offset: int) -> bytes:
        table: bytes = self.results(candidates, offset).serialize(format=QueryResultsFormat.TSV)
        return table

    def _rewrite(self, count: int, offset: int) -> Iterator[Splice]:
        """LATERAL makes Oxigraph look the other patterns up for each candidate, and not scan them."""
        shape, (_, end, limit, _) = self._shape, self._shape.modifiers
        ranks = " ".join(map(str, range(count)))
        start = f"VALUES {_RANK} {{ {ranks} }} BIND({_CANDIDATE}({_RANK}) AS {_TRIPLE})" + "".join(
            f" BIND({part}({_TRIPLE}) AS {node.value})"
            for part, node in zip(_PARTS, shape.triple, strict=True)
            if node.kind == "variable"
        )
        for block in shape.blocks:
            before = start if block is shape.blocks[0] else ""
            yield from block.replaced(f"{before} LATERAL {{{written(block.triples)}}}")
        for block in shape.optionals:
            yield from block.group.made_lateral()
        variables = " ".join(shape.variables)
        if shape.star:
            yield shape.star.start, shape.star.end, f" {variables} "
        if shape.descending is not None and limit is not None:
            # Oxigraph's sort is not stable, and pages must fit together whatever candidates each was given.
            yield end, len(self._text), f" {_RANK} {variables} LIMIT {limit} OFFSET {offset}"
