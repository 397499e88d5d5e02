"""Simulated university data, with as many simulated votes as triples."""

import random

NS = "http://example.org/university/"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"

SUBCLASSES = {
    "Person": ["Employee", "Student"],
    "Employee": ["Faculty"],
    "Faculty": ["Professor", "Lecturer"],
    "Professor": ["FullProfessor", "AssistantProfessor"],
    "Student": ["Undergraduate", "Graduate"],
    "Organisation": ["University", "Department", "Group"],
    "Work": ["Course", "Publication"],
}
# Property: domain, range, superproperty.
PROPERTIES = {
    "memberOf": ("Person", "Organisation", None),
    "worksFor": (None, None, "memberOf"),
    "partOf": ("Organisation", "Organisation", None),
    "takes": (None, "Course", None),
    "teaches": ("Faculty", "Course", None),
    "advisor": ("Student", "Professor", None),
    "author": ("Publication", None, None),
    "degreeFrom": ("Person", "University", None),
    "doctorateFrom": (None, None, "degreeFrom"),
}
VOTES_PER_STATEMENT = 5

OWL_SCHEMA = f"""
@prefix : <{NS}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:member owl:inverseOf :memberOf .
:alumnus owl:inverseOf :degreeFrom .
:taughtBy owl:inverseOf :teaches .
:learnsFrom owl:propertyChainAxiom (:takes :taughtBy) .
:Teacher owl:equivalentClass
    [ owl:intersectionOf (:Person [ owl:onProperty :teaches ; owl:someValuesFrom :Course ]) ] .
:Doctoral owl:equivalentClass
    [ owl:intersectionOf (:Graduate [ owl:onProperty :advisor ; owl:someValuesFrom :Professor ]) ] .
:Paper owl:equivalentClass :Publication .
:employedBy owl:equivalentProperty :worksFor .
"""


def iri(name):
    return f"<{NS}{name}>"


def schema():
    for parent, children in SUBCLASSES.items():
        yield from ((iri(child), f"<{RDFS}subClassOf>", iri(parent)) for child in children)
    for name, values in PROPERTIES.items():
        for axiom, value in zip(("domain", "range", "subPropertyOf"), values, strict=True):
            if value:
                yield iri(name), f"<{RDFS}{axiom}>", iri(value)
    yield iri("partOf"), TYPE, "<http://www.w3.org/2002/07/owl#TransitiveProperty>"


def department(number, chance):
    def fact(subject, predicate, value):
        return iri(subject), TYPE if predicate == "a" else iri(predicate), iri(value)

    def named(subject, kind):
        return [fact(subject, "a", kind), (iri(subject), iri("name"), f'"{kind} {subject}"')]

    here, universities = f"d{number}", number // 20 + 1
    courses = [f"{here}-course{n}" for n in range(60)]
    staff = [f"{here}-staff{n}" for n in range(30)]
    yield from named(here, "Department")
    yield fact(here, "partOf", f"u{number // 20}")
    for n in range(10):
        yield from named(f"{here}-group{n}", "Group")
        yield fact(f"{here}-group{n}", "partOf", here)
    for n, course in enumerate(courses):
        yield from named(course, "Course")
        yield fact(staff[n // 2], "teaches", course)
    for person in staff:
        yield from named(person, chance.choice(["FullProfessor", "AssistantProfessor", "Lecturer"]))
        yield fact(person, "worksFor", here)
        yield fact(person, "doctorateFrom", f"u{chance.randrange(universities)}")
        for n in range(8):
            yield from named(f"{person}-paper{n}", "Publication")
            yield fact(f"{person}-paper{n}", "author", person)
    for n in range(400):
        student = f"{here}-student{n}"
        yield from named(student, "Graduate" if n % 4 == 0 else "Undergraduate")
        yield iri(student), iri("email"), f'"{student}@example.org"'
        yield fact(student, "memberOf", here)
        yield from (fact(student, "takes", course) for course in chance.sample(courses, 3))
        if n % 4 == 0:
            yield fact(student, "advisor", chance.choice(staff))


def write(folder, size, seed=0):
    """A fifth of the facts get five votes each, from users of unequal activity and care."""
    chance = random.Random(seed)
    users = [(chance.betavariate(8, 2), chance.betavariate(6, 2)) for _ in range(max(20, size // 500))]
    paths = folder / "university.nt", folder / "university-votes.csv"
    with paths[0].open("w") as triples, paths[1].open("w") as votes:
        votes.write("subject,predicate,object,user,vote\n")
        count = sum(bool(triples.write(f"{' '.join(axiom)} .\n")) for axiom in schema())
        for fact in (fact for number in range(size) for fact in department(number, chance)):
            if count == size:
                return paths
            count += 1
            triples.write(f"{' '.join(fact)} .\n")
            if chance.randrange(VOTES_PER_STATEMENT):
                continue
            is_true, voters = chance.random() < 0.8, set()
            while len(voters) < VOTES_PER_STATEMENT:
                voters.add(int(len(users) * chance.random() ** 2))
            cells = ",".join(term[1:-1] if term[0] == "<" else f'""{term}""' for term in fact)
            for user in sorted(voters):
                is_right = chance.random() < users[user][not is_true]
                votes.write(f"{cells},w{user},{'true' if is_true == is_right else 'false'}\n")
    return paths


def write_hubs(folder, neighbours):
    """One group with so many members, and an uncertain axiom whose conclusion about each is judged."""
    chance, paths = random.Random(0), (folder / "hubs.nt", folder / "hubs-votes.csv")
    group, member, person, group_kind = map(iri, ("group", "member", "Person", "Group"))
    axiom = member, f"<{RDFS}range>", person
    with paths[0].open("w") as triples, paths[1].open("w") as votes:
        triples.write(f"{' '.join(axiom)} .\n{member} <{RDFS}domain> {group_kind} .\n")
        votes.write(f"subject,predicate,object,user,vote\n{','.join(axiom)},w0,true\n")
        for number in range(neighbours):
            triples.write(f"{group} {member} {(name := iri(f'x{number}'))} .\n")
            votes.write(f"{name},{TYPE},{person},w{number % 2000},{chance.random() < 0.8}\n")
    return paths
