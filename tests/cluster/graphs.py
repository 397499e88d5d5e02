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


def failing_axioms(seed):
    """Axioms and a rule whose conclusions are judged false, flagged or clash, beside many that are not."""
    random, lines = Random(seed), []
    for n in range(40):
        lines += [f":b{n} a :Bird {{| ob:verdict true ; ob:by :ana |}} ."]
        lines += [f"<< :b{n} a :Flier >> ob:vote {str(random.random() < 0.3).lower()} ; ob:by :u{n % 2} ."]
        lines += [f":p{n} :likes :q{n} {{| ob:prior 1 |}} ."]
        lines += [f"<< :q{n} :likes2 :p{n} >> ob:verdict false ; ob:by :critic ."] * (n < 14)
        lines += [f":f{n} a :Fish {{| ob:prior 1 |}} ."]
        lines += [f"<< :f{n} a :Swimmer >> ob:verdict false ; ob:by :critic ."] * (n < 12)
        lines += [f":x{n} :built :h{n} ; :owns :g{n} ."]
        lines += [f":h{n} a :House {'{| ob:score 0.6 |}' * (n < 2)} ."] * (n < 34)
        lines += [f":g{n} a :House ."] * (n < 15) + [f":m{n} a :House . :n{n} a :Person ."]
    schema = """
    :Bird rdfs:subClassOf :Flier . :Fish owl:equivalentClass :Swimmer . :Person owl:disjointWith :House .
    :built rdfs:range :Person . :owns rdfs:range :Person .
    :mutual ob:construct "CONSTRUCT { ?b :likes2 ?a } { ?a :likes ?b }" .
    """
    return HEADER + schema + "\n".join(lines)


def judged_conclusions(schema, facts, members, true_share):
    """Each member has these facts, and three votes on being a :B."""
    random, lines = Random(members), []
    for n in range(members):
        is_true = random.random() < true_share
        lines += [f":x{n} {facts.format(n=n)} ."]
        for user in random.sample(range(6), 3):
            vote = is_true == (random.random() < 0.85)
            lines += [f"<< :x{n} a :B >> ob:vote {str(vote).lower()} ; ob:by :u{user} ."]
    return HEADER + schema + "\n".join(lines)
