"""The command that gives feedback on one triple."""

from pathlib import Path

import click

from oxibelief.cli.common import note, opened_or_served, store_argument, visible

_ANSWERS = {"true": True, "yes": True, "false": False, "no": False, "none": None}


# Unknown options pass as arguments, so that an object can be a negative number.
@click.command(context_settings={"ignore_unknown_options": True})
@store_argument
@click.argument("triple", nargs=3, metavar="SUBJECT PREDICATE OBJECT")
@click.argument("answer", metavar="true|false|none")
@click.option("--by", required=True, metavar="USER", help="A name or an IRI.")
@click.option(
    "--kind",
    type=click.Choice(["vote", "verdict", "belief"]),
    default="vote",
    show_default=True,
    help="A verdict is known truth. A belief is a number from 0 to 1.",
)
def vote(store: Path, triple: tuple[str, str, str], answer: str, by: str, kind: str) -> None:
    """Cast, change or withdraw a vote, and print the triple's new confidence."""
    from oxibelief.rdf.terms import read_triple

    value = _value(answer.lower(), kind)
    with opened_or_served(store) as kb:
        kb.vote(*triple, value, by=by, kind=kind)
        terms = read_triple(*triple, kb.prefixes)
        confidence = kb.confidence(*triple)
    if confidence is not None:
        click.echo(confidence)
    elif value is not None:
        note(
            visible(
                f"{' '.join(terms)} is not in the knowledge base. The {kind} is kept, and counts once it is"
            )
        )


def _value(answer: str, kind: str) -> bool | float | None:
    try:
        return float(answer) if kind == "belief" and answer != "none" else _ANSWERS[answer]
    except (KeyError, ValueError):
        wanted = "a number from 0 to 1" if kind == "belief" else "true, false"
        raise click.UsageError(f"The {kind} must be {wanted} or none, not {answer!r}") from None
