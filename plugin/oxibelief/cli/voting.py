"""The commands that give feedback on one triple."""

from pathlib import Path

import click

from oxibelief.cli.common import opened_or_served, store_argument, tell

_ANSWERS: dict[str, bool | str | None] = {
    "true": True,
    "yes": True,
    "false": False,
    "no": False,
    "unsure": "unsure",
    "none": None,
}

_triple_argument = click.argument("triple", nargs=3, metavar="SUBJECT PREDICATE OBJECT")
_by_option = click.option("--by", required=True, metavar="USER", help="A name or an IRI.")


# Unknown options pass as arguments, so that an object can be a negative number.
@click.command(context_settings={"ignore_unknown_options": True})
@store_argument
@_triple_argument
@click.argument("answer", metavar="true|false|unsure|none")
@_by_option
@click.option(
    "--kind",
    type=click.Choice(["vote", "verdict", "belief"]),
    default="vote",
    show_default=True,
    help="A verdict is known truth. A belief is a number from 0 to 1.",
)
@click.option("--comment", metavar="TEXT", help="For others to read.")
def vote(
    store: Path, triple: tuple[str, str, str], answer: str, by: str, kind: str, comment: str | None
) -> None:
    """Cast, change or withdraw a vote, and print the triple's new confidence.

    The answer unsure is remembered, and counts for neither side.
    """
    confidence = _give(store, triple, _value(answer.lower(), kind), by, kind, comment or None)
    if confidence is not None:
        click.echo(confidence)


@click.command(context_settings={"ignore_unknown_options": True})
@store_argument
@_triple_argument
@click.argument("text")
@_by_option
def comment(store: Path, triple: tuple[str, str, str], text: str, by: str) -> None:
    """Leave a comment on a triple, in place of your last. An empty TEXT withdraws it."""
    _give(store, triple, text or None, by, "comment")


def _give(
    store: Path,
    triple: tuple[str, str, str],
    value: bool | float | str | None,
    by: str,
    kind: str,
    comment: str | None = None,
) -> float | None:
    from oxibelief.rdf.terms import read_triple

    with opened_or_served(store) as kb:
        tell(kb.vote(*triple, value, by=by, kind=kind, comment=comment).notes)
        terms = read_triple(*triple, kb.prefixes)
        confidence = kb.confidence(*triple)
    if confidence is None and value is not None:
        tell([f"{' '.join(terms)} is not in the knowledge base. The {kind} is kept, and counts once it is"])
    return confidence


def _value(answer: str, kind: str) -> bool | float | str | None:
    try:
        return float(answer) if kind == "belief" and answer != "none" else _ANSWERS[answer]
    except (KeyError, ValueError):
        wanted = "a number from 0 to 1" if kind == "belief" else "true, false, unsure"
        raise click.UsageError(f"The {kind} must be {wanted} or none, not {answer!r}") from None
