import subprocess
import sys
import tracemalloc
from collections import Counter

import pytest
from pyoxigraph import RdfFormat

from oxibelief import vocabulary as v
from oxibelief.errors import ForbiddenError, InputError, LimitError
from oxibelief.rdf.terms import to_graph
from oxibelief.sparql.query import run_query
from oxibelief.sparql.tokens import MAX_NESTING, MAX_PARTS
from tests.sparql.scope import HEADER, PREFIXES, LaidOut


def count(pattern, dataset="", **options):
    """Whether the prefixes are declared or known must make no difference."""
    text = f"SELECT (COUNT(*) AS ?n) {dataset} {{ {pattern} }}"
    (number,) = {next(run_query(LaidOut(), start + text, **options))["n"].value for start in ("", HEADER)}
    return int(number)


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [
        ("?s ?p ?o", 4),
        ("?s ?p ?o FILTER(?p != ob:vote && ?o != '<< GRAPH FROM') # ob:vote\n", 4),
        ("?s ?p ?o BIND(ob:confidence(<<( ?s ?p ?o )>>) AS ?c)", 4),
        ("?s ?p ?o FILTER(0<ob:confidence(?s,?p,?o)&&1>0)", 4),
        ("?s ?p ?o FILTER ob:confidence(?s, ?p, ?o)", 4),
        ("?s :berths ?o {| ob:confidence ?c |}", 1),
        ("?s :berths ?o {| ob:score ?c |}", 1),
        ("?r ob:by :ana", 1),
        ("?r <urn:oxibelief:by> :ana", 1),
        ("?r rdf:reifies ?t", 2),
        ("VALUES ?p { ob:vote } ?r ?p ?o", 1),
        ("GRAPH ?g { ?s ?p ?o }", 5),
        ("GRAPH ?g { ?r ob:score ?x } ?s ?p ?o", 4),
        ("GRAPH ?g { ?r ob:score ?x } ?v ob:vote true", 1),
        ("GRAPH ob:beliefs { ?r ob:confidence ?c }", 3),
        ("GRAPHob:feedback{?r?p?o}", 3),
        ("VALUES ?g { ob:feedback } GRAPH ?g { ?s ?p ?o }", 3),
    ],
)
def test_what_a_pattern_sees(pattern, rows):
    assert count(pattern) == rows


def test_a_template_does_not_ask_about_annotations():
    text = "CONSTRUCT { ?s ob:confidence 1 } { ?s ?p ?o }"
    assert len(list(run_query(LaidOut(), text))) == 2


def test_from_is_respected_and_parameters_override_it():
    assert count("?s ?p ?o", "FROM :fleet") == 5
    assert count("GRAPH ?g { ?s ?p ?o }", "FROM :fleet") == 0
    assert count("GRAPH#\n?g { ?s ?p ?o }", "fromNAMED#\n:fleet") == 5
    assert count("?s :berths ?o {| ob:confidence ?c |}", default_graphs=[v.STATEMENTS]) == 0
    assert count("?s ?p ?o", "FROM :fleet", default_graphs=[""]) == 1
    assert count("?s ?p ?o", named_graphs=["<http://example.org/fleet>"]) == 0


