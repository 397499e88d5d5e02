"""Ctrl-C must end a request, and never change its answer."""

import gc
import signal
import subprocess
import sys

import pytest

from oxibelief import KnowledgeBase
from tests.core.support import turtle

DATA = "".join(f":s{n} :p :o ." for n in range(250))
PATTERN = "?s ?p ?o . ?a ?b ?c FILTER(ob:confidence(?s, ?b, ?o) > 0.5)"


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer that sends signals")
@pytest.mark.parametrize(
    "run",
    [
        lambda kb: list(kb.query(f"SELECT (COUNT(*) AS ?n) {{ {PATTERN} }}")),
        lambda kb: list(kb.query(f"SELECT * {{ {PATTERN} }}")),
        lambda kb: kb.query(f"ASK {{ FILTER NOT EXISTS {{ {PATTERN.replace('> 0.5', '> 1')} }} }}"),
        lambda kb: kb.update(f"INSERT {{ :all :n ?n }} WHERE {{ SELECT (COUNT(*) AS ?n) {{ {PATTERN} }} }}"),
    ],
)
def test_an_interrupt_is_raised_wherever_it_lands(kb, run):
    kb.load(turtle(DATA))
    gc.disable()  # Python drops an interrupt that lands in the finalizer of another test's store
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(3):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
                run(kb)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
        gc.enable()
    assert kb.status().statements == 250


def test_ctrl_c_ends_the_command_in_the_middle_of_an_endless_query(tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.load(turtle(DATA))
    script = """
import os, signal
from oxibelief.cli import main
from oxibelief.store.publishing.lookup import Lookup

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
Lookup.confidence = lambda *_: os.kill(os.getpid(), signal.SIGINT)
main()
"""
    query = f"SELECT (COUNT(*) AS ?n) {{ ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . {PATTERN} }}"
    ended = subprocess.run(
        [sys.executable, "-c", script, "query", tmp_path, query], capture_output=True, timeout=60
    )
    assert (ended.returncode, ended.stdout) == (-signal.SIGINT, b"")
