"""The same store, made by Nemo, crowd-kit, DuckDB and Oxigraph's bulk loader.

Its confidences ignore the rules, and its IRIs use MD5, so it does less work than Oxibelief for as many quads.
"""

from pyoxigraph import RdfFormat, Store

from benchmarks.speed import peers
from oxibelief import vocabulary as v

# For each relation of derivations: its rule, its conclusion and its premises, over the columns a to d.
SHAPES = {
    "by_class": ("subClassRule", "c, TYPE, b", ["a, SUBCLASS_OF, b", "c, TYPE, a"]),
    "by_chain": ("transitivityRule", "c, a, d", ["c, a, b", "b, a, d", "a, TYPE, TRANSITIVE_PROPERTY"]),
    "by_property": ("subPropertyRule", "c, b, d", ["a, SUBPROPERTY_OF, b", "c, a, d"]),
    "by_domain": ("domainRule", "c, TYPE, b", ["a, DOMAIN, b", "c, a, d"]),
    "by_range": ("rangeRule", "d, TYPE, b", ["a, RANGE, b", "c, a, d"]),
}
TSV = """delim='\t', quote='"', escape='"', auto_detect=false"""
MACROS = f"""
CREATE MACRO term(x) AS CASE WHEN starts_with(x, '"') THEN x ELSE '<' || x || '>' END;
CREATE MACRO triple(s, p, o) AS s || ' ' || p || ' ' || o;
CREATE MACRO named(kind, x) AS '<{v.OB}' || kind || ':' || md5(x) || '>';
CREATE MACRO rounded(x) AS '"' || round(x, 6) || '"^^<{v.XSD}double>';
"""


def statement(pattern):
    terms = (f"'{getattr(v, name)}'" if name.isupper() else name for name in pattern.split(", "))
    return f"named('statement', triple({', '.join(terms)}))"


def lines(source, *quads, where="true"):
    """A query for these quads, each a subject, predicate, object and graph, from every row of `source`."""
    texts = ", ".join(f"concat_ws(' ', {s}, '{p}', {o}, '{g} .')" for s, p, o, g in quads)
    return f"SELECT unnest([{texts}]) FROM {source} WHERE {where}"


def queries(database, has_votes):
    yield "SELECT t || ' .' FROM asserted"
    yield f"SELECT t || ' {v.STATEMENTS} .' FROM holds"
    yield f"SELECT t || ' {v.INFERRED} .' FROM holds ANTI JOIN asserted USING (t)"
    yield lines(
        "(SELECT *, named('statement', t) AS r FROM holds LEFT JOIN posterior USING (t))",
        ("r", v.REIFIES, "'<<( ' || t || ' )>>'", v.BELIEFS),
        ("r", v.CONFIDENCE, "rounded(coalesce(p, 0.8))", v.BELIEFS),
    )
    for name, (rule, conclusion, premises) in SHAPES.items():
        if not database.sql(f"FROM {name} LIMIT 1").fetchall():
            continue
        source = f"(SELECT *, named('derivation', '{rule}' || concat(*COLUMNS(*))) AS r FROM {name})"
        described = [(v.CONCLUSION, statement(conclusion)), (v.RULE, f"'{v.ob(rule)}'")]
        described += [(v.PREMISE, statement(premise)) for premise in premises[:2]]
        yield lines(source, *(("r", *pair, v.DERIVATIONS) for pair in described))
        for declaration in premises[2:]:
            declared = f"a NOT IN ('{v.SUBCLASS_OF}', '{v.SUBPROPERTY_OF}')"
            yield lines(source, ("r", v.PREMISE, statement(declaration), v.DERIVATIONS), where=declared)
    if has_votes:
        yield lines(
            "(SELECT *, named('feedback', t || user) AS r FROM voted)",
            ("r", v.REIFIES, "'<<( ' || t || ' )>>'", v.FEEDBACK),
            ("r", v.VOTE, f"CASE WHEN vote THEN '{v.TRUE}' ELSE '{v.FALSE}' END", v.FEEDBACK),
            ("r", v.BY, f"'<{v.USER_NAMESPACE}' || user || '>'", v.FEEDBACK),
        )


def tables(files, folder):
    """A database of the closure, its derivations and the votes' posteriors; and whether there are votes."""
    import duckdb
    from nmo_python import NemoOutputManager

    relations = ("given", "t", *SHAPES)
    exports = "".join(f"@export {name} :- tsv {{}} .\n" for name in relations)
    engine = peers.nemo(
        [file for file in files if file.suffix not in (".csv", ".trig")], peers.RULES + exports
    )
    database = duckdb.connect(config={"preserve_insertion_order": False})
    database.execute(f"SET enable_progress_bar = false; {MACROS}")
    for name in relations:
        engine.write_result(name, NemoOutputManager(str(folder), overwrite=True))
        columns = dict.fromkeys("abc" if name in ("given", "t", "by_class") else "abcd", "VARCHAR")
        table = f"read_csv('{folder / name}.tsv', columns={columns}, {TSV})"
        database.execute(f"CREATE TABLE {name} AS SELECT term(COLUMNS(*)) FROM {table}")
    del engine
    database.execute("CREATE TABLE holds AS SELECT triple(a, b, c) AS t FROM t")
    database.execute("CREATE TABLE asserted AS SELECT triple(a, b, c) AS t FROM given")
    database.execute("CREATE TABLE posterior (t VARCHAR, p DOUBLE)")
    sheets = [file for file in files if file.suffix == ".csv"]
    for table in sheets:
        frame, votes = peers.crowd(table)
        database.register("votes", votes.assign(p=peers.dawid_skene(frame)[frame["task"]].to_numpy()))
        database.execute(
            "CREATE TABLE voted AS "
            "SELECT *, triple(term(subject), term(predicate), term(object)) AS t FROM votes"
        )
        database.execute("INSERT INTO posterior SELECT DISTINCT t, p FROM voted")
    return database, bool(sheets)


def build(files, folder):
    database, has_votes = tables(files, folder)
    everything = " UNION ALL ".join(queries(database, has_votes))
    database.execute(
        f"COPY ({everything}) TO '{folder}/all.nq' (HEADER false, QUOTE '', ESCAPE '', DELIMITER '\x01')"
    )
    database.close()
    store = Store(folder / "store")
    store.bulk_load(path=folder / "all.nq", format=RdfFormat.N_QUADS, lenient=True)
    return store
