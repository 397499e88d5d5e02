"""The commands that show how good the confidences and the voters are."""

from collections.abc import Callable, Mapping, Sequence
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oxibelief.cli.common import (
    format_option,
    note,
    opened_or_served,
    print_json,
    print_table,
    store_argument,
)
from oxibelief.cli.files import load

if TYPE_CHECKING:
    from oxibelief.curation.evaluation import Evaluation

_READING_OPTIONS = ("base", "prefixes", "header", "columns", "encoding", "max_size_mb")

_format_option = format_option("table", "csv", "json")


def plot_option(what: str, default_name: str) -> Callable[[Any], Any]:
    def drawable(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        """Fails before any work is done if matplotlib is missing or the name is wrong."""
        if path:
            from oxibelief.curation.plots import picture_format

            picture_format(path)
        return path

    return click.option(
        "--plot",
        type=click.Path(dir_okay=False, path_type=Path),
        is_flag=False,
        flag_value=default_name,
        metavar="[FILE]",
        callback=drawable,
        help=f"Draw {what} as PNG, SVG or PDF, by default to {default_name}.",
    )


@click.command()
@store_argument
@_format_option
@plot_option("everyone's two reliabilities", "users.png")
@click.option("--rates", "only_rates", is_flag=True, help="List only the rates, also as CSV or JSON.")
def users(store: Path, format_: str, plot: Path | None, only_rates: bool) -> None:
    """List each user's and source's reliabilities, and the rates that have been learned.

    A reliability is the chance of voting rightly, shown with its 90% credible interval. The last column
    marks those who nearly always say true, nearly always say false, or say the opposite of the truth.

    A rate is the share that is true of a source's claims, of a band of its scores, of a graph's, property's
    or class's statements, or of an axiom's or rule's conclusions.
    """
    from oxibelief.curation.frames import flat

    with opened_or_served(store) as kb:
        reports, rates = kb.users(), kb.rates() if only_rates or format_ == "table" else None
    if plot:
        from oxibelief.curation import plots

        plots.save(plots.users_figure(reports), plot)
        note(f"Drew {plot}")
    listed: Any = rates if only_rates else reports
    if not listed:
        note(listed.when_empty)
    if format_ == "json":
        print_json(listed)
    elif format_ == "csv":
        _print_csv([flat(listed.item, row) if only_rates else row.record() for row in listed])
    else:
        print_table(listed.header, map(listed.cells, listed))
        if rates and not only_rates:
            click.echo()
            print_table(rates.header, map(rates.cells, rates))


@click.command(params=[option for option in load.params if option.name in _READING_OPTIONS])
@store_argument
@click.argument("truth", type=click.Path(exists=True, allow_dash=True))
@_format_option
@plot_option("the calibration and ROC curves", "evaluation.png")
def evaluate(store: Path, truth: str, format_: str, plot: Path | None, **reading: Any) -> None:
    """Score the confidences against known answers, beside voting.

    TRUTH is a table with the columns subject, predicate, object and truth. It is never used as evidence.
    If the truth column has another name, give --column truth=HEADER.
    """
    with opened_or_served(store) as kb:
        evaluation = kb.evaluate(truth, **reading)
    if plot:
        from oxibelief.curation import plots

        plots.save(plots.evaluation_figure(evaluation), plot)
        note(f"Drew {plot}")
    if evaluation.outside:
        note(f"Answers not scored, as their triple is neither asserted nor derived: {evaluation.outside:,}")
    if evaluation.with_verdict:
        note(f"Answers that the model was told by a verdict, which flatters it: {evaluation.with_verdict:,}")
    records = _score_records(evaluation)
    if format_ == "json":
        counts = {"outside": evaluation.outside, "with_verdict": evaluation.with_verdict}
        print_json({"scores": records, "calibration": evaluation.forecast.calibration(), **counts})
    elif format_ == "csv":
        _print_csv(records)
    else:
        print_table(list(records[0]), (list(map(_cell, record.values())) for record in records))
        click.echo()
        print_table(
            ("confidence", "statements", "mean confidence", "share true"),
            (
                [f"{low:.1f}-{high:.1f}", *map(_cell, rest)]
                for low, high, *rest in evaluation.forecast.calibration()
            ),
        )


def _score_records(evaluation: "Evaluation") -> list[dict[str, Any]]:
    return [
        {"subset": subset, "method": method, "statements": statements}
        | {name: None if isnan(value) else round(value, 6) for name, value in scores._asdict().items()}
        for subset, method, statements, scores in evaluation.results()
    ]


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return value
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


def _print_csv(records: Sequence[Mapping[str, object]]) -> None:
    from oxibelief.formats.spreadsheet import csv_text

    if records:
        click.echo(
            csv_text([list(records[0]), *(list(record.values()) for record in records)]).encode(), nl=False
        )
