import pytest
from pyoxigraph import NamedNode

from oxibelief import vocabulary as v
from oxibelief.errors import ForbiddenError, InputError, LimitError, OxibeliefError
from oxibelief.sparql.update import parse_update
from tests.sparql.scope import PREFIXES, LaidOut

WREN, FLEET, P, G = (f"<http://example.org/{name}>" for name in ("wren", "fleet", "p", "g"))
SKIFF = (WREN, v.TYPE, "<http://example.org/Skiff>")
THREE = f'"3"^^<{v.XSD}integer>'


def change(text, scope=None, **options):
    (operation,) = parse_update(text, PREFIXES, **options)
    return operation.change(scope or LaidOut())


def test_data_is_canonical_and_a_delete_without_a_graph_means_any():
    assert list(change('INSERTDATA{:wren :p "03"^^xsd:int}').add) == [(WREN, P, THREE, "")]
    removed = change("DELETE DATA { :wren a :Skiff GRAPH :g { :wren :p 3 } }").remove
    assert set(removed) == {(*SKIFF, "*"), (WREN, P, THREE, G)}


def test_each_operation_may_declare_prefixes():
    text = "BASE <http://a/> PREFIX x: <1#> INSERT DATA { x:s x:p <o> } ; PREFIX x: <2#> CLEAR GRAPH x:g ;"
    first, second = parse_update(text, {})
    assert list(first.fixed.add) == [("<http://a/1#s>", "<http://a/1#p>", "<http://a/o>", "")]
    assert (first.reads, second.reads, second.graph) == (False, True, "<http://a/2#g>")
    assert parse_update("# nothing", {}) == []


def test_old_blank_nodes_keep_their_labels_and_new_ones_are_fresh():
    scope = LaidOut()
    hull = next(scope.store.quads_for_pattern(None, NamedNode("http://example.org/of"), None)).subject
    added = change("INSERT { ?h :p _:b . GRAPH :g { _:b :p ?t } } WHERE { ?h :of [ a ?t ] }", scope).add
    links = [quad for quad in added if quad[3] == ""]
    assert {quad[0] for quad in links} == {str(hull)}
    assert {quad[2] for quad in links} == {quad[0] for quad in added if quad[3] == G}
    assert len({quad[2] for quad in links}) == 2


def test_unbound_and_misplaced_terms_are_left_out():
    text = "INSERT { ?n :p 1 . ?s ?n 1 . ?s :p ?no . GRAPH ?n { ?s :p 1 } ?s :p ?n } WHERE { ?s :berths ?n }"
    assert list(change(text).add) == [(WREN, P, THREE, "")]


def test_a_literal_subject_in_a_template_is_left_out():
    assert list(
        change("INSERT { 'a' :p ?n . <<( ?s :p 1 )>> :p 1 . ?s :p +03 } WHERE { ?s :berths ?n }").add
    ) == [(WREN, P, THREE, "")]


def test_a_sign_in_delete_where_makes_no_path():
    (operation,) = parse_update("DELETE WHERE { ?s :berths +3 }", PREFIXES)
    assert "+" not in operation.select
    assert list(operation.change(LaidOut()).remove) == [(WREN, "<http://example.org/berths>", THREE, "*")]


def test_where_sees_annotations_and_functions():
    assert len(change("DELETE WHERE { ?r ob:by :ana ; ob:vote ?v }").remove) == 2
    text = (
        "INSERT { << ?s a ?t >> ob:belief ?c } WHERE { ?s a ?t BIND(ob:confidence(?s, rdf:type, ?t) AS ?c) }"
    )
    assert f"<<( {' '.join(SKIFF)} )>>" in {quad[2] for quad in change(text).add}


def test_with_and_using_choose_the_graphs():
    assert list(change("WITH :fleet DELETE { ?s a ?t } WHERE { ?s a ?t }").remove) == [(*SKIFF, FLEET)]
    assert list(change("INSERT { ?s a ?t } USING :fleet WHERE { ?s a ?t }").add) == [(*SKIFF, "")]
    assert len(change("INSERT { ?s a ?t } USING NAMED :fleet WHERE { ?s a ?t }").add) == 0
    assert len(change("INSERT { ?s a ?t } WHERE { ?s a ?t }", using_graphs=[FLEET]).add) == 1
    with pytest.raises(InputError, match="USING or WITH"):
        change("WITH :g INSERT { ?s a ?t } WHERE { ?s a ?t }", using_graphs=[FLEET])


