"""After any edit, confidences are those of a run from scratch, and the work stays near the edit."""

from random import Random

import numpy as np
import pytest

from oxibelief.inference.engine import Engine
from oxibelief.inference.program import Origin
from oxibelief.store import model
from tests.core.brute_force import CLASS, DOMAIN, RANGE, TYPE
from tests.core.support import saved_and_loaded
from tests.rules import shapes
from tests.rules.shapes import WITHIN, Case
from tests.rules.support import loaded, published


@pytest.fixture(autouse=True)
def always_incremental(monkeypatch):
    monkeypatch.setattr(model, "SMALL_STORE", 0)
    monkeypatch.setattr(model, "_LARGE_SHARE", np.inf)


def drift(kb):
    problem, fresh = kb.model.program(), Engine(kb.model.engine.options)
    fresh.run(problem)
    present = np.flatnonzero(problem.origin != Origin.ABSENT)
    return np.abs(fresh.confidence[present] - kb.model.engine.confidence[present]).max()


def places(random):
    a = random.randrange(1, 60)
    return f":n{a}", WITHIN, f":n{random.randint(a // 3, a // 2) if random.random() < 0.97 else a + 1}"


def things(random):
    a, thing = random.randrange(1, 8), f":e{random.randrange(40)}"
    return random.choices(
        [
            (f":C{a}", CLASS, f":C{random.randrange(a + 2)}"),
            (f":r{a % 3}", random.choice([DOMAIN, RANGE]), f":C{a}"),
            (thing, TYPE, f":C{a}"),
            (thing, f":r{a % 3}", f":e{random.randrange(40)}"),
        ],
        [2, 1, 8, 6],
    )[0]


def edit(kb, random, draw):
    known = published(kb)
    triple, choice = random.choice(sorted(known)), random.random()
    if choice < 0.25:
        kb.update(
            f"INSERT DATA {{ {' '.join(draw(random))} {{| ob:prior {random.choice([0.3, 0.8, 1])} |}} }}"
        )
    elif choice < 0.45 and triple != shapes.DECLARATION:
        kb.update(f"DELETE DATA {{ {' '.join(triple)} }}")
    elif choice < 0.55:
        kb.vote(*triple, known[triple] > 0.5, by="ana", kind="verdict")
    else:
        kb.vote(*triple, random.choice([None, None, 0.1, 0.3, 0.7, 0.9]), by="ana", kind="belief")


@pytest.mark.parametrize(("draw", "beliefs"), [(places, 5), (places, 60), (things, 5), (things, 60)])
@pytest.mark.parametrize("seed", range(1))
def test_random_edits_leave_what_a_fresh_run_gives(draw, beliefs, seed, monkeypatch):
    random = Random(seed)
    priors = {draw(random): random.choice([0.5, 0.9, 0.9, 1]) for _ in range(80)}
    kb = loaded(shapes.with_feedback(random, priors | {shapes.DECLARATION: 0.9}, beliefs))
    for step in range(60):
        edit(kb, random, draw)
        assert drift(kb) < 0.01, step
        if step % 20 == 0:
            kb.model.engine = saved_and_loaded(kb.model.engine)


def born_in_ulm(count):
    facts = {(f":p{n}", ":bornIn", ":Ulm"): 0.8 for n in range(count)}
    return facts | {(":bornIn", RANGE, ":Place"): None, (":bornIn", DOMAIN, ":Person"): 0.9}


def test_a_hub_follows_many_small_changes():
    people = range(100)
    kb = loaded(Case(born_in_ulm(200), beliefs={(f":p{n}", TYPE, ":Person"): 0.5001 for n in people}))
    for n in people:
        kb.vote(f":p{n}", TYPE, ":Person", 0.495, by="ana", kind="belief")
    assert published(kb)[":p150", TYPE, ":Person"] < 0.55
    assert drift(kb) < 0.003


def test_a_hub_stops_being_certain_when_its_proofs_go():
    kb = loaded(Case(born_in_ulm(40)))
    for n in range(39):
        kb.update(f"DELETE DATA {{ :p{n} :bornIn :Ulm }}")
        assert published(kb)[":Ulm", TYPE, ":Place"] == pytest.approx(1 - 0.2 ** (39 - n), abs=2e-6)


def test_an_edit_moves_only_what_is_near_it():
    kb = loaded(Case(born_in_ulm(2000), beliefs={(f":p{n}", TYPE, ":Person"): 0.9 for n in range(100)}))
    changed = np.array(
        [kb.model.find(tuple(f"<http://example.org/{name}>" for name in ("p7", "bornIn", "Ulm")))]
    )
    problem = kb.model.program()
    problem.belief[changed] = -3
    moved = kb.model.engine.update(problem, changed.astype(np.int32)).statements
    assert {":p7 :bornIn :Ulm", ":p7 rdf:type :Person"} <= set(map(kb.model.show, moved))
    assert len(moved) < 10
