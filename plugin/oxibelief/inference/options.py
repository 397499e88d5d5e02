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
    max_knot_statements: int = setting(
        4096, "The most judged statements that are solved exactly together; more are sampled", above=-1
    )
    prior: float = setting(0.8, "The chance of a statement before any feedback", above=0, below=1)
    alpha_u: float = setting(4.0, "I1 to D2: imaginary right votes in a reliability's Beta prior", above=0)
    beta_u: float = setting(2.0, "I1 to D2: imaginary wrong votes in that prior", above=0)
    alpha_u_false: float = setting(4.0, "I2 and D2: the same as alpha_u, on false statements", above=0)
    beta_u_false: float = setting(2.0, "I2 and D2: the same as beta_u, on false statements", above=0)

    @property
    def uses_rules(self) -> bool:
        return self.model in ("calibrated", "D1", "D2")
