"""What the table reader decides from a whole column. Pieces of one file must come to the same decisions."""

from collections.abc import Iterable, Iterator, Mapping

from oxibelief.errors import InputError
from oxibelief.formats.cells import distinct_cells, has_names
from oxibelief.formats.columns import TRIPLE, find_columns
from oxibelief.formats.grid import Grid
from oxibelief.formats.options import ReadOptions
from oxibelief.formats.times import shown_orders
from oxibelief.formats.values import MINUS_ONE, ZERO

Habit = tuple[str, object]  # a question, and its answer


def habits(grid: Grid, prefixes: Mapping[str, str], options: ReadOptions) -> Iterator[Habit]:
    found = find_columns(grid.name, grid.header, {**grid.roles, **options.columns})
    for role in found.keys() & {"vote", "verdict", "truth", "negated"}:
        words = set(distinct_cells(grid.column(found[role]))[0].to_pylist())
        if not words.isdisjoint([*ZERO, *MINUS_ONE]):
            yield f"whether a {role} of 0 is false, or lies between -1 and 1", words.isdisjoint(MINUS_ONE)
    if "time" in found and options.day_first is None:
        orders = shown_orders(distinct_cells(grid.column(found["time"]))[0])
        if len(orders) == 1:
            yield "whether the day or the month comes first", orders
    if options.base:
        is_named = any(has_names(role, grid.column(found[role]), prefixes) for role in TRIPLE[:2])
        yield "whether plain words are names or text", is_named
    if grid.quotes_enclose is not None:
        yield "whether quotes enclose cells", grid.quotes_enclose


def refuse_disagreement(found: Iterable[tuple[str, Habit]]) -> None:
    """Each habit comes with the name of its file."""
    answers: dict[tuple[str, str], object] = {}
    for name, (question, answer) in found:
        if answers.setdefault((name, question), answer) != answer:
            raise InputError(
                f"{name} is read in pieces, which differ in {question}. Write it one way throughout, or "
                "read it whole with a --piece-mb above its size"
            )
