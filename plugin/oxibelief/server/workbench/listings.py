"""Lists that the address pages, orders and filters."""

from typing import TYPE_CHECKING

from flask import request

from oxibelief.arrays.types import Flags

if TYPE_CHECKING:
    from oxibelief.curation.browsing import Listing
    from oxibelief.store.tables import Tables

PAGE_SIZE = 50


def number(name: str, most: int = 2**31) -> int:
    return min(max(request.args.get(name, 0, type=int), 0), most)


def filter_text() -> str:
    return request.args.get("filter", "").strip()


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
