"""The values of ob: properties, from Python to canonical literals and from literals to numbers."""

from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from math import nan
from numbers import Real
from typing import Any

import numpy as np
from pyoxigraph import Literal

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.terms import canonical, to_term

MAX_COMMENT_LENGTH = 100_000


def feedback_property(kind: str) -> str:
    if kind not in v.FEEDBACK_KINDS:
        raise InputError(f"The kind of feedback must be one of {', '.join(v.FEEDBACK_KINDS)}, not {kind!r}")
    return v.FEEDBACK_KINDS[kind]


def feedback_literal(kind: str, value: Any) -> str:
    """The value of a "vote", "belief", "verdict" or "comment"."""
    is_truth = isinstance(value, bool | np.bool_)
    if feedback_property(kind) == v.COMMENT:
        return comment_literal(value)
    if kind != "belief":
        if isinstance(value, str) and value == "unsure":
            return v.UNSURE
        if not is_truth:
            raise InputError(f'A {kind} must be True, False, "unsure" or None, not {value!r}')
        return truth_literal(value)
    if is_truth or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"A belief must be a number from 0 to 1, or None, not {value!r}")
    return probability_literal(float(value))


def comment_literal(text: Any) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"A comment must be some text, or None, not {text!r}")
    if len(text) > MAX_COMMENT_LENGTH:
        raise LimitError(f"A comment has {len(text):,} characters; the limit is {MAX_COMMENT_LENGTH:,}")
    try:
        return str(Literal(text.strip()))
    except (TypeError, ValueError):
        raise InputError("A comment is not valid Unicode") from None


def truth_literal(truth: bool) -> str:
    return v.TRUE if truth else v.FALSE


def probability_literal(probability: Decimal | float) -> str:
    """Digits that someone typed stay a decimal, of which the store keeps 18 places."""
    if isinstance(probability, float):
        return canonical([str(Literal(probability))])[0]
    digits = f"{probability:.18f}".rstrip("0").rstrip(".")
    return f'"{digits}"^^<{v.XSD}decimal>'


def time_literal(moment: datetime) -> str:
    """A moment without a zone is in UTC."""
    utc = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    text = utc.isoformat().rstrip("0") if utc.microsecond else utc.isoformat()
    return f'"{text}Z"^^<{v.XSD}dateTime>'


def parse_value(property_: str, term: str) -> float:
    """1, -1 or 0 for true, false or unsure; a probability; Unix seconds; or 0 for text. NaN if invalid."""
    try:
        return _PARSERS[property_](term)
    except (ValueError, OverflowError):
        return nan


def text_of(term: str) -> str:
    """A literal's text, without its escapes. Any other term has none."""
    literal = to_term(term)
    return literal.value if isinstance(literal, Literal) else ""


def _lexical(term: str) -> str:
    return term[1 : term.rindex('"')].strip() if term.startswith('"') else ""


def _truth(term: str) -> float:
    if term == v.UNSURE:
        return 0.0
    return {"true": 1.0, "1": 1.0, "false": -1.0, "0": -1.0}.get(_lexical(term).lower(), nan)


def _probability(term: str) -> float:
    number = float(_lexical(term))
    return number if 0 <= number <= 1 else nan


def _seconds(term: str) -> float:
    moment = datetime.fromisoformat(_lexical(term))
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _author(term: str) -> float:
    return nan if term.startswith("<<") or (term.startswith('"') and not _lexical(term)) else 0.0


def _sample(term: str) -> float:
    return nan if term.startswith(("<<", '"')) else 0.0


def _text(term: str) -> float:
    return 0.0 if _lexical(term) else nan


_PARSERS: dict[str, Callable[[str], float]] = {
    **dict.fromkeys((v.VOTE, v.VERDICT), _truth),
    **dict.fromkeys((v.BELIEF, v.SCORE, v.PRIOR, v.STRENGTH), _probability),
    **dict.fromkeys((*v.RULE_PROPERTIES, v.COMMENT), _text),
    v.AT: _seconds,
    v.BY: _author,
    **dict.fromkeys((v.DRAWN_IN, v.JUDGED_BEFORE), _sample),
}
