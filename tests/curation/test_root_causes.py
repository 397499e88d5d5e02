import numpy as np
import pytest

from oxibelief.rdf.terms import read_term
from tests.core.support import turtle

UNIVERSITY = (
    """
    :Student owl:equivalentClass [ owl:intersectionOf (
        :Person [ a owl:Restriction ; owl:onProperty :takes ; owl:someValuesFrom :Course ] ) ] .
    :Undergraduate rdfs:subClassOf :Student . :Professor rdfs:subClassOf :Faculty .
    :Faculty rdfs:subClassOf :Person . :teaches rdfs:domain :Faculty .
    :takes rdfs:domain :Person . :Student owl:disjointWith :Faculty .
    """
    + "".join(
        f":student{n} a :Undergraduate ; :takes :logic, :course{n} . :course{n} a :Course ."
        for n in range(12)
    )
    + "".join(f":professor{n} a :Professor ; :teaches :logic ." for n in range(3))
)
SKOS = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> . "


def found(kb):
    return [
        (section.kind, str(each.statement)) for section in kb.check().sections for each in section.findings
    ]


def each_of(count, text):
    return "".join(text.replace("#", str(n)) for n in range(count))


@pytest.mark.parametrize(
    "wrong",
    [
        ":Undergraduate rdfs:subClassOf :Faculty",
        ":Undergraduate rdfs:subClassOf :Professor",
        ":Undergraduate owl:equivalentClass :Professor",
        ":takes rdfs:domain :Professor",
    ],
)
def test_a_wrong_axiom_is_one_finding_and_is_offered_for_review(kb, wrong):
    kb.load(turtle(f"{UNIVERSITY} {wrong} ."))
    assert found(kb) == [("disjoint", wrong)]
    assert kb.check().of_kind("disjoint")[0].clashes >= 12
    assert str(kb.review(1)[0].statement) == wrong
    kb.vote(*wrong.split(), False, by="ana", kind="verdict")
    assert found(kb) == []


def test_axioms_that_nothing_tells_apart_are_both_named(kb):
    kb.configure(rules="rdfs")
    kb.load(turtle(UNIVERSITY + ":Undergraduate rdfs:subClassOf :Faculty ."))
    (finding,) = kb.check().of_kind("disjoint")
    assert len(kb.check()) == 1
    for axiom in ":Undergraduate rdfs:subClassOf :Faculty", ":Undergraduate rdfs:subClassOf :Student":
        assert axiom in f"{finding.statement} {finding.message}"


def test_a_few_clashes_among_many_cases_are_the_facts_fault(kb):
    schema = ":Town rdfs:subClassOf :Place . :Place owl:disjointWith :Person ."
    facts = each_of(100, ":town# a :Town . :person# a :Person . ")
    kb.load(turtle(schema + facts + each_of(20, ":person# a :Town {| ob:score 0.6 |} . ")))
    assert sorted(found(kb)) == sorted(("disjoint", f":person{n} a :Town") for n in range(20))


def test_one_wrong_fact_behind_several_clashes_is_one_finding(kb):
    kb.load(
        turtle("""
        :Skiff rdfs:subClassOf :Boat . :Person owl:disjointWith :Skiff, :Boat, :Cargo .
        :wren a :Skiff, :Cargo, :Person .
        """)
    )
    assert found(kb) == [("disjoint", ":wren a :Person")]
    assert kb.check().of_kind("disjoint")[0].clashes == 3


def test_true_verdicts_on_both_rivals_stand_and_are_a_finding(kb):
    kb.load(turtle(":port a owl:FunctionalProperty . :wren :port :Ness, :Holm ."))
    for port in ":Ness", ":Holm":
        kb.vote(":wren", ":port", port, True, by="ana", kind="verdict")
    (finding,) = kb.check().of_kind("functional")
    assert (finding.statement.confidence, finding.related[0].confidence) == (1, 1)
    assert "People confirm every side" in finding.message


def test_a_constraint_that_plain_facts_nearly_always_break_is_blamed_but_not_by_scored_candidates(kb):
    schema = ":takes a owl:FunctionalProperty . :port a owl:FunctionalProperty ."
    candidates = ":boat# :port :Ness {| ob:score 0.9 |}, :Holm {| ob:score 0.6 |} . "
    kb.load(turtle(schema + each_of(6, ":student# :takes :logic, :music . " + candidates)))
    first, *rest = (statement for _, statement in found(kb))
    assert first == ":takes a owl:FunctionalProperty"
    assert sorted(rest) == [f":boat{n} :port :Holm" for n in range(6)]


def test_a_users_rule_can_be_the_root_cause_of_breaking_a_users_constraint(kb):
    rules = """
        :backwards ob:construct "CONSTRUCT { ?y :tows ?x } WHERE { ?x :pulls ?y }" .
        :oneWay ob:forbid "ASK { ?x :tows ?y . ?y :tows ?x }" .
    """
    kb.load(turtle(rules + each_of(6, ":tug# :pulls :barge# ; :tows :barge# . ")))
    (finding,) = kb.check().of_kind("constraint")
    assert finding.message.startswith("The rule :backwards leads to a clash in 6 of its 6 cases")