def test_all_takes_in_feedback_and_keeps_the_settings():
    assert set(change("DROP ALL").drop) == {FLEET, v.FEEDBACK, ""}
    assert set(change("CLEAR NAMED").remove.graphs()) == {FLEET, v.FEEDBACK}
    assert change("CLEAR DEFAULT").remove.graphs() == [""]


def test_graphs_are_copied_and_moved():
    moved = change("MOVE :fleet TO GRAPH :g")
    assert (len(moved.add), moved.add.graphs(), moved.remove.graphs(), moved.drop) == (5, [G], [G], (FLEET,))
    assert len(change("ADD DEFAULT TO :g").add) == 1
    assert len(change("COPY :fleet TO :fleet").remove) == 0


@pytest.mark.parametrize("text", ["COPY {} :g TO :fleet", "DROP {} GRAPH :g", "CREATE {} GRAPH :fleet"])
def test_a_wrong_graph_is_an_error_unless_silent(text):
    with pytest.raises(InputError, match="exist"):
        change(text.format(""))
    nothing = change(text.format("SILENT"))
    assert not (len(nothing.remove) or nothing.drop or nothing.create)


def test_an_update_cannot_build_a_term_that_nests_too_deeply():
    wrapping = " ".join(f"BIND(TRIPLE(:a, :b, ?t{n}) AS ?t{n + 1})" for n in range(129))
    with pytest.raises(LimitError):
        change(f"INSERT {{ :a :b ?t129 }} WHERE {{ BIND(1 AS ?t0) {wrapping} }}")


class _Broken:
    def accumulate(self, term):
        raise ZeroDivisionError

    def finish(self):
        return None


@pytest.mark.parametrize(
    "value",
    [
        "BIND(ob:confidence(?s, ?p, ?o) AS ?c)",
        "{ SELECT ?s (ob:anyHolds(?o) AS ?c) { ?s ?p ?o } GROUP BY ?s }",
    ],
)
def test_a_function_that_fails_stops_the_update(value):
    scope = LaidOut(aggregates={NamedNode(f"{v.OB}anyHolds"): _Broken})
    scope.functions = dict.fromkeys(scope.functions, lambda *_: 1 / 0)
    with pytest.raises(OxibeliefError, match="failed: ZeroDivisionError"):
        change(f"DELETE {{ ?s ?p ?o }} INSERT {{ ?s ?p ?c }} WHERE {{ ?s ?p ?o {value} }}", scope)


@pytest.mark.parametrize(
    "text",
    [
        "LOAD <x:y>",
        "LOAD:g",
        "CLEAR ALL;loadSILENT:g INTO GRAPH :h",
        "INSERT {} WHERE { ?s ?p 1SERVICE:c{} }",
    ],
)
def test_the_network_is_refused(text):
    with pytest.raises(ForbiddenError):
        parse_update(text, PREFIXES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("CLEAR ALL ;\nINSERT DATA { :a :b }", "line 2, column 21,"),
        ("CLEAR ALL ; ; CLEAR ALL", "line 1"),
        ("CLEAR ALL CLEAR ALL", "line 1"),
        ("PREFIX x: 3", "line 1, column 1"),
        ("INSERT DATA { ?s :p 1 }", "Variables are not allowed"),
        ("DELETE WHERE { [] :p 1 }", "Blank nodes are not allowed"),
        ("DELETE { ?s ?p ?o } WHERE { ?s ?p ?o FILTER(ob:confidence(?s, ?p) < 1) }", "ob:confidence takes"),
        ("INSERT DATA { _:b :p 1 } ; INSERT DATA { _:b :p 2 }", "_:b cannot be shared"),
        ("SELECT * { }", "line 1"),
    ],
)
def test_the_whole_request_is_checked_first(text, message):
    with pytest.raises(InputError, match=message):
        parse_update(text, PREFIXES)
