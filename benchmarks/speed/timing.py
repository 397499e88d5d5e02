"""Measuring: each contender runs alone, in a process of its own."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median


def timed(action):
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result


def typical(action, repeats):
    """The median seconds after one warm-up, and the last result."""
    runs = [timed(action) for _ in range(repeats + 1)]
    return median(seconds for seconds, _ in runs[1:]), runs[-1][1]


def _with_peak(function, arguments):
    result = function(*arguments)
    # Unlike ru_maxrss, this starts from nothing in a new program.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return result, int(peak) * 1024 / 1e9


def isolated(function, *arguments):
    """The function's result, and the peak memory of its process in GB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def span(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def report(work, ours, theirs="", outcome="", met=None):
    verdict = {None: "", True: " (met)", False: " (MISSED)"}[met]
    print(f"| {work} | {ours} | {theirs} | {outcome}{verdict} |", flush=True)


def faster(work, ours, theirs, peer, target=None, notes=("", "")):
    outcome = f"{theirs / ours:.1f} times as fast" + (f"; target {target}" if target else "")
    met = theirs / ours >= target if target else None
    report(work, span(ours) + notes[0], f"{peer}: {span(theirs)}{notes[1]}", outcome, met)


def within(work, ours, theirs, peer, factor, slack=0):
    outcome = f"{ours / theirs:.2g} times that; at most {factor:g}" + (
        f", plus {span(slack)}" if slack else ""
    )
    report(work, span(ours), f"{peer}: {span(theirs)}", outcome, bool(ours <= factor * theirs + slack))
