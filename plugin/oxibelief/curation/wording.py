"""The phrases that the terminal and the workbench share."""

from oxibelief.curation.explanation import Account, Explanation, Feedback
from oxibelief.curation.review import ReviewItem

_ORIGINS = {
    "derived": "it is not asserted",
    "prior": "its ob:prior",
    "score": "from its ob:score",
    "graph_prior": "the ob:prior of its graph",
    "schema": "asserted as schema",
    "base_rate": "asserted, at the base rate",
}
_METHODS = {
    "exact": "Worked out exactly",
    "messages": "Worked out exactly, by messages between clusters",
    "plain": "Approximated by plain expectation propagation",
}
_RULES = {
    "subClassRule": "subclass",
    "transitivityRule": "transitivity",
    "subPropertyRule": "subproperty",
    "domainRule": "domain",
    "rangeRule": "range",
}


def chance(value: float | None) -> str:
    """Three decimals, which never round doubt away."""
    if value is None:
        return "–"
    return f"{value if value in (0, 1) else min(max(value, 0.001), 0.999):.3f}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def origin(account: Account) -> str:
    if account.origin == "derived" and account.prior > 0:
        return "not asserted, but votes support it"
    return _ORIGINS[account.origin]


def method(explanation: Explanation) -> str:
    if explanation.standard_error is not None:
        return f"Sampled, with a standard error of {max(explanation.standard_error, 0.0001):.4f}"
    return _METHODS[explanation.method or ""]


def rule(name: str) -> str:
    return _RULES.get(name, name)


def said(feedback: Feedback) -> str:
    """What its author did, to follow their name."""
    if feedback.value is None:
        return f"gave {feedback.kind}s that disagree, so none counts"
    truth = "true" if feedback.value else "false"
    share = f" (as {feedback.amount:.2f} of a vote)" if feedback.by and feedback.amount != 1 else ""
    return {
        "vote": f"voted {truth}",
        "verdict": f"gave the verdict {truth}",
        "belief": f"believes it at {feedback.value:g}",
        "claim": f"claims it, or something that entails it{share}",
        "silence": f"left it out{share}",
    }[feedback.kind]


def author(feedback: Feedback) -> str:
    return feedback.by.name if feedback.by else counted(feedback.amount, "source")


def reason(item: ReviewItem) -> str:
    """Why it is worth a vote."""
    reasons = []
    if item.exceptions:
        reasons.append(f"{counted(item.exceptions, 'consequence')} voted down")
    elif item.statement.confidence == 1:
        reasons.append("presumed right")
    if item.reach >= 1.5:
        reasons.append(f"bears on about {counted(item.reach, 'statement')}")
    has_votes = item.true_votes or item.false_votes
    reasons.append(f"{item.true_votes} for, {item.false_votes} against" if has_votes else "no votes yet")
    return "; ".join(reasons)
