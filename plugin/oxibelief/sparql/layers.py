"""Which layer each triple pattern sees: the one that it asks for, itself or through its subject or object."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from oxibelief import vocabulary as v
from oxibelief.sparql.needs import STATEMENT_FUNCTION, Layer, layer_named
from oxibelief.sparql.outline import Assignment, Block, Group, Outline
from oxibelief.sparql.triples import Node, Pattern

# Their objects are reifiers or triple terms.
_POINTERS = frozenset(iri[1:-1] for iri in (v.REIFIES, v.CONCLUSION, v.PREMISE))
# After a variable's name, it marks what the terms that the variable is given ask for, wherever it stands.
_GIVEN = "="


class Layers:
    """In `?r ob:by :ana ; ?p ?o`, the second pattern asks because the first has marked its subject.

    A mark reaches outwards and inwards through the groups, but not into another branch of its UNION. If it
    comes out of an OPTIONAL or a negation, it counts only for patterns that name their property.
    """

    def __init__(self, outline: Outline) -> None:
        # By group, term, layer and whether the mark is required there: the inner groups that it came from.
        self._marks: defaultdict[tuple[Group, str, Layer, bool], set[Group | None]] = defaultdict(set)
        for assignment in outline.assignments:
            self._note_values(assignment)
        for block in (*outline.blocks, *outline.named_blocks):
            for triple in block.triples:
                self._note_triple(block.group, triple)
        for group, variable, _, expression in outline.assignments:
            if len(expression) == 1 and expression[0].kind == "variable":  # it is only renamed
                self._mark(group, variable, self._marked(group, f"?{expression[0].value[1:]}", required=True))

    def of(self, block: Block) -> dict[Pattern, Layer]:
        layers = {triple: self._of_triple(block.group, triple) for triple in block.triples}
        for triple in block.triples:  # an annotation can be annotated in its turn
            if triple.object.kind == "triple" and layers[triple] == Layer.ANNOTATIONS:
                annotated = Pattern(*triple.object.parts)
                if annotated in layers:
                    layers[annotated] = max(layers[annotated], Layer.ANNOTATIONS)
        return layers

    def _of_triple(self, group: Group, triple: Pattern) -> Layer:
        subject, predicate, object_ = triple
        required = predicate.kind == "variable" or predicate.value == "!"
        of_subject, of_object = (self._marked(group, node.value, required) for node in (subject, object_))
        if predicate.kind != "path":  # which may run backwards
            of_object = min(of_object, Layer.ANNOTATIONS)
        return max(self._asked(group, triple), of_subject, of_object)

    def _asked(self, group: Group, nodes: Iterable[Node]) -> Layer:
        return max((self._asked_by(group, node) for node in nodes), default=Layer.STATEMENTS)

    def _asked_by(self, group: Group, node: Node) -> Layer:
        if node.kind == "variable":
            return self._marked(group, node.value + _GIVEN, required=True)
        if node.kind == "path" and node.value != "!":
            return self._asked(group, node.parts)
        if node.kind == "iri":
            return layer_named(node.value)
        return Layer.ANNOTATIONS if node.kind == "triple" else Layer.STATEMENTS

    def _note_values(self, assignment: Assignment) -> None:
        group, variable, values, expression = assignment
        is_statement = expression and expression[0].value == STATEMENT_FUNCTION
        self._mark(group, variable + _GIVEN, Layer.BELIEFS if is_statement else self._asked(group, values))

    def _note_triple(self, group: Group, triple: Pattern) -> None:
        layer = self._asked(group, triple)
        self._mark(group, triple.subject.value, layer)
        if triple.predicate.kind == "path" or triple.predicate.value in _POINTERS:
            self._mark(group, triple.object.value, layer)

    def _mark(self, group: Group, term: str, layer: Layer) -> None:
        required = True
        for outer, inner in _reach(group, term) if term and layer else ():
            self._marks[outer, term, layer, False].add(inner)
            if required:
                self._marks[outer, term, layer, True].add(inner)
            required &= outer.kind in ("", "UNION", "GRAPH")

    def _marked(self, group: Group, term: str, required: bool) -> Layer:
        for layer in (Layer.BELIEFS, Layer.ANNOTATIONS):
            for outer, inner in _reach(group, term):
                origins = self._marks.get((outer, term, layer, required), ())
                if outer.kind != "UNION" and len(origins) > (inner is not None and inner in origins):
                    return layer
        return Layer.STATEMENTS


def _reach(group: Group, term: str) -> Iterator[tuple[Group, Group | None]]:
    """The groups in which the term is the same one, each with the group before it on the way out."""
    inner = None
    for outer in group.outwards():
        yield outer, inner
        if (
            outer.selected is not None
            and term.startswith("?")
            and term.removesuffix(_GIVEN) not in outer.selected
        ):
            return
        inner = outer
