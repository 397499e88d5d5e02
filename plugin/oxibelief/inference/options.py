"""The settings that choose and shape the model."""

from dataclasses import dataclass, field
from typing import Any

MODELS = ("calibrated", "I1", "I2", "D1", "D2", "voting")


def setting(default: Any, description: str, **limits: Any) -> Any:
    """A field that users can set. Limits: `choices`, or the open bounds `above` and `below`."""
    return field(default=default, metadata={"help": description, **limits})


@dataclass(frozen=True)
class ModelOptions:
    model: str = setting("calibrated", "The model of statements and voters", choices=MODELS)
    inference: str = setting("tangles", "How the rules are solved", choices=("tangles", "plain"))
    prior: float = setting(0.8, "The chance of a statement before any feedback", above=0, below=1)
