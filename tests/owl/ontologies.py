"""Seeded random ontologies, over so few names that their axioms meet."""

from itertools import count
from random import Random

from oxibelief import vocabulary as v
from tests.core.support import PREFIXES

CLASSES = [f":C{n}" for n in range(7)]
PROPERTIES = [f":p{n}" for n in range(5)]
INDIVIDUALS = [f":i{n}" for n in range(6)]
VALUES = [*INDIVIDUALS, '"text"']
CHARACTERISTICS = ("Symmetric", "Transitive", "Transitive", "Functional", "InverseFunctional", "Asymmetric")


def expanded(triple):
    def text(name):
        prefix, _, local = name.partition(":")
        return f"<{PREFIXES[prefix]}{local}>" if prefix in PREFIXES and local else name

    return tuple(text("rdf:type" if name == "a" else name) for name in triple)


class Ontology:
    """`triples` has prefixed names. `declarations` are never edited: owlrl's schema rules need them."""

    def __init__(self, seed, axioms=14, facts=20):
        self.random, self.labels = Random(seed), count()
        self.declarations = {(name, "a", "owl:Class") for name in CLASSES}
        self.declarations |= {(name, "a", "rdf:Property") for name in PROPERTIES}
        self.triples, self.members, self.deleted = set(), {}, []
        for step in [self.add_axiom] * axioms + [self.add_fact] * facts:
            step()

    def quads(self):
        return {(*expanded(triple), v.DEFAULT_GRAPH) for triple in self.triples | self.declarations}

    def add_fact(self):
        pick = self.random.choice
        options = [("a", pick(CLASSES)), (pick(PROPERTIES), pick(VALUES)), ("owl:sameAs", pick(INDIVIDUALS))]
        self.triples.add((pick(INDIVIDUALS), *self.random.choices(options, [4, 7, 1])[0]))

    def add_axiom(self):
        pick, (p, q) = self.random.choice, self.random.sample(PROPERTIES, 2)
        options = {
            lambda: (self.expression(), "rdfs:subClassOf", self.expression()): 5,
            lambda: (pick(CLASSES), "owl:equivalentClass", self.expression()): 5,
            lambda: (p, pick(["rdfs:domain", "rdfs:range"]), self.expression()): 2,
            lambda: (p, pick(["rdfs:subPropertyOf", "owl:equivalentProperty", "owl:inverseOf"]), q): 4,
            lambda: (p, "a", f"owl:{pick(CHARACTERISTICS)}Property"): 4,
            lambda: (p, "owl:propertyChainAxiom", self.list_of(PROPERTIES, pick([2, 2, 3]))): 2,
            lambda: (pick(CLASSES), "owl:disjointWith", pick(CLASSES)): 0.5,
            lambda: (pick(CLASSES), "owl:hasKey", self.list_of(PROPERTIES, 1)): 0.5,
        }
        self.triples.add(self.random.choices(list(options), options.values())[0]())

    def expression(self, depth=2):
        pick = self.random.choice
        if self.random.random() < 1 - 0.3 * depth:
            return pick(CLASSES)
        node, kind = f"_:e{next(self.labels)}", pick(["intersectionOf", "unionOf", "oneOf", *[None] * 4])
        self.declarations.add((node, "a", "owl:Class"))
        if kind == "oneOf":
            value = self.list_of(INDIVIDUALS, 2)
        elif kind:
            value = self.list_of(CLASSES, pick([0, 1, 1, 2]), self.expression(depth - 1))
        else:
            self.triples.add((node, "owl:onProperty", pick(PROPERTIES)))
            kind, value = pick(
                [
                    *[lambda: ("someValuesFrom", self.expression(depth - 1))] * 3,
                    *[lambda: ("allValuesFrom", self.expression(depth - 1))] * 2,
                    *[lambda: ("hasValue", pick(VALUES))] * 2,
                    lambda: ("someValuesFrom", "owl:Thing"),
                    lambda: ("maxCardinality", f'"1"^^<{v.XSD}integer>'),
                ]
            )()
        self.triples.add((node, f"owl:{kind}", value))
        return node

    def list_of(self, names, length, *more):
        head = "rdf:nil"
        for member in (*more, *self.random.choices(names, k=length)):
            head = self._cell(names, member, head)
        return head

    def _cell(self, names, member, rest):
        cell = f"_:l{next(self.labels)}"
        self.members[cell] = names
        self.triples |= {(cell, "rdf:first", member), (cell, "rdf:rest", rest)}
        return cell

    def change(self):
        """One edit. A deletion takes any one triple, and so may leave half a list or restriction."""
        steps = [self.add_fact, self.add_axiom, self.delete, self.restore, self.edit_list]
        self.random.choices(steps, [2, 2, 4, 2, 3])[0]()

    def delete(self):
        self.deleted.append(self.random.choice(sorted(self.triples)))
        self.triples.remove(self.deleted[-1])

    def restore(self):
        if self.deleted:
            self.triples.add(self.deleted.pop(self.random.randrange(len(self.deleted))))

    def edit_list(self):
        """Replace a member, or put a new cell after one."""
        if links := sorted(triple for triple in self.triples if triple[0] in self.members):
            cell, link, old = triple = self.random.choice(links)
            member = self.random.choice(names := self.members[cell])
            self.triples.remove(triple)
            self.triples.add((cell, link, member if link == "rdf:first" else self._cell(names, member, old)))
