"""Parts of regular expressions for Python's `re`, which keeps a position for each repeat of a group.

Arrow's expressions are RE2's, which take linear time and no such memory.
"""


def many(pattern: str) -> str:
    """`(?:pattern)*+`, which can match wrongly before Python 3.11.5. The runs bound the matcher's stack."""
    return f"(?>(?>(?:{pattern}){{1,1000}})*)"


def turtle_string(quote: str) -> str:
    """A long or short string of Turtle or SPARQL."""
    long = many(rf"{quote}{{0,2}}(?:[^{quote}\\]++|\\.)")
    short = many(rf"[^{quote}\\\r\n]++|\\.")
    return f"{quote * 3}{long}{quote * 3}|{quote}{short}{quote}"
