"""The commands that read and write files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oxibelief.cli.common import note, opened_or_served, store_argument, visible
from oxibelief.formats.options import COVERAGE

if TYPE_CHECKING:
    from oxibelief.store.transfer.loading import LoadReport

_PROBABILITY = click.FloatRange(0, 1)


def _roles(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{odd[0]!r} is not ROLE=HEADER, such as vote=Answer.correct")
    return {role.lower(): header for role, _, header in (pair.partition("=") for pair in pairs)}


def _prefixes(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{odd[0]!r} is not NAME=IRI, such as schema=https://schema.org/")
    return {
        name.removesuffix(":"): iri.strip("<>") for name, _, iri in (pair.partition("=") for pair in pairs)
    }


def _names(_context: click.Context, _option: click.Parameter, names: str) -> list[str]:
    return names.split(",") if names else []


@click.command()
@store_argument
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True))
@click.option("--graph", metavar="IRI", help="Put the triples in this named graph.")
@click.option("--replace", is_flag=True, help="Swap the graph for this new version. Feedback is kept.")
@click.option("--keep-confirmed", is_flag=True, help="Keep confirmed statements that the new version lacks.")
@click.option("--prior", type=_PROBABILITY, metavar="P", help="The chance that each of these triples holds.")
@click.option("--score-from", metavar="PROPERTY", help="Take scores from this property of reifiers.")
@click.option("--source", metavar="IRI", help="Count the triples as all that this source claims.")
@click.option("--graphs-as-sources", is_flag=True, help="Count each named graph as a source.")
@click.option(
    "--covers",
    type=click.Choice(list(COVERAGE)),
    help="Where these sources' silence counts against a statement. [default: same-property]",
)
@click.option(
    "--random-sample", is_flag=True, help="The statements that the tables judge were drawn at random."
)
@click.option("--format", metavar="NAME", help="Such as turtle, nq or csv, where a file's name misleads.")
@click.option("--base", metavar="IRI", help="For relative IRIs, and for plain names in tables.")
@click.option(
    "--prefix", "prefixes", metavar="NAME=IRI", multiple=True, callback=_prefixes, help="Declare a prefix."
)
@click.option(
    "--header",
    metavar="NAMES",
    default="",
    callback=_names,
    help="For tables without one, such as s,p,o,score.",
)
@click.option("--encoding", metavar="NAME", help="Of the tables, such as cp1252. [default: UTF-8]")
@click.option(
    "--column",
    "columns",
    metavar="ROLE=HEADER",
    multiple=True,
    callback=_roles,
    help="Which column has a role, such as subject=From, vote=Answer or truth=Gold.",
)
@click.option("--by", metavar="NAME", help="The user of the rows that name none.")
@click.option("--day-first/--month-first", default=None, help="How to read a date such as 03/04/2026.")
@click.option("--skip-bad", is_flag=True, help="List bad rows and lines, and load the rest.")
@click.option("--max-size-mb", type=click.IntRange(1), metavar="N", help="Limit on a decompressed file.")
def load(store: Path, files: tuple[str, ...], **options: Any) -> None:
    """Load RDF files, tables, mappings, rules and folders of them.

    All of them are loaded, or none. The file - is standard input. In a .rq file, a CONSTRUCT is a rule
    and an ASK is a constraint; the line `# strength: 0.9` gives it a strength.
    """
    from oxibelief.rdf.terms import short

    with opened_or_served(store, create=True) as kb:
        report: LoadReport = kb.load(*files, **options)
        prefixes = kb.prefixes
    for message in (*(f"Skipped {fault}" for fault in report.skipped), *report.notes):
        note(visible(message))
    counts = {"Quads added": report.added}
    counts |= _nonzero(
        removed=report.removed, rows_of_feedback=report.feedback_rows, skipped=len(report.skipped)
    )
    note(", ".join(f"{name}: {count:,}" for name, count in counts.items()))
    if report.confirmed:
        fate = "kept" if options["keep_confirmed"] else "removed (--keep-confirmed keeps them)"
        note(f"Confirmed statements that the new version lacks: {len(report.confirmed):,} {fate}")
        for triple in report.confirmed:
            click.echo(visible(" ".join(short(term, prefixes) for term in triple)))


def _nonzero(**counts: int) -> dict[str, int]:
    return {name.replace("_", " "): count for name, count in counts.items() if count}


@click.command()
@store_argument
@click.argument("file", default="-", type=click.Path(dir_okay=False, allow_dash=True))
@click.option(
    "--format", metavar="NAME", help="Such as trig, turtle, csv, parquet or sssom. [default: by extension]"
)
@click.option(
    "--min-confidence", type=_PROBABILITY, metavar="P", help="Only statements at least this likely."
)
@click.option(
    "--precision",
    type=float,
    metavar="P",
    help="The largest top part that a sample shows to be this precise.",
)
@click.option("--asserted-only", is_flag=True, help="Leave out the statements that are only inferred.")
@click.option(
    "--annotations/--no-annotations",
    default=True,
    show_default=True,
    help="Confidences and scores. Without them, the threshold is 0.5 unless one is given.",
)
@click.option("--feedback", is_flag=True, help="Say who voted for what in a one-way export too.")
@click.option("--derivations/--no-derivations", default=False, show_default=True, help="Rules and premises.")
@click.option("--rdf11", is_flag=True, help="Write no triple terms, for tools that predate RDF 1.2.")
def export(store: Path, file: str, **options: Any) -> None:
    """Write the knowledge base as RDF or as a table.

    All of it as TriG or N-Quads is a copy that `load` restores. Any other export is one-way, and names
    no voter. Without FILE, it goes to standard output.
    """
    with opened_or_served(store) as kb:
        notes = kb.export(file, **options)
    for message in notes:
        note(message)
