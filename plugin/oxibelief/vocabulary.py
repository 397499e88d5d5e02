"""Every IRI that the code names, as N-Triples text. `ontologies/oxibelief.ttl` documents the ob: terms."""

from oxibelief_functions import identity

OB = identity.OB
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SWRL = "http://www.w3.org/2003/11/swrl#"
SWRLB = "http://www.w3.org/2003/11/swrlb#"

PREFIXES = {"ob": OB, "rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD}

USER_NAMESPACE = identity.USER_NAMESPACE
STATEMENT_NAMESPACE = identity.STATEMENT_NAMESPACE
DERIVATION_NAMESPACE = f"{OB}derivation:"
FEEDBACK_NAMESPACE = f"{OB}feedback:"
SCORE_NAMESPACE = f"{OB}score:"
SOURCE_NAMESPACE = f"{OB}source:"
SAMPLE_NAMESPACE = f"{OB}sample:"
FILE_NAMESPACE = f"{OB}file:"
RULE_NAMESPACE = f"{OB}rule:"
VIEW_NAMESPACE = f"{OB}above:"

TYPE = f"<{RDF}type>"
REIFIES = f"<{RDF}reifies>"
SUBJECT = f"<{RDF}subject>"
PREDICATE = f"<{RDF}predicate>"
OBJECT = f"<{RDF}object>"
PROPERTY = f"<{RDF}Property>"
STATEMENT = f"<{RDF}Statement>"
FIRST = f"<{RDF}first>"
REST = f"<{RDF}rest>"
NIL = f"<{RDF}nil>"
CLASS = f"<{RDFS}Class>"
DATATYPE = f"<{RDFS}Datatype>"
SUBCLASS_OF = f"<{RDFS}subClassOf>"
SUBPROPERTY_OF = f"<{RDFS}subPropertyOf>"
DOMAIN = f"<{RDFS}domain>"
RANGE = f"<{RDFS}range>"
LABEL = f"<{RDFS}label>"
TRANSITIVE_PROPERTY = f"<{OWL}TransitiveProperty>"
FUNCTIONAL_PROPERTY = f"<{OWL}FunctionalProperty>"
DISJOINT_WITH = f"<{OWL}disjointWith>"
THING = f"<{OWL}Thing>"
NOTHING = f"<{OWL}Nothing>"
NAMED_INDIVIDUAL = f"<{OWL}NamedIndividual>"
SAME_AS = f"<{OWL}sameAs>"
DIFFERENT_FROM = f"<{OWL}differentFrom>"
INVERSE_OF = f"<{OWL}inverseOf>"
AXIOM = f"<{OWL}Axiom>"
ANNOTATED_SOURCE = f"<{OWL}annotatedSource>"
ANNOTATED_PROPERTY = f"<{OWL}annotatedProperty>"
ANNOTATED_TARGET = f"<{OWL}annotatedTarget>"

SWRL_BODY = f"<{SWRL}body>"
SWRL_HEAD = f"<{SWRL}head>"
SWRL_VARIABLE = f"<{SWRL}Variable>"
SWRL_CLASS = f"<{SWRL}classPredicate>"
SWRL_PROPERTY = f"<{SWRL}propertyPredicate>"
SWRL_ARGUMENT_1 = f"<{SWRL}argument1>"
SWRL_ARGUMENT_2 = f"<{SWRL}argument2>"
SWRL_SAME = f"<{SWRL}SameIndividualAtom>"
SWRL_DIFFERENT = f"<{SWRL}DifferentIndividualsAtom>"
SWRL_BUILTIN = f"<{SWRL}builtin>"
SWRL_ARGUMENTS = f"<{SWRL}arguments>"
SWRL_DATA_RANGE = f"<{SWRL}dataRange>"
SWRL_ENABLED = "<http://swrl.stanford.edu/ontologies/3.3/swrla.owl#isRuleEnabled>"

# Each part of a SWRL rule, but for a variable or a list's cell, has one of these.
SWRL_PROPERTIES = (
    *(SWRL_BODY, SWRL_HEAD, SWRL_CLASS, SWRL_PROPERTY, SWRL_ARGUMENT_1, SWRL_ARGUMENT_2),
    *(SWRL_BUILTIN, SWRL_ARGUMENTS, SWRL_DATA_RANGE, SWRL_ENABLED),
)

# The two RDF 1.1 ways to point at a triple.
REIFICATION_FORMS = ((SUBJECT, PREDICATE, OBJECT), (ANNOTATED_SOURCE, ANNOTATED_PROPERTY, ANNOTATED_TARGET))

TRUE = f'"true"^^<{XSD}boolean>'
FALSE = f'"false"^^<{XSD}boolean>'

# What users write.
VOTE = f"<{OB}vote>"
BELIEF = f"<{OB}belief>"
VERDICT = f"<{OB}verdict>"
UNSURE = f"<{OB}Unsure>"
COMMENT = f"<{OB}comment>"
SCORE = f"<{OB}score>"
PRIOR = f"<{OB}prior>"
BY = f"<{OB}by>"
AT = f"<{OB}at>"
SOURCE = f"<{OB}Source>"
COVERS = f"<{OB}covers>"
SAME_PROPERTY = f"<{OB}SameProperty>"
BOTH_ITEMS = f"<{OB}BothItems>"
EVERYTHING = f"<{OB}Everything>"
PREFIX = f"<{OB}prefix>"
CONSTRUCT = f"<{OB}construct>"
FORBID = f"<{OB}forbid>"
STRENGTH = f"<{OB}strength>"
DRAWN_IN = f"<{OB}drawnIn>"
JUDGED_BEFORE = f"<{OB}judgedBefore>"
FRAME = f"<{OB}frame>"
POSITION = f"<{OB}position>"
PROBABILITY = f"<{OB}probability>"
CLAIMED_BY = f"<{OB}claimedBy>"

FEEDBACK_KINDS = {"vote": VOTE, "belief": BELIEF, "verdict": VERDICT, "comment": COMMENT}
FEEDBACK_PROPERTIES = tuple(FEEDBACK_KINDS.values())
RULE_PROPERTIES = (CONSTRUCT, FORBID)
SAMPLE_PROPERTIES = (DRAWN_IN, JUDGED_BEFORE, FRAME, POSITION, PROBABILITY, CLAIMED_BY)
USER_PROPERTIES = (
    *(*FEEDBACK_PROPERTIES, SCORE, PRIOR, BY, AT, COVERS),
    *(*RULE_PROPERTIES, STRENGTH, *SAMPLE_PROPERTIES),
)

# In an RDF 1.1 export, the nodes that stand for an RDF 1.2 reifier or triple term.
REIFIER = f"<{OB}Reifier>"
TRIPLE_TERM = f"<{OB}TripleTerm>"

# The author of anonymous feedback in the default graph.
DEFAULT_AUTHOR = f"<{OB}defaultGraph>"

# Fills the rows that hidden atoms have among the statements. It is never written.
HIDDEN = f"<{OB}hidden>"

# What the plugin writes.
CONFIDENCE = f"<{OB}confidence>"
CONCLUSION = f"<{OB}conclusion>"
RULE = f"<{OB}rule>"
PREMISE = f"<{OB}premise>"
RELIABILITY = f"<{OB}reliability>"
RELIABILITY_ON_TRUE = f"<{OB}reliabilityOnTrue>"
RELIABILITY_ON_FALSE = f"<{OB}reliabilityOnFalse>"
RUN = f"<{OB}run>"
FORMAT_VERSION = f"<{OB}formatVersion>"
GENERATION = f"<{OB}generation>"

# Graphs. The user's own default graph has the empty name.
DEFAULT_GRAPH = ""
FEEDBACK = f"<{OB}feedback>"
SETTINGS = f"<{OB}settings>"
STATEMENTS = f"<{OB}statements>"
INFERRED = f"<{OB}inferred>"
DERIVATIONS = f"<{OB}derivations>"
BELIEFS = f"<{OB}beliefs>"
ANNOTATIONS = f"<{OB}annotations>"
STATE = f"<{OB}state>"
ASKED_VIEW = f"<{VIEW_NAMESPACE}asked>"  # for the last threshold asked for that is not a configured view

COMPUTED_GRAPHS = (STATEMENTS, INFERRED, DERIVATIONS, BELIEFS, ANNOTATIONS, STATE)

# Together they hold every statement and annotation exactly once.
ANNOTATED_GRAPHS = (STATEMENTS, ANNOTATIONS, FEEDBACK, BELIEFS, DERIVATIONS)


def ob(name: str) -> str:
    return f"<{OB}{name}>"


def is_computed(graph: str) -> bool:
    """Whether only the plugin may write this graph."""
    return graph in COMPUTED_GRAPHS or graph.startswith(f"<{VIEW_NAMESPACE}")


def is_user_graph(graph: str) -> bool:
    """Whether `GRAPH ?g` ranges over this graph."""
    return not is_computed(graph) and graph not in (FEEDBACK, SETTINGS)
