"""The methods of KnowledgeBase that a server offers. Their routes and the remote client derive from this.

The parameters and the result of each are read from its signature.
"""

from dataclasses import dataclass
from enum import Flag, auto
from functools import cached_property
from importlib import import_module
from inspect import Signature, signature
from typing import Any, NamedTuple, get_type_hints

from oxibelief.server.accounts import Role


class Effect(Flag):
    READS = 0
    WRITES = auto()
    LONG = auto()  # queries go on meanwhile, on the state before it
    WRITES_LONG = WRITES | LONG


class Outcome(NamedTuple):
    """The client's stand-in for the store's, whose module would take a second to import."""

    added: int
    removed: int
    notes: list[str]


@dataclass(frozen=True)
class Operation:
    name: str
    role: Role | None  # None keeps it to commands that are run on the store's folder
    effect: Effect = Effect.READS
    result_in: str = "server.operations"  # the module that has the classes of its result
    reads_from: str | None = None  # the parameter that names files on the server's machine
    writes_to: str | None = None

    def __post_init__(self) -> None:
        assert self.role is None or not (self.reads_from or self.writes_to), "only the owner may name files"

    @cached_property
    def signature(self) -> Signature:
        """Without `self`, and with its annotations as types."""
        from oxibelief.knowledge_base import KnowledgeBase

        method = getattr(KnowledgeBase, self.name)
        hints = get_type_hints(method, localns=vars(import_module(f"oxibelief.{self.result_in}")))
        _, *parameters = signature(method).parameters.values()
        typed = [each.replace(annotation=hints.get(each.name, Any)) for each in parameters]
        return Signature(typed, return_annotation=hints["return"])


OPERATIONS = {
    operation.name: operation
    for operation in (
        Operation("confidence", Role.READER),
        Operation("status", Role.READER, result_in="store.status"),
        Operation("explain", Role.READER, result_in="curation.display"),
        Operation("review", Role.READER, result_in="curation.display"),
        Operation("check", Role.READER, result_in="curation.display"),
        Operation("users", Role.READER, result_in="curation.display"),
        Operation("rates", Role.READER, result_in="curation.display"),
        Operation("audit", Role.READER, result_in="auditing.report"),
        Operation("pending_sample", Role.READER, result_in="auditing.sampling"),
        Operation("sample", Role.EDITOR, Effect.WRITES, "auditing.sampling"),
        Operation("configure", Role.EDITOR, Effect.WRITES_LONG),
        Operation("refresh", Role.EDITOR, Effect.WRITES_LONG),
        Operation("rename", Role.EDITOR, Effect.WRITES_LONG),
        Operation("forget", Role.EDITOR, Effect.WRITES_LONG),
        Operation("vote", None, Effect.WRITES),  # others use /votes, which knows what each role may say
        Operation("load", None, Effect.WRITES_LONG, "store.transfer.loading", reads_from="sources"),
        Operation("evaluate", None, Effect.LONG, "curation.evaluation", reads_from="truth"),
        Operation("export", None, Effect.LONG, "store.transfer.exporting", writes_to="target"),
        Operation("diff", None, Effect.LONG, "curation.difference", reads_from="old"),
        Operation("backup", None, Effect.LONG, writes_to="target"),
    )
}
