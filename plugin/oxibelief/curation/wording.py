"""The phrases that the terminal and the workbench share."""

from oxibelief.curation.conflicts import Conflict
from oxibelief.curation.explanation import Account, Explanation, Feedback
from oxibelief.curation.proofs import Step
from oxibelief.curation.review import ReviewItem
from oxibelief.curation.voter import Said

_ENDING = 16
_LEAST_PART = 0.05  # log-odds
_ORIGINS = {
    "derived": "it is not asserted",
    "prior": "its ob:prior",
    "score": "from its ob:score",
    "graph_prior": "the ob:prior of its graph",
    "schema": "asserted as schema",
    "base_rate": "asserted",
    "generalisation": "its strength, learned from the cases in which it failed",
    "restated": "asserted, but it only restates another statement",
}
_PRIOR_PARTS = {
    "level": "judged statements in general",
    "property": "other statements with {}",
    "namespace": "others in that namespace",
    "object": "others with that kind of object",
    "entailed": "others that further statements entail",
    "graph": "other statements from {}",
    "cell": "others that are like it in every way",
    "chosen": "others that someone chose to judge",
    "score": "how the scores from {} have held up",
    "scores": "how scores have held up",
    "consensus": "how the sources' consensus has held up",
    "claims": "others with as many claims",
    "overlap": "less what its own votes already say",
}
_METHODS = {
    "exact": "Worked out exactly",
    "messages": "Worked out exactly, by messages between clusters",
    "plain": "Approximated by plain expectation propagation",
}
# A name that fits in a drawing, and what the rule says.
_RULES = {
    "subClassRule": ("subclass", "a member of a class is a member of its superclasses"),
    "transitivityRule": ("transitivity", "two links of a transitive property make a third"),
    "subPropertyRule": ("subproperty", "what a property links, its superproperties link too"),
    "domainRule": ("domain", "whatever has the property is a member of its domain"),
    "rangeRule": ("range", "every value of the property is a member of its range"),
    "symmetricRule": ("symmetry", "a symmetric property holds both ways"),
    "inverseRule": ("inverse", "a property's inverse holds the other way round"),
    "equivalentClassRule": ("equivalence", "equivalent classes are subclasses of each other"),
    "equivalentPropertyRule": ("equivalence", "equivalent properties are subproperties of each other"),
    "chainRule": ("property chain", "a path along the chain implies the property"),
    "intersectionRule": ("intersection", "an intersection has just the members that are in all its classes"),
    "unionRule": ("union", "a union includes each of its classes"),
    "enumerationRule": ("enumeration", "what a class lists is a member of it"),
    "hasValueRule": ("a given value", "the restriction's members are just those that have its value"),
    "someValuesRule": ("some value", "whatever has one value of that class meets the restriction"),
    "allValuesRule": ("all values", "every value of the restriction's members is of that class"),
    "restrictionRule": ("restriction", "whatever meets the narrower restriction meets the wider one"),
    "sameAsRule": ("equality", "what is true of a thing is true of it under its other names"),
}
_CONSTRAINTS = {
    "disjointClasses": "the disjointness of two classes",
    "disjointProperties": "the disjointness of two properties",
    "nothing": "the emptiness of owl:Nothing",
    "asymmetric": "an asymmetric property",
    "irreflexive": "an irreflexive property",
    "negativeAssertion": "a negative assertion",
    "different": "the difference of two things",
    "functional": "a functional property",
    "inverseFunctional": "an inverse functional property",
    "maxCardinality": "a maximum cardinality",
    "key": "a key",
}
_OUTCOMES = {"lost": "lost to", "won": "won against", "open": "clashes with", "declared": "weighs against"}


def chance(value: float | None) -> str:
    """Three decimals, which never round doubt away."""
    if value is None:
        return "–"
    return f"{value if value in (0, 1) else min(max(value, 0.001), 0.999):.3f}"


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if round(count) == 1 else plural or noun + 's'}"


def shortened(text: str, most: int = 120) -> str:
    """The end is kept, since it may have a language tag, or all that tells two IRIs apart."""
    return text if len(text) <= most else f"{text[: most - _ENDING - 1]}…{text[-_ENDING:]}"


