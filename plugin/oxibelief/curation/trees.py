"""Explanations and findings as trees of text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oxibelief.curation import wording
from oxibelief.curation.conflicts import Conflict
from oxibelief.curation.explanation import Account, Explanation, Feedback
from oxibelief.curation.findings import Finding, Section
from oxibelief.curation.naming import Statement, Term
from oxibelief.curation.proofs import Premise, Proof, Step
from oxibelief.curation.wording import chance, counted

_MOST_FEEDBACK = 12
_MOST_GRAPHS = 3


class Node(NamedTuple):
    text: str
    children: Sequence["Node"] = ()

    def lines(self) -> list[str]:
        return [self.text, *_lines(self.children, "")]


def explanation_tree(explanation: Explanation) -> Node:
    statement, account = explanation.statement, explanation.account
    comments = Node("Comments", [Node(f"{each.by.name}: {each.text}") for each in explanation.comments])
    if account is None:
        parts = [
            Node("Feedback, which counts once it appears", _feedback(explanation.feedback)),
            comments,
            Node("Did you mean", list(map(_statement, explanation.near_matches))),
        ]
        heading = f"{statement} is outside the closure: it is neither asserted nor derived"
        return Node(heading, [part for part in parts if part.children])
    strength = "" if explanation.strength is None else f", with a strength of {explanation.strength:g}"
    prior = f"Prior {chance(account.prior)}: {wording.origin(account)}{strength}{_graphs(explanation.graphs)}"
    parts = [Node(prior, [_statement(explanation.restates)] if explanation.restates else _learned(account))]
    if explanation.derivation_count:
        parts.append(_proofs(explanation, account))
    if explanation.feedback:
        weight = "certain" if account.known is not None else f"{account.from_feedback:+.2f} log-odds"
        heading = f"With feedback {chance(account.with_feedback)}: {weight}"
        parts.append(Node(heading, _feedback(explanation.feedback)))
    if heard_from := wording.heard_from(explanation):
        weight = f"{account.from_consequences:+.2f} log-odds"
        conflicts = _with_rest(list(map(_conflict, explanation.conflicts)), explanation.conflict_count)
        consequences = _with_rest(
            list(map(_statement, explanation.consequences)), explanation.consequence_count
        )
        if conflicts and consequences:
            consequences = [Node("It entails", consequences)]
        heading = f"With its {heard_from} {chance(statement.confidence)}: {weight}"
        parts.append(Node(heading, [*conflicts, *consequences]))
    parts.append(Node(wording.method(explanation)))
    return Node(_statement(statement).text, [*parts, comments] if comments.children else parts)


def section_tree(section: Section) -> Node:
    findings = _with_rest(list(map(_finding, section.findings)), section.count)
    return Node(f"{section.title} ({section.count:,}). {section.advice}", findings)


def _lines(nodes: Sequence[Node], indent: str) -> Iterator[str]:
    for number, node in enumerate(nodes, 1):
        branch, trunk = ("└─ ", "   ") if number == len(nodes) else ("├─ ", "│  ")
        yield f"{indent}{branch}{node.text}"
        yield from _lines(node.children, indent + trunk)


def _with_rest(nodes: list[Node], count: int) -> list[Node]:
    return [*nodes, Node(f"and {count - len(nodes):,} more")] if count > len(nodes) else nodes


def _statement(statement: Statement) -> Node:
    """With its labels too, where the names are opaque."""
    is_opaque = any(
        term.label
        and not term.name.startswith(("(", "{"))
        and _letters(term.label) not in _letters(term.name)
        for term in (statement.subject, statement.object)
    )
    text = f"{statement}  ({statement.in_words})" if is_opaque else str(statement)
    return Node(text if statement.confidence is None else f"{chance(statement.confidence)}  {text}")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _graphs(graphs: Sequence[Term]) -> str:
    names = ", ".join(graph.name for graph in graphs[:_MOST_GRAPHS])
    rest = f" and {len(graphs) - _MOST_GRAPHS:,} more" if len(graphs) > _MOST_GRAPHS else ""
    return f"; in {names}{rest}" if graphs else ""


def _learned(account: Account) -> list[Node]:
    nodes = [Node(f"{weight:+.2f}  {words}") for words, weight in wording.prior_parts(account)]
    return [Node(f"{chance(account.unlearned)} before what was learned from", nodes)] if nodes else []


def _feedback(feedback: Sequence[Feedback]) -> list[Node]:
    nodes = []
    for each in feedback[:_MOST_FEEDBACK]:
        weight = "" if each.weight is None else f"{each.weight:+.2f}  "
        nodes.append(Node(f"{weight}{wording.author(each)} {wording.said(each)}"))
    if rest := feedback[_MOST_FEEDBACK:]:
        nodes.append(Node(f"{sum(each.weight or 0 for each in rest):+.2f}  {len(rest):,} more"))
    return nodes


def _proofs(explanation: Explanation, account: Account) -> Node:
    heading = f"With its {counted(explanation.derivation_count, 'derivation')} {chance(account.with_proofs)}"
    if not explanation.proofs:
        heading += ": no proof of it does without it"
    elif len(explanation.proofs) < explanation.derivation_count:
        heading += ", of which the strongest"
    nodes = list(map(_proof, explanation.proofs))
    if account.exception >= 0.001:
        nodes.append(Node(f"It is an exception to them with probability {chance(account.exception)}"))
    return Node(heading, nodes)


def _proof(proof: Proof) -> Node:
    node = _step(proof.step)
    if proof.is_complete:
        return node
    weakest = f"; its weakest premise is {_statement(proof.weakest).text}" if proof.weakest else ""
    return node._replace(text=f"{node.text}, in a longer proof than is shown{weakest}")


def _step(step: Step) -> Node:
    return Node(wording.step(step), list(map(_premise, step.premises)))


def _premise(premise: Premise) -> Node:
    text = _statement(premise.statement).text + ("  ← weakest" if premise.is_weakest else "")
    if premise.step is None:
        return Node(text)
    step = _step(premise.step)
    return Node(f"{text}, {step.text}", step.children)


def _conflict(conflict: Conflict) -> Node:
    rivals = _with_rest(list(map(_statement, conflict.rivals)), conflict.rival_count)
    grounds = Node(wording.grounds(conflict), list(map(_statement, conflict.axioms)))
    return Node(wording.outcome(conflict, str(conflict.through or "")), [*rivals, grounds])


def _finding(finding: Finding) -> Node:
    if finding.statement is None:
        return Node(finding.message, list(map(_statement, finding.related)))
    details = [_proof(finding.proof)] if finding.proof else list(map(_statement, finding.related))
    return Node(_statement(finding.statement).text, [Node(finding.message, details)])
