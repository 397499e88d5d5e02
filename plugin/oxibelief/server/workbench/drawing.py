"""Lays out a statement's derivation graph: premises to its left, consequences to its right."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from oxibelief.curation.explanation import Explanation
from oxibelief.curation.naming import Statement
from oxibelief.curation.proofs import Step

_BOX_WIDTH, _BOX_HEIGHT = 190, 76
_COLUMN, _ROW = _BOX_WIDTH + 96, _BOX_HEIGHT + 10
_MOST_CONSEQUENCES = 5


class Box(NamedTuple):
    statement: Statement
    x: float
    y: float  # of its middle
    role: str  # "focus", "weakest" or ""


class Junction(NamedTuple):
    """Where the premises of one derivation meet."""

    rule: str
    x: float
    y: float


@dataclass
class Drawing:
    boxes: list[Box] = field(default_factory=list)
    junctions: list[Junction] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # SVG paths
    arrows: list[str] = field(default_factory=list)
    rows: int = 0  # taken so far by premises
    box_size: tuple[int, int] = _BOX_WIDTH, _BOX_HEIGHT

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, width and height, with a margin for outlines."""
        xs, ys = [box.x for box in self.boxes], [box.y for box in self.boxes]
        ys += [each.y for each in self.junctions]
        xs += [each.x - (_COLUMN - _BOX_WIDTH) / 2 for each in self.junctions]
        left, top = min(xs) - 4, min(ys) - _BOX_HEIGHT / 2 - 4
        return left, top, max(xs) - min(xs) + _BOX_WIDTH + 8, max(ys) - min(ys) + _BOX_HEIGHT + 8

    def add(self, statement: Statement, steps: list[tuple[Step, bool]], x: float, role: str) -> Box:
        """Place a statement beside its derivations. Each is marked to show its premises' too, or not."""
        junctions = [self._add_step(step, x, goes_on) for step, goes_on in steps]
        box = Box(statement, x, fmean(each.y for each in junctions) if junctions else self._next_row(), role)
        self.boxes.append(box)
        self.arrows += [_curve(each.x, each.y, x, box.y) for each in junctions]
        return box

    def _add_step(self, step: Step, x: float, goes_on: bool) -> Junction:
        boxes = [
            self.add(
                each.statement,
                [(each.step, False)] if goes_on and each.step else [],
                x - _COLUMN,
                "weakest" if each.is_weakest else "",
            )
            for each in step.premises
        ]
        y = fmean(box.y for box in boxes) if boxes else self._next_row()
        junction = Junction(step.rule, x - (_COLUMN - _BOX_WIDTH) / 2, y)
        self.junctions.append(junction)
        self.lines += [_curve(box.x + _BOX_WIDTH, box.y, junction.x, junction.y) for box in boxes]
        return junction

    def _next_row(self) -> float:
        self.rows += 1
        return self.rows * _ROW


def draw(explanation: Explanation) -> Drawing | None:
    """Two steps of the strongest proof, and the last step of the others."""
    if not explanation.proofs and not explanation.consequences:
        return None
    drawing = Drawing()
    steps = [(proof.step, place == 0) for place, proof in enumerate(explanation.proofs)]
    focus = drawing.add(explanation.statement, steps, 0, "focus")
    consequences = explanation.consequences[:_MOST_CONSEQUENCES]
    for place, statement in enumerate(consequences):
        y = focus.y + (place - (len(consequences) - 1) / 2) * _ROW
        drawing.boxes.append(Box(statement, _COLUMN, y, ""))
        drawing.arrows.append(_curve(_BOX_WIDTH, focus.y, _COLUMN, y))
    return drawing


def _curve(x1: float, y1: float, x2: float, y2: float) -> str:
    middle = (x1 + x2) / 2 - 4
    return f"M{x1:g} {y1:g}C{middle:g} {y1:g} {middle:g} {y2:g} {x2 - 8:g} {y2:g}H{x2:g}"
