"""A digest of this package's source, for caches that are good for the very code that made them."""

from functools import cache
from pathlib import Path

from xxhash import xxh3_64_hexdigest


@cache
def code_version(*parts: str) -> str:
    """Of these subpackages and modules."""
    package = Path(__file__).parent
    patterns = (pattern for part in parts for pattern in (f"{part}.py", f"{part}/**/*.py"))
    sources = sorted({source for pattern in patterns for source in package.glob(pattern)})
    return xxh3_64_hexdigest(b"".join(source.read_bytes() for source in sources))
