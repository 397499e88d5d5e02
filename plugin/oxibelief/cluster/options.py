"""The options of a batch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from oxibelief.errors import InputError, LimitError
from oxibelief.settings import parse_setting
from oxibelief.store.transfer.loading import LoadOptions

MOST_PARTITIONS = 10_000


@dataclass(frozen=True, kw_only=True)
class BatchOptions(LoadOptions):
    partitions: int | None = None  # by default, as the size of the files calls for
    settings: Mapping[str, Any] = field(default_factory=dict)  # as for `config`; they win over the files'
    nquads: bool = False  # also write the statements as N-Quads, with their confidences
    piece_mb: float = 64  # larger files are read in pieces of this size
    max_shared: int = 2_000_000  # statements that a partition may need from the others

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.replace or self.keep_confirmed:
            raise InputError("A batch starts from nothing, so --replace and --keep-confirmed do not apply")
        if self.partitions is not None and not 1 <= self.partitions <= MOST_PARTITIONS:
            raise InputError(f"--partitions must be from 1 to {MOST_PARTITIONS:,}, not {self.partitions}")
        if not self.piece_mb > 0:
            raise InputError(f"--piece-mb must be above 0, not {self.piece_mb}")
        for name, value in self.settings.items():
            parse_setting(name, value)

    def too_much(self, cause: str) -> LimitError:
        return LimitError(
            f"{cause}. That is over {self.max_shared:,} statements; if the workers have the memory, raise "
            "--max-shared"
        )
