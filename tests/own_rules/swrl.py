"""SWRL rules as Protégé saves them."""

from oxibelief import vocabulary as v

HEADER = f"""
PREFIX swrl: <{v.SWRL}> PREFIX swrlb: <{v.SWRLB}> PREFIX var: <urn:swrl:var#>
PREFIX swrla: <http://swrl.stanford.edu/ontologies/3.3/swrla.owl#>
var:x a swrl:Variable . var:y a swrl:Variable . var:z a swrl:Variable . :x a swrl:Variable .
"""


def atom(text):
    """From Protégé's own notation, such as parent(?x,?y)."""
    if text.startswith("["):
        return text
    name, _, rest = text.removesuffix(")").replace("?", "var:").partition("(")
    arguments = rest.split(",")
    kind = {
        "sameAs": "swrl:SameIndividualAtom",
        "differentFrom": "swrl:DifferentIndividualsAtom",
    }.get(name, f"swrl:IndividualPropertyAtom ; swrl:propertyPredicate {name}")
    if len(arguments) == 1:
        kind = f"swrl:ClassAtom ; swrl:classPredicate {name}"
    return f"[ a {kind} {''.join(f'; swrl:argument{n} {term} ' for n, term in enumerate(arguments, 1))}]"


def imp(text, label="S1", enabled="true"):
    def atoms(part):
        cells = "rdf:nil"
        for each in reversed(part.split(" ^ ") if part else []):
            cells = f"[ a swrl:AtomList ; rdf:first {atom(each)} ; rdf:rest {cells} ]"
        return cells

    body, head = (atoms(part.strip()) for part in text.split("->"))
    notes = f'swrla:isRuleEnabled "{enabled}"^^xsd:boolean ; rdfs:label "{label}"'
    return f"[ a swrl:Imp ; {notes} ; swrl:body {body} ; swrl:head {head} ] ."
