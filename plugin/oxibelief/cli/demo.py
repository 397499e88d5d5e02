"""The command that shows what Oxibelief does."""

from pathlib import Path

import click

from oxibelief.cli.common import note, opened

_RANKING = """
SELECT ?light ?island ?confidence ?for ?against {
  ?light :standsOn ?island
  BIND(ob:confidence(?light, :standsOn, ?island) AS ?confidence)
  BIND(ob:votes(?light, :standsOn, ?island, true) AS ?for)
  BIND(ob:votes(?light, :standsOn, ?island, false) AS ?against)
  FILTER(?light = :CurlewLight)
} ORDER BY DESC(?confidence)"""

_INFERRED = """
SELECT ?light ?confidence {
  ?light a :Lighthouse ; :within :NorthIsles
  BIND(ob:confidence(?light, :within, :NorthIsles) AS ?confidence)
  FILTER(?confidence > 0.5)
} ORDER BY DESC(?confidence) ?light"""

_USERS = """
SELECT ?user ?onTrue ?onFalse { ?user ob:reliabilityOnTrue ?onTrue ; ob:reliabilityOnFalse ?onFalse }
ORDER BY DESC(?onTrue + ?onFalse) ?user"""

_RIVALS = """
SELECT ?light ?year ?score ?confidence {
  ?light :firstLit ?year {| ob:score ?score |}
  BIND(ob:confidence(?light, :firstLit, ?year) AS ?confidence)
} ORDER BY DESC(?confidence)"""

_TOUR = (
    ("Where does Curlew Light stand? Counting votes says Vaila.", _RANKING),
    ("But the votes for Vaila are from max and rex, whose other votes give them away.", _USERS),
    ("Which lighthouses are in the North Isles? No triple says so; the rules do.", _INFERRED),
    ("When was Gannet Light first lit? Both years score well, but the ontology allows only one.", _RIVALS),
)


@click.command()
@click.argument("store", metavar="[KB]", required=False, type=click.Path(file_okay=False, path_type=Path))
def demo(store: Path | None) -> None:
    """Load a small example and rank it. With KB, keep it in that new folder."""
    from importlib.metadata import distribution

    from oxibelief.cli.results import print_results

    if store and store.exists() and any(store.iterdir()):
        raise click.BadParameter(
            f"{store} is not empty, and the example must not mix with your data", param_hint="KB"
        )
    examples = Path(str(distribution("oxibelief").locate_file("oxibelief/ontologies")))
    with opened(store, create=True) as kb:
        kb.load(examples / "example.ttl", examples / "example-votes.csv")
        counts = kb.status()
        click.echo(
            f"A made-up survey of lighthouses has {counts.asserted} statements and {counts.votes} votes. "
            f"{counts.inferred} more statements follow."
        )
        for remark, query in _TOUR:
            click.echo(f"\n{remark}\n")
            click.secho(f"{query.strip()}\n", dim=True)
            print_results(kb.query(query), "table", kb.prefixes, query)
    keep = "" if store else "oxibelief demo kb/ && "
    note(f"\nTo browse it, vote, and query it over HTTP:\n  {keep}oxibelief serve {store or 'kb/'}")