def test_a_view_replaces_the_statements():
    view = "<urn:oxibelief:above:0.9>"
    assert count("?s ?p ?o", statements_graph=view) == 2
    assert count("?s ?p ?o {| ob:confidence ?c |}", statements_graph=view) == 2


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { ?s a ?o {| ob:confidence ?c |} }",
        "SELECT * { ?s a ?o {| ob:confidence ?c |} ; :berths 3 {| ob:confidence ?d |} }",
        "SELECT * { ?s a ?t ; :berths ?o {|ob:confidence ?c|}. ?h :of ?s FILTER(?c > 0.1) }",
        "SELECT * { ?s a ?o {| ob:confidence ?c |}, :Boat OPTIONAL { ?s :no ?c } }",
        "SELECT * { VALUES ?c { 0.9e0 } ?s a ?o {| ob:confidence ?c |} }",
        "SELECT * { ?s a ?o OPTIONAL { << ?s a ?o >> ob:vote ?v ; ob:by ?u } }",
        "SELECT * { ?s a ?o OPTIONAL { ?s ?p 3 {| ob:confidence ?c |} } }",
        "SELECT * { ?s a ?o OPTIONAL { << ?s a ?o >> ob:vote ?v FILTER(!?v) } }",
        "SELECT * { ?s ?p ?o {| ob:confidence ?c |} . ?s a :Boat }",
        "SELECT * { ?s a ?o {| ob:confidence ?c |} GRAPH ?g { ?s a ?o } }",
        "SELECT * { ?s ?p ?o {| ob:confidence ?c |} . FILTER(?c > 0.5) }",
        "SELECT * { [] a ?o {| ob:confidence ?c |} }",
        "SELECT * { ?s a ?o ~ ?r {| ob:confidence ?c |} }",
        "SELECT * { ?s ?p +3 {| ob:confidence ?c |} }",
        "SELECT * { _:b a ?o {| ob:confidence ?c |} FILTER(?c > 0.9) _:b :berths ?n }",
        "SELECT * { ?s a ?o {| ob:confidence ?c |} . _:h :of ?s FILTER(?c > 0.9) _:h ?p :wren }",
        "SELECT ?o ?c { _:b a ?o {| ob:confidence ?c |} BIND(1 AS ?x) _:b :berths ?n }",
        "SELECT * { ?s :berths ?o OPTIONAL { << ?o :berths ?s >> ob:confidence ?c } }",
        "SELECT * { ?s :berths ?o OPTIONAL { << ?s ?o 3 >> ob:confidence ?c } }",
        "SELECT * { ?s a ?o {| ob:confidence ?c |} FILTER(?s<<urn:x:b>||true) }",
        "SELECT * { ?s a ?o {| ob:confidence ?c |} FILTER(?s<<<(:a :b :c)>>||true) }",
    ],
)
def test_looking_annotations_up_changes_no_answer(query):
    scope = LaidOut()
    dataset = {"default_graph": list(map(to_graph, v.ANNOTATED_GRAPHS)), "named_graphs": scope.user_graphs()}
    as_written = scope.store.query(query, prefixes=PREFIXES, **dataset)
    assert sorted(map(repr, run_query(scope, query))) == sorted(map(repr, as_written)) != []


def test_the_short_form_of_construct_gives_confidences():
    assert len(list(run_query(LaidOut(), "CONSTRUCT WHERE { ?s :berths +3 {| ob:confidence ?c |} }"))) == 3


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [
        ("?s :berths ?o . << ?o :berths ?s >> ob:confidence ?c", 0),
        ("?s :berths ?o . ?r rdf:reifies <<( ?s ?o 3 )>>", 0),
        ("?s :berths ?o FILTER NOT EXISTS { << ?o :berths ?s >> ob:score ?c }", 1),
    ],
)
def test_a_literal_in_the_place_of_a_subject_matches_nothing(pattern, rows):
    assert count(pattern) == rows


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("ob:confidence(?s, ?p)", "ob:confidence takes 1 or 3 arguments, not 2"),
        ("ob:confidence()", "ob:confidence takes 1 or 3 arguments, not 0"),
        ("ob:confidence(COALESCE(?s, ?p, ?o), ?p)", "not 2"),
        ("ob:confidense(?s, ?p, ?o)", "no function ob:confidense; did you mean ob:confidence"),
        (":f(?s)", "http://example.org/f"),
    ],
)
def test_a_wrong_call_is_an_error_that_names_the_function(call, message):
    with pytest.raises(InputError, match=message):
        count(f"?s ?p ?o BIND({call} AS ?c)")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT *\n{ ?s ?p }", "line 2, column 3,"),
        ("SELEKT * { ?s ?p ?o }", "line 1, column 1,"),
        ("SELECT * { ?s ?p 'é' ] }", "line 1, column 22,"),
        ("SELECT * { ?s ?p ?o } LIMT 10 OFFSET 100", "line 1, column 23,"),
        ("SELECT * { ?s ?p ?o", "line 1, column 20,"),
        ("SELECT ?x { ?s ?p ?o } GROUP BY ?s", "variable that is unbound"),
        ("SELECT *\n{ ?s a ?o {| ob:confidence ?c |}\n ?x }", "line 3, column"),
        ("ASK {\n  ?s nope:p ?o }", "prefix 'nope:' at line 2, column 6"),
        ("ASK { ?s a info:x }", "prefix 'info:' at line 1, column 12"),
        ("ASK { ?s a 'x }", "string at line 1, column 12 is not closed"),
        ("", "line 1"),
    ],
)
def test_a_syntax_error_says_where(query, message):
    with pytest.raises(InputError, match=message):
        run_query(LaidOut(), query)


