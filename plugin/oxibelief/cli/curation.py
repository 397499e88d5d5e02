"""Explaining a confidence, choosing what to check next, and finding what is amiss."""

from pathlib import Path

import click

from oxibelief.cli.common import (
    format_option,
    note,
    opened_or_served,
    print_json,
    print_table,
    store_argument,
    visible,
)


def _rendered(tree: list[str]) -> str:
    root, *branches = map(visible, tree)
    return "\n".join([click.style(root, bold=True), *branches])


# Unknown options are taken as arguments, so that the object can be a negative number.
@click.command(context_settings={"ignore_unknown_options": True})
@store_argument
@click.argument("triple", nargs=3, metavar="SUBJECT PREDICATE OBJECT")
@format_option("tree", "json")
def explain(store: Path, triple: tuple[str, str, str], format_: str) -> None:
    """Show why a statement has its confidence.

    For a triple outside the closure, suggest the statements that are close to it.
    """
    from oxibelief.curation.trees import explanation_tree

    with opened_or_served(store) as kb:
        explanation = kb.explain(*triple)
    if format_ == "json":
        print_json(explanation)
    else:
        click.echo(_rendered(explanation_tree(explanation).lines()))


@click.command()
@store_argument
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@click.option("--by", metavar="USER", help="Leave out what this user has judged, and name them in the CSV.")
@format_option("table", "csv", "json")
def review(store: Path, limit: int, by: str | None, format_: str) -> None:
    """List the statements on which a vote would teach most.

    With --format csv, write a vote table to fill in and load.
    """
    from oxibelief.curation import wording
    from oxibelief.curation.review import review_sheet

    with opened_or_served(store) as kb:
        items = kb.review(limit, by=by)
    if format_ == "json":
        print_json(items)
    elif format_ == "csv":
        click.echo(review_sheet(items, by).encode(), nl=False)
    elif items:
        print_table(
            ("bits", "confidence", "statement", "why"),
            (
                (
                    f"{item.value:.3f}",
                    wording.chance(item.statement.confidence),
                    str(item.statement),
                    wording.reason(item),
                )
                for item in items
            ),
        )
    if not items:
        note("Nothing is left to review.")


@click.command()
@store_argument
@format_option("tree", "json")
@click.option("--strict", is_flag=True, help="Exit with status 1 if anything is found.")
def check(store: Path, format_: str, strict: bool) -> None:
    """Find contradictions, clashes and wrong axioms, each with its likeliest cause."""
    from oxibelief.curation.trees import section_tree

    with opened_or_served(store) as kb:
        findings = kb.check()
    if format_ == "json":
        print_json(findings)
    elif findings:
        click.echo("\n\n".join(_rendered(section_tree(section).lines()) for section in findings.sections))
    else:
        click.echo("No problems found.")
    if strict and findings:
        raise SystemExit(1)
