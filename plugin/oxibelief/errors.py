"""The errors that a user can cause. Each message is complete: it names the file, line or argument."""


class OxibeliefError(Exception):
    """Something was refused, and the store is unchanged."""


class InputError(OxibeliefError, ValueError):
    """A file, term, setting, query or update that cannot be understood."""


class LimitError(OxibeliefError):
    """Input past a stated limit."""


class ForbiddenError(OxibeliefError):
    """A write to a computed graph, or a use of the network that is not allowed."""


class StoreError(OxibeliefError):
    """A store that cannot be opened or written."""


class StoreInUseError(StoreError):
    """A store that another process holds."""
