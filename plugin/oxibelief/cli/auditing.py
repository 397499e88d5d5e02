"""Drawing a random sample to check, and what it shows of the graph."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from oxibelief.cli.common import note, opened_or_served, print_json, print_table, store_argument, visible
from oxibelief.cli.quality import plot_option

if TYPE_CHECKING:
    from oxibelief.auditing.report import Audit, Estimate

_MOST_PARTS = 20


@click.command()
@store_argument
@click.option("--size", type=click.IntRange(1), default=200, show_default=True, help="How many to draw.")
@click.option("--seed", type=click.IntRange(0), help="For a draw that repeats.")
@click.option("--source", metavar="NAME", help="Draw only from this source or graph.")
@click.option("--property", metavar="IRI", help="Draw only statements with this property.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), metavar="P", help="Draw only from the top.")
@click.option("--restart", is_flag=True, help="Set the earlier draws aside, and rank by today's confidences.")
@click.option("--pending", is_flag=True, help="Draw nothing, and list what still has no verdict.")
@click.option("--by", metavar="USER", help="Name this user in the CSV.")
@click.option(
    "--format", "format_", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True
)
def sample(store: Path, pending: bool, by: str | None, format_: str, **options: Any) -> None:
    """Draw statements at random to check, for an audit.

    With --format csv, write a sheet to fill in from the top, and load. The workbench has the same as a queue.
    A later draw adds to the earlier ones.
    """
    context = click.get_current_context()
    if pending and any(context.get_parameter_source(name) is not ParameterSource.DEFAULT for name in options):
        raise click.UsageError("--pending draws nothing, so it takes only --by and --format")
    with opened_or_served(store) as kb:
        drawn = kb.pending_sample() if pending else kb.sample(**options)
    if format_ == "json":
        print_json(drawn)
    elif format_ == "csv":
        click.echo(drawn.sheet(by), nl=False)
    else:
        print_table(["statement"], ([each.name] for each in drawn.statements))
    for message in drawn.notes:
        note(message)
    if format_ == "table" and drawn.statements:
        note("For a sheet of these to fill in: oxibelief sample KB --pending --format csv")


@click.command()
@store_argument
@click.option("--precision", type=float, default=0.95, show_default=True, help="Find the threshold for this.")
@click.option("--format", "format_", type=click.Choice(["table", "json"]), default="table", show_default=True)
@plot_option("precision against recall", "audit.png")
def audit(store: Path, precision: float, format_: str, plot: Path | None) -> None:
    """Estimate how much of the graph is true, from the verdicts on a random sample.

    It counts the asserted statements, apart from schema and priors of 1. The intervals are of 95%, and hold
    even where the confidences are wrong.
    """
    with opened_or_served(store) as kb:
        result: Audit = kb.audit(precision)
    if format_ == "json":
        print_json(result)
    elif result.accuracy is not None:
        _print_figures(result)
    if result.accuracy is None:
        note(str(result.refusal))
    elif plot:
        from oxibelief.auditing.plot import audit_figure
        from oxibelief.curation.plots import save

        save(audit_figure(result), plot)
        note(f"Drew {plot}")
    for message in result.notes:
        note(visible(message))


def _print_figures(result: "Audit") -> None:
    if covered := result.covered:
        click.echo(
            f"Accuracy {covered.accuracy:.3f} (95% interval {_interval(covered)}) of the "
            f"{covered.statements:,} statements that the sample covers, by {covered.checked:,} checks\n"
            f"With the other {result.uncovered:,}, it is from {_interval(result)}"
        )
    else:
        click.echo(
            f"Accuracy {result.accuracy:.3f} (95% interval {_interval(result)}) of "
            f"{result.statements:,} statements, by {result.checked:,} checks"
        )
    if result.checks_to_halve:
        click.echo(f"About {result.checks_to_halve:,} more checks would halve the interval")
    click.echo(
        result.refusal
        or f"Precision {result.precision:g}: threshold {result.threshold:g} keeps {result.kept:,} "
        f"statements, with a recall of about {result.recall:.2f}"
    )
    _print_parts("source", result.by_source)
    _print_parts("property", result.by_property)


def _print_parts(kind: str, parts: Sequence["Estimate"]) -> None:
    if len(parts) < 2:
        return
    click.echo()
    print_table(
        (kind, "statements", "checked", "accuracy", "95% interval"),
        (
            (part.name, f"{part.statements:,}", f"{part.checked:,}")
            + (("", "") if part.accuracy is None else (f"{part.accuracy:.3f}", _interval(part)))
            for part in parts[:_MOST_PARTS]
        ),
    )
    if len(parts) > _MOST_PARTS:
        click.echo(f"and {len(parts) - _MOST_PARTS:,} smaller ones, which --format json lists")


def _interval(figures: "Audit | Estimate") -> str:
    return f"{figures.low:.3f} to {figures.high:.3f}"
