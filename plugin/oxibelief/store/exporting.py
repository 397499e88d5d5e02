"""Write a knowledge base to a file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyoxigraph import RdfFormat

if TYPE_CHECKING:
    from oxibelief.knowledge_base import KnowledgeBase


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    format: str | None = None


def export(kb: "KnowledgeBase", target: Any, options: ExportOptions) -> None:
    kb.store.dump(target, RdfFormat.from_extension(options.format) if options.format else None)