def answers(said: Said) -> str:
    """What one author has said, but for a comment."""
    phrases = {"vote": "voted {}", "verdict": "ruled it {}", "belief": "believes it at {}"}
    return ", ".join(
        "is unsure" if value == "unsure" else phrases[kind].format(str(value).lower())
        for kind, value in said.items()
        if kind in phrases
    )


def origin(account: Account) -> str:
    if account.origin == "derived" and account.prior > 0:
        return "not asserted, but votes support it"
    if account.origin == "score" and account.is_pooled:
        return "asserted, before its scores are pooled"
    return _ORIGINS[account.origin]


def prior_parts(account: Account, *, in_words: bool = False) -> list[tuple[str, float]]:
    """What a prior was learned from, and the log-odds of each. The small ones are lumped together."""
    shown = []
    for part in account.prior_parts:
        if abs(part.weight) >= _LEAST_PART:
            about = part.about
            name = (about.in_words if in_words else about.name) if about else "the default graph"
            shown.append((_PRIOR_PARTS[part.kind].format(name), part.weight))
    rest = sum(part.weight for part in account.prior_parts[len(shown) :])
    return [*shown, ("smaller terms", rest)] if abs(rest) >= 0.005 else shown


def method(explanation: Explanation) -> str:
    if explanation.standard_error is not None:
        return f"Sampled, with a standard error of {max(explanation.standard_error, 0.0001):.4f}"
    return _METHODS[explanation.method or ""]


def rule(name: str) -> str:
    return _RULES[name][0] if name in _RULES else f"the rule {name}"


def meaning(name: str) -> str:
    return _RULES[name][1] if name in _RULES else "one of this knowledge base's own"


def step(step: Step) -> str:
    return f"by {rule(step.rule)}" + (f" (strength {step.strength:g})" if step.strength < 1 else "")


def constraint(name: str) -> str:
    return _CONSTRAINTS.get(name, f"the constraint {name}")


def outcome(conflict: Conflict, through: str) -> str:
    """What the statement did, to be followed by its rivals."""
    subject = f"Its consequence {through}" if through else "It"
    return f"{subject} {_OUTCOMES[conflict.outcome] if conflict.rivals else 'is ruled out'}"


def grounds(conflict: Conflict) -> str:
    return f"under {constraint(conflict.constraint)} (strength {conflict.strength:g})"


def heard_from(explanation: Explanation) -> str:
    """What the last line of the account adds."""
    counts = (
        (explanation.conflict_count, "clash", "clashes"),
        (explanation.consequence_count, "direct consequence", "direct consequences"),
    )
    return " and ".join(counted(*each) for each in counts if each[0])


def said(feedback: Feedback) -> str:
    """What its author did, to follow their name."""
    if feedback.is_unsure:
        return "is unsure"
    if feedback.value is None:
        return f"gave {feedback.kind}s that disagree, so none counts"
    truth = "true" if feedback.value else "false"
    return {
        "vote": f"voted {truth}",
        "verdict": f"gave the verdict {truth}",
        "belief": f"believes it at {feedback.value:g}",
        "claim": "claims it, or something that entails it"
        if feedback.score is None
        else f"scores it {feedback.score:g}",
        "silence": "left it out",
    }[feedback.kind]


def author(feedback: Feedback) -> str:
    return feedback.by.name if feedback.by else counted(feedback.amount, "source")


def reason(item: ReviewItem) -> str:
    """Why it is worth a vote."""
    reasons = []
    if item.exceptions:
        reasons.append(f"{counted(item.exceptions, 'consequence')} voted down")
    if item.clashes:
        reasons.append(f"the likely cause of {counted(item.clashes, 'clash', 'clashes')}")
    if not reasons and item.statement.confidence == 1:
        reasons.append("presumed right")
    if item.rivals:
        reasons.append(counted(item.rivals, "rival"))
    if item.reach >= 1.5:
        reasons.append(f"bears on about {counted(item.reach, 'statement')}")
    has_votes = item.true_votes or item.false_votes
    reasons.append(f"{item.true_votes} for, {item.false_votes} against" if has_votes else "no votes yet")
    return "; ".join(reasons)