@pytest.mark.parametrize(
    "pattern",
    [
        "SERVICE <x:y> { }",
        "sErViCe SILENT ?s { }",
        "?s ?p 1SERVICE:c{}",
        "?s ?p trueSERVICESILENT:c{}",
        "?s ?p ?o ~SERVICE:c{}",
        "FILTER(1<'>')SERVICE<x:y>{}FILTER('')",
        "FILTER EXISTS { SERVICE#\n<x:y>{} }",
    ],
)
def test_service_is_refused_however_it_is_spelled(pattern):
    with pytest.raises(ForbiddenError):
        run_query(LaidOut(), f"PREFIX SERWICE: <x:> SELECT * {{ {pattern} }}")


def test_the_word_service_is_no_reason_to_refuse():
    query = "PREFIX service: <x:service> ASK { ?service service:load 'SERVICE <x:y> {}' } # SERVICE"
    assert not run_query(LaidOut(), query)


SHAPES = {
    "braces": (MAX_NESTING - 1, lambda n: "{" * n + "}" * n),
    "calls": (MAX_NESTING - 2, lambda n: f"FILTER({'STR(' * n}?s{')' * n})"),
    "exists": (MAX_NESTING - 1, lambda n: "FILTER EXISTS {" * n + "}" * n),
    "unions": (MAX_PARTS - 20, lambda n: "UNION".join(["{?s ?p ?o}"] * n)),
    "sums": (MAX_PARTS - 20, lambda n: f"FILTER({'+'.join(['1'] * n)})"),
    "negations": (MAX_PARTS - 20, lambda n: f"FILTER({'!' * n}?s)"),
    "annotated": (MAX_NESTING - 2, lambda n: "{" * n + "?s a ?o {| ob:confidence ?c |}" + "}" * n),
    "paths": (MAX_PARTS - 20, lambda n: f"?s {'|'.join([':p'] * n)} ?o"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_that_crash_oxigraph_are_refused(shape):
    with pytest.raises(LimitError):
        count(SHAPES[shape][1](10_000))


def test_shapes_just_inside_the_limits_run():
    script = """
from tests.sparql.test_queries import SHAPES, count
for size, shape in SHAPES.values():
    count(shape(size))
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_long_lists_are_not_limited():
    numbers = [str(-n) for n in range(5000)]
    assert count(f"VALUES ?n {{ {' '.join(numbers)} }}") == 5000
    assert count(f"?s :berths ?n FILTER(?n IN ({', '.join(map(str, range(5000)))}))") == 1


def test_a_long_string_of_escapes_takes_little_memory():
    text = "ASK { ?s ?p '" + r"\'" * 200_000 + "' }"
    tracemalloc.start()
    try:
        assert not run_query(LaidOut(), text)
        assert tracemalloc.get_traced_memory()[1] < 20 * len(text)
    finally:
        tracemalloc.stop()


def test_queries_import_nothing_heavy():
    script = "import sys, oxibelief.sparql.query; assert not {'pyarrow', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "pattern",
    [
        "?s a :Skiff . GRAPH ?g { ?s a :Skiff }",
        "?s ?p ?o OPTIONAL { GRAPH ?g { ?s ?p ?o } }",
        "?s ?p ?o FILTER NOT EXISTS { GRAPH $g { ?s ?p ?o FILTER(?p != :of) } }",
        "GRAPH ?g { ?s a ?o } GRAPH <urn:oxibelief:above:0.9> { ?s a ?o }",
        "?r ob:vote ?v . ?s :berths ?n GRAPH ?g { ?s :berths ?n {| ob:score ?x |} }",
        "VALUES ?g { ob:x :fleet } GRAPH ?g { ?s :of ?o }",
        "GRAPH ?g { ?r ob:confidence ?c }",
        "GRAPH ?g { { SELECT * { ?s a ?o } LIMIT 1 } } GRAPH ?h { ?s ?p 3 }",
    ],
)
def test_a_graph_variable_means_the_same_among_many_graphs(pattern, monkeypatch):
    scope = LaidOut()
    scope.store.load(HEADER + "_:g { :wren a :Skiff }", RdfFormat.TRIG)
    among_few = Counter(map(tuple, run_query(scope, f"SELECT * {{ {pattern} }}")))
    monkeypatch.setattr("oxibelief.sparql.query.MANY_GRAPHS", 0)
    if "SELECT" not in pattern:
        scope.user_graphs = None  # listing them is what takes time
    assert Counter(map(tuple, run_query(scope, f"SELECT * {{ {pattern} }}"))) == among_few
    assert among_few or "ob:confidence" in pattern
