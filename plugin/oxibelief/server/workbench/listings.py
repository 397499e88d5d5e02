"""Lists that the address pages, orders and filters."""

from collections.abc import Callable, Mapping
from itertools import compress
from typing import TYPE_CHECKING, Any, TypeVar

from flask import request

from oxibelief.arrays.types import Flags

if TYPE_CHECKING:
    from oxibelief.curation.browsing import Listing
    from oxibelief.store.tables import Tables

PAGE_SIZE = 50

T = TypeVar("T")


def number(name: str, most: int = 2**31) -> int:
    return min(max(request.args.get(name, 0, type=int), 0), most)


def filter_text() -> str:
    return request.args.get("filter", "").strip()


def filtered(rows: list[T], name: Callable[[T], str]) -> list[T]:
    from oxibelief.curation.search import having_words

    return list(compress(rows, having_words(list(map(name, rows)), filter_text())))


def in_order(rows: list[T], columns: Mapping[str, Callable[[T], Any]], default: str) -> tuple[str, list[T]]:
    """The column that is asked for, with a minus if it descends, and the rows by it."""
    sort = asked if (asked := request.args.get("sort", "")).removeprefix("-") in columns else default
    return sort, sorted(rows, key=columns[sort.removeprefix("-")], reverse=sort.startswith("-"))


def listed(tables: "Tables", chosen: Flags) -> "Listing":
    from oxibelief.curation.browsing import listing
    from oxibelief.curation.search import mentioning

    doubtful_first = request.args.get("order") == "doubtful"
    chosen = mentioning(tables, filter_text(), chosen)
    return listing(tables, chosen, number("start"), PAGE_SIZE, doubtful_first=doubtful_first)


def tabbed(tables: "Tables", parameter: str, tabs: dict[str, Flags]) -> tuple[dict[str, int], str, "Listing"]:
    """The sizes of the tabs that are not empty, the one that is asked for, and its page."""
    counts = {name: int(chosen.sum()) for name, chosen in tabs.items() if chosen.any()}
    tab = asked if (asked := request.args.get(parameter, "")) in counts else next(iter(counts or tabs))
    return counts, tab, listed(tables, tabs[tab])
