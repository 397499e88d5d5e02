"""Results that show themselves in a notebook, and turn into data frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, ClassVar, TypeVar

from oxibelief.curation import wording
from oxibelief.curation.explanation import Explanation, Feedback
from oxibelief.curation.findings import Findings
from oxibelief.curation.frames import to_frame
from oxibelief.curation.learned import Rate
from oxibelief.curation.naming import Statement
from oxibelief.curation.sharing import QueueItem
from oxibelief.curation.trees import Node, explanation_tree, section_tree
from oxibelief.curation.users import Estimate, UserReport

T = TypeVar("T")

_ROWS_SHOWN = 60


class Listing(list[T]):
    """A list that reads as the command's table."""

    item: ClassVar[type]
    header: ClassVar[Sequence[str]]
    when_empty: ClassVar[str]

    @staticmethod
    def cells(item: T) -> Sequence[str]:
        raise NotImplementedError

    def to_frame(self) -> Any:
        return to_frame(self, self.item)

    def _repr_html_(self) -> str:
        if not self:
            return _framed(self.when_empty)
        rows = "".join(_row("td", self.cells(item)) for item in self[:_ROWS_SHOWN])
        rest = f"<p>and {len(self) - _ROWS_SHOWN:,} more</p>" if len(self) > _ROWS_SHOWN else ""
        return _framed(f"<table><thead>{_row('th', self.header)}</thead><tbody>{rows}</tbody></table>{rest}")


class Queue(Listing[QueueItem]):
    item = QueueItem
    header = ("bits", "confidence", "statement", "why")
    when_empty = "Nothing is left to review."

    @staticmethod
    def cells(item: QueueItem) -> Sequence[str]:
        reasons = [wording.reason(item)]
        if item.unsure:
            reasons.append(f"{item.unsure:,} unsure")
        if item.held_by:
            reasons.append("a second opinion")
        if item.comments:
            reasons.append(wording.counted(len(item.comments), "comment"))
        confidence = wording.chance(item.statement.confidence)
        return f"{item.value:.3f}", confidence, str(item.statement), "; ".join(reasons)


class Users(Listing[UserReport]):
    item = UserReport
    header = ("user", "kind", "true", "false", "reliability", "on true", "on false", "says")
    when_empty = "Nobody has voted yet."

    @staticmethod
    def cells(item: UserReport) -> Sequence[str]:
        return [
            item.name,
            item.kind,
            *(f"{votes:,.1f}".removesuffix(".0") for votes in (item.true_votes, item.false_votes)),
            *map(_interval, (item.reliability, item.on_true, item.on_false)),
            item.habit or "",
        ]


class Rates(Listing[Rate]):
    item = Rate
    header = ("kind", "name", "scores", "statements", "judged", "true")
    when_empty = "Nothing has been learned yet."

    @staticmethod
    def cells(item: Rate) -> Sequence[str]:
        scores = "-".join(
            f"{score:.2f}"
            for score in dict.fromkeys((item.lowest_score, item.highest_score))
            if score is not None
        )
        return (
            item.kind,
            item.name,
            scores,
            f"{item.statements:,}",
            f"{item.judged:,.0f}",
            _interval(item.rate),
        )


class Outline:
    """A result that reads as the command's trees."""

    def trees(self) -> list[Node]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return _framed("".join(f"<b>{escape(root.text)}</b>{_list(root.children)}" for root in self.trees()))

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text("\n\n".join("\n".join(root.lines()) for root in self.trees()))


class ExplanationOutline(Outline, Explanation):
    def trees(self) -> list[Node]:
        return [explanation_tree(self)]

    def to_frame(self) -> Any:
        """Its feedback."""
        return to_frame(self.feedback, Feedback)


@dataclass(frozen=True)
class _FindingRow:
    kind: str
    message: str
    statement: Statement | None
    clashes: int
    related: tuple[Statement, ...]


class FindingsOutline(Outline, Findings):
    def trees(self) -> list[Node]:
        return list(map(section_tree, self.sections)) or [Node("No problems found.")]

    def to_frame(self) -> Any:
        """Those that are listed."""
        rows = (
            _FindingRow(section.kind, each.message, each.statement, each.clashes, each.related)
            for section in self.sections
            for each in section.findings
        )
        return to_frame(rows, _FindingRow)


def _interval(estimate: Estimate) -> str:
    return f"{estimate.mean:.2f} ({estimate.low:.2f}-{estimate.high:.2f})"


def _framed(html: str) -> str:
    """The classes keep MathJax from reading a user's dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def _row(tag: str, cells: Iterable[str]) -> str:
    row = "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{row}</tr>"


def _list(nodes: Sequence[Node]) -> str:
    items = "".join(f"<li>{escape(node.text)}{_list(node.children)}</li>" for node in nodes)
    return items and f"<ul>{items}</ul>"
