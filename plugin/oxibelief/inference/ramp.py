"""A switch without a jump, so that a little more data never moves a result far."""

from typing import Any

import numpy as np


def ramp(value: Any, none: float, full: float) -> Any:
    """0 up to `none`, 1 from `full` on, and straight between. Either may be the larger."""
    return np.clip((value - none) / (full - none), 0, 1)
