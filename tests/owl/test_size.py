"""Groups of equals cost as much as their pairs, and a closure that is too large is refused."""

import time

import pytest

from oxibelief.errors import LimitError
from tests.core.support import contents, turtle
from tests.owl.support import confidence, loaded

EQUIVALENCE = ":near a owl:SymmetricProperty, owl:TransitiveProperty ."
INVERSES = ":in a owl:TransitiveProperty ; owl:inverseOf :has . :has a owl:TransitiveProperty ."
PAIRS = ':pairs ob:construct "CONSTRUCT { ?x :meets ?y } WHERE { ?x :at ?z . ?y :at ?z }" .'


def chain(link, length):
    return "".join(link.format(f":n{n}", f":n{n + 1}") + " .\n" for n in range(length))


def star(link, size):
    return "".join(f":n{n} {link} :hub .\n" for n in range(size))


@pytest.mark.parametrize(
    ("schema", "link", "rules", "far"),
    [
        (EQUIVALENCE, "{} :near {}", "owl", ":n5 :near :n0"),
        (EQUIVALENCE, "{0} :near {1} . {1} :near {0}", "owl", ":n5 :near :n0"),
        (INVERSES, "{} :in {}", "owl", ":n5 :has :n0"),
        (INVERSES + " :in owl:equivalentProperty :within .", "{} :in {}", "owl", ":n0 :within :n5"),
        ("", "{} owl:sameAs {}", "owl-sameas", ":n5 owl:sameAs :n0"),
        ("", "{0} owl:sameAs {1} . {0} :code {0}c {{| ob:prior 1 |}}", "owl-sameas", ":n5 :code :n0c"),
    ],
)
def test_twice_the_chain_has_four_times_the_derivations(schema, link, rules, far):
    short, long = (loaded(schema + chain(link, length), rules=rules) for length in (16, 32))
    assert long.status().derivations < 4.5 * short.status().derivations
    assert long.status().derivations < 8 * 32**2
    assert confidence(long, far) == pytest.approx(0.8**5, abs=0.01)


def test_a_long_chain_of_equals_is_weighed_in_seconds():
    data = chain("{} owl:sameAs {}", 64)
    loaded(data, rules="owl-sameas")  # which may have to compile
    began = time.process_time()
    kb = loaded(data, rules="owl-sameas")
    assert time.process_time() - began < 10
    assert confidence(kb, ":n9 owl:sameAs :n4") == pytest.approx(0.8**5, abs=0.01)


@pytest.mark.parametrize(
    ("data", "rules", "culprit", "way_out"),
    [
        (EQUIVALENCE + star(":near", 5000), "owl", ":near", "rdfs"),
        (star("owl:sameAs", 5000), "owl-sameas", "owl:sameAs", "owl"),
        (
            ":at owl:inverseOf :hosts . :meets owl:propertyChainAxiom (:at :hosts) ." + star(":at", 5000),
            "owl",
            ":meets",
            "rdfs",
        ),
        (PAIRS + star(":at", 5000), "owl", ":pairs", None),
    ],
    ids=["symmetric and transitive", "equality", "chain", "own rule"],
)
def test_a_closure_past_the_limit_is_refused_with_its_cause_and_a_way_out(data, rules, culprit, way_out):
    kb = loaded(":ada a :Person .", rules=rules, max_derivations=1000)
    before, seconds = contents(kb.store), []
    for _ in range(2):  # the first may have to compile
        began = time.process_time()
        with pytest.raises(LimitError) as refusal:
            kb.load(turtle(data))
        seconds.append(time.process_time() - began)
    assert seconds[1] < 2
    assert culprit in str(refusal.value)
    assert (f"rules={way_out}" if way_out else "max_derivations") in str(refusal.value)
    assert contents(kb.store) == before
    if way_out:
        kb.configure(rules=way_out)
        kb.load(turtle(data))
        with pytest.raises(LimitError, match=culprit):
            kb.configure(rules=rules)
        assert kb.settings.rules == way_out
    assert kb.refresh() == 0
