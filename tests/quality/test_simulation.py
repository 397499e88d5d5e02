import numpy as np
import pytest

from benchmarks import simulation
from tests.core.support import turtle


@pytest.mark.parametrize("seed", range(2))
def test_the_simulated_experiment_has_the_counts_of_the_paper(kb, seed):
    schema, truth, _, votes = simulation.paper_experiment(np.random.default_rng(seed))
    assert (len(truth), truth.truth.sum()) == (1104, 803)
    assert len(votes.drop_duplicates([*simulation.TRIPLE, "user"])) == len(votes) == 11_031
    activity = votes.user.value_counts()
    assert (len(activity), activity.min() <= 5, 900 < activity.max() <= 930) == (111, True, True)

    kb.configure(model="D2", inference="plain")
    kb.load(simulation.n_triples([*schema, *truth[truth.truth].to_numpy()]))
    assert not kb.query("ASK { GRAPH ob:inferred { ?s ?p ?o } }"), "true statements entail a false one"
    kb.load(simulation.n_triples(truth.to_numpy()))
    assert not kb.query("ASK { GRAPH ob:inferred { ?s ?p ?o } }")
    assert len(list(kb.query("SELECT ?d { ?d ob:conclusion ?r }"))) == 329


def test_simulated_types_are_those_that_follow_and_errors_are_planted(kb, tmp_path):
    path = tmp_path / "classes.ttl"
    links = {"Skiff": "Boat", "Yawl": "Boat", "Boat": "Craft", "Kite": "Craft"}
    path.write_bytes(turtle("".join(f":{a} rdfs:subClassOf :{b} ." for a, b in links.items())).read())
    asserted, truth = simulation.typed_things(
        np.random.default_rng(0), simulation.superclasses(path), 200, 0.3
    )
    kb.load(path, simulation.n_triples(asserted))
    types = {(str(row["s"]), str(row["c"])) for row in kb.query("SELECT * { ?s a ?c }")}
    assert types == set(zip(truth.subject, truth.object, strict=True))
    assert truth.set_index(simulation.TRIPLE).truth[asserted].mean() == pytest.approx(0.7, abs=0.1)
