"""Seeded random graphs that have a little of everything."""

from random import Random

from tests.core.support import HEADER
from tests.owl.ontologies import INDIVIDUALS, PROPERTIES, Ontology

RULES = """
:far ob:construct "CONSTRUCT { ?a :p0 ?d . ?d :near ?a } { ?a :p1 ?b . ?b :p2 ?c . ?c :p3 ?d }" ;
    ob:strength 0.7 .
:shared ob:construct "CONSTRUCT { ?a :meets ?b } { ?a :p4 ?c . ?b :p4 ?c FILTER (?a != ?b) }" .
:loops ob:forbid "ASK { ?a :p1 ?b . ?b :p2 ?a }" .
"""


def annotated(seed, axioms=8, facts=16):
    """An ontology and rules as TriG, with votes, verdicts, scores, priors and strengths."""
    ontology, random = Ontology(seed, axioms, facts), Random(seed)
    lines = [f"{' '.join(triple)} ." for triple in sorted(ontology.declarations)]

    def feedback():
        said = random.choice(
            ["ob:vote true"] * 4 + ["ob:vote false"] * 2 + ["ob:belief 0.3", "ob:verdict true"]
        )
        return f"{said} ; ob:by :user{random.randrange(4)}"

    for triple in sorted(ontology.triples):
        notes = [feedback(), feedback(), f"ob:score {random.random():.2f}", "ob:prior 1"]
        if triple[0] not in INDIVIDUALS:
            notes = [] if triple[1].startswith("rdf:") else [feedback(), "ob:strength 0.8", "ob:prior 0.9"]
        chosen = (note for note in notes if random.random() < (0.3 if triple[0] in INDIVIDUALS else 0.08))
        line = f"{' '.join(triple)} {' '.join(f'{{| {note} |}}' for note in chosen)} ."
        lines.append(f":graph {{ {line} }}" if random.random() < 0.2 else line)
    for _ in range(facts):
        triple = " ".join(map(random.choice, (INDIVIDUALS, PROPERTIES, INDIVIDUALS)))
        lines.append(f"<< {triple} >> {feedback().replace('verdict', 'vote')} .")
    return HEADER + RULES + "\n".join(lines)