@pytest.mark.parametrize(
    "apart",
    [
        ":Boat owl:disjointWith :Car",
        "[] a owl:AllDisjointClasses ; owl:members (:Boat :Kite :Car)",
        ":Vehicle owl:disjointUnionOf (:Boat :Car)",
    ],
)
def test_a_class_under_two_disjoint_classes_is_found_once_with_its_cause(kb, apart):
    kb.load(
        turtle(f"""
        {apart} . :Skiff rdfs:subClassOf :Boat . :Duck rdfs:subClassOf :Skiff, :Car .
        :Duckling rdfs:subClassOf :Duck .
        """)
    )
    (finding,) = kb.check().of_kind("unsatisfiable")
    assert finding.message.startswith(":Duck can have no members")
    assert finding.message.endswith("Nor can its 1 subclass")
    assert list(map(str, (finding.statement, *finding.related[:-1]))) == [
        ":Duck rdfs:subClassOf :Car",
        ":Duck rdfs:subClassOf :Skiff",
        ":Skiff rdfs:subClassOf :Boat",
    ]
    kb.update("INSERT DATA { :donald a :Duck }")
    assert [kind for kind, _ in found(kb)] == ["disjoint"]


def test_cycles_are_found_but_not_equivalences(kb):
    kb.load(
        turtle(f"""{SKOS}
        :A rdfs:subClassOf :B . :B rdfs:subClassOf :C . :C rdfs:subClassOf :A {{| ob:prior 0.7 |}} .
        :D owl:equivalentClass :E ; rdfs:subClassOf :E, :D . :E rdfs:subClassOf :D .
        :F owl:intersectionOf (:G :H) . :G rdfs:subClassOf :F .
        :top skos:narrower :a, :b . :c skos:broader :a . :top skos:broader :c .
        """)
    )
    assert [list(map(str, (each.statement, *each.related))) for each in kb.check().of_kind("cycle")] == [
        [":C rdfs:subClassOf :A", ":A rdfs:subClassOf :B", ":B rdfs:subClassOf :C"],
        [":top skos:broader :c", ":c skos:broader :a", ":top skos:narrower :a"],
    ]


def test_a_literal_must_be_in_its_datatypes_lexical_space(kb):
    valid = {
        "integer": ["-007", "9" * 50],
        "decimal": [".5", "5."],
        "double": ["1e3", "-INF"],
        "boolean": ["0"],
        "date": ["2000-02-29", "2024-02-29Z", "-0044-03-15"],
        "dateTime": ["2026-12-31T24:00:00+14:00"],
        "duration": ["P1Y2DT3.5S"],
        "string": [r"a\"^^<b>"],
    }
    invalid = {
        "integer": ["", "1.5", "twelve"],
        "int": ["1,000"],
        "boolean": ["yes"],
        "date": ["1900-02-29", "2026-04-31", "3/4/2026"],
        "dateTime": ["2026-01-01"],
        "gYear": ["85"],
        "duration": ["P", "1 day"],
    }

    def literals(forms):
        return [f'"{form}"^^xsd:{name}' for name in forms for form in forms[name]]

    kb.load(turtle(f":a :is {', '.join(literals(valid) + literals(invalid))}, 'x'@en, 'y'^^:unit ."))
    findings = kb.check().of_kind("ill_typed")
    assert {each.statement.object.text for each in findings} == {
        read_term(text, kb.prefixes) for text in literals(invalid)
    }
    assert "Its value is no valid xsd:gYear" in {each.message for each in findings}


def test_a_value_outside_its_range_names_the_range_which_is_blamed_if_most_are(kb):
    ranges = ":berths rdfs:range xsd:integer . :name rdfs:range xsd:date . :wren :berths 'two' ."
    kb.load(turtle(ranges + each_of(6, ":boat# :berths # ; :name 'Boat #' . ")))
    assert found(kb) == [("ill_typed", ":name rdfs:range xsd:date"), ("ill_typed", ':wren :berths "two"')]
    assert str(kb.check().of_kind("ill_typed")[1].related[0]) == ":berths rdfs:range xsd:integer"


@pytest.mark.parametrize("seed", range(6))
def test_a_blamed_axiom_takes_its_clashes_with_it(kb, seed):
    def clashes():
        return [each for section in kb.check().sections for each in section.findings if each.clashes]

    random = np.random.default_rng(seed)
    links = ["rdfs:subClassOf"] * 5 + ["owl:equivalentClass"]
    axioms = [f":C{a} {link} :C{b} ." for link in links for a, b in [random.choice(7, 2, replace=False)]]
    facts = "".join(f":x{n} a :C{random.integers(4)} {{| ob:prior 1 |}} ." for n in range(40))
    kb.load(
        turtle(f"{' '.join(axioms)} {facts} :C6 owl:disjointWith :C0, :C1 . :C2 rdfs:subClassOf :C6, :C0 .")
    )
    before = clashes()
    kb.update(f"DELETE DATA {{ {before[0].statement} }}")
    assert before[0].statement.predicate.name != "rdf:type"
    assert sum(each.clashes for each in before) - sum(each.clashes for each in clashes()) >= before[0].clashes


def test_an_axiom_that_breaks_two_constraints_is_one_finding_and_outranks_far_reaching_facts(kb):
    schema = """
    :hull a owl:FunctionalProperty . :Skiff rdfs:subClassOf [ owl:onProperty :hull ; owl:maxCardinality 1 ] .
    :Skiff rdfs:subClassOf [ owl:onProperty :hull ; owl:hasValue :steel ] .
    :Skiff rdfs:subClassOf :C0 . :Punt rdfs:subClassOf :C0 .
    """
    chain = "".join(f":C{n} rdfs:subClassOf :C{n + 1} . " for n in range(20))
    kb.load(
        turtle(
            schema + chain + each_of(6, ":skiff# a :Skiff ; :hull :wood {| ob:prior 1 |} . :punt# a :Punt . ")
        )
    )
    assert found(kb) == [("functional", ":Skiff rdfs:subClassOf (:hull value :steel)")]
    assert kb.review(1)[0].clashes == kb.check().of_kind("functional")[0].clashes == 12
