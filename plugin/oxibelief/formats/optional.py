"""Libraries that only some users install."""

from typing import Any

from oxibelief.errors import OxibeliefError


def import_pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise OxibeliefError("Data frames need pandas: pip install 'oxibelief[pandas]'") from None
    return pandas
