"""Explaining a confidence, choosing what to check next, and finding what is amiss."""

from pathlib import Path

import click

from oxibelief.cli.common import (
    format_option,
    note,
    opened_or_served,
    print_json,
    print_table,
    print_trees,
    store_argument,
)


# Unknown options are taken as arguments, so that the object can be a negative number.
@click.command(context_settings={"ignore_unknown_options": True})
@store_argument
@click.argument("triple", nargs=3, metavar="SUBJECT PREDICATE OBJECT")
@format_option("tree", "json")
def explain(store: Path, triple: tuple[str, str, str], format_: str) -> None:
    """Show why a statement has its confidence.

    For a triple outside the closure, suggest the statements that are close to it.
    """
    with opened_or_served(store) as kb:
        explanation = kb.explain(*triple)
    if format_ == "json":
        print_json(explanation)
    else:
        print_trees(explanation.trees())


@click.command()
@store_argument
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@click.option(
    "--by", metavar="USER", help="Give this user a share of the queue, without what they have judged."
)
@click.option(
    "--hold-hours",
    type=click.FloatRange(0),
    metavar="H",
    help="How long others are given other statements. [default: 0.5, or a week for a sheet]",
)
@format_option("table", "csv", "json")
def review(store: Path, limit: int, by: str | None, hold_hours: float | None, format_: str) -> None:
    """List the statements on which a vote would teach most.

    With --format csv, write a vote table to fill in and load.
    """
    from oxibelief.curation.sheet import SHEET_HOURS, review_sheet
    from oxibelief.knowledge_base import SCREEN_HOURS

    if hold_hours is None:
        hold_hours = SHEET_HOURS if format_ == "csv" else SCREEN_HOURS
    with opened_or_served(store) as kb:
        items = kb.review(limit, by=by, hold_hours=hold_hours)
    if format_ == "json":
        print_json(items)
    elif format_ == "csv":
        click.echo(review_sheet(items, by), nl=False)
    elif items:
        print_table(items.header, map(items.cells, items))
    if not items:
        note(items.when_empty)


@click.command()
@store_argument
@format_option("tree", "json")
@click.option("--strict", is_flag=True, help="Exit with status 1 if anything is found.")
def check(store: Path, format_: str, strict: bool) -> None:
    """Find contradictions, clashes and wrong axioms, each with its likeliest cause."""
    with opened_or_served(store) as kb:
        findings = kb.check()
    if format_ == "json":
        print_json(findings)
    else:
        print_trees(findings.trees())
    if strict and findings:
        raise SystemExit(1)
