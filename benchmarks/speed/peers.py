"""The alternative: Nemo for the rules, crowd-kit for the votes, and DuckDB and Oxigraph's loader as glue."""

from oxibelief import vocabulary as v

# The same rules in the same linear form. Derivations are relations, and so that Nemo joins small tables,
# the axioms have their own. A step between two properties never passes a blank node in this data.
RULES = f"""
t(?s, ?p, ?o) :- given(?s, ?p, ?o) .
own(?s, ?p, ?o) :- given(?s, ?p, ?o) .
subclass(?c, ?d) :- own(?c, {v.SUBCLASS_OF}, ?d) .
subproperty(?r, ?q) :- own(?r, {v.SUBPROPERTY_OF}, ?q), ?r != ?q .
domain(?r, ?c) :- t(?r, {v.DOMAIN}, ?c) .
range(?r, ?c) :- t(?r, {v.RANGE}, ?c) .
transitive({v.SUBCLASS_OF}) . transitive({v.SUBPROPERTY_OF}) .
transitive(?r) :- t(?r, {v.TYPE}, {v.TRANSITIVE_PROPERTY}) .
step(?r, ?y, ?x) :- transitive(?r), own(?x, ?r, ?y), ?x != ?y .

by_class(?c, ?d, ?x) :- subclass(?c, ?d), t(?x, {v.TYPE}, ?c), ?c != ?d .
by_chain(?r, ?y, ?x, ?z) :- step(?r, ?y, ?x), t(?y, ?r, ?z), ?y != ?z, ?x != ?z .
by_property(?r, ?q, ?x, ?y) :- subproperty(?r, ?q), t(?x, ?r, ?y) .
by_domain(?r, ?c, ?x, ?y) :- domain(?r, ?c), t(?x, ?r, ?y) .
by_range(?r, ?c, ?x, ?y) :- range(?r, ?c), t(?x, ?r, ?y), isIri(?y) = "true"^^<{v.XSD}boolean> .

own(?x, {v.TYPE}, ?d) :- by_class(?c, ?d, ?x) .
own(?x, ?q, ?y) :- by_property(?r, ?q, ?x, ?y) .
own(?x, {v.TYPE}, ?c) :- by_domain(?r, ?c, ?x, ?y) .
own(?y, {v.TYPE}, ?c) :- by_range(?r, ?c, ?x, ?y) .
t(?s, ?p, ?o) :- own(?s, ?p, ?o) .
t(?x, ?r, ?z) :- by_chain(?r, ?y, ?x, ?z) .
"""
DERIVATIONS = ("by_class", "by_chain", "by_property", "by_domain", "by_range")


def settings_file(folder):
    """Loaded with the data, this makes Oxibelief apply those rules and no others."""
    path = folder / "settings.trig"
    path.write_text(f'{v.SETTINGS} {{ {v.SETTINGS} {v.ob("rules")} "rdfs" }}')
    return path


def nemo(files, rules=RULES):
    from nmo_python import NemoEngine, load_string

    syntax = {True: "turtle", False: "ntriples"}
    imports = "".join(
        f'@import given :- {syntax[file.suffix == ".ttl"]} {{ resource = "{file}" }} .\n' for file in files
    )
    engine = NemoEngine(load_string(imports + rules))
    engine.reason()
    return engine


def crowd(table):
    """Votes as crowd-kit takes them, with integer tasks and workers, on which it is fastest."""
    import pandas

    votes = pandas.read_csv(table)
    tasks = votes.groupby(["subject", "predicate", "object"], sort=False).ngroup()
    frame = {"task": tasks, "worker": pandas.factorize(votes["user"])[0], "label": votes["vote"].astype(int)}
    return pandas.DataFrame(frame), votes


def dawid_skene(frame):
    from crowdkit.aggregation import DawidSkene

    return DawidSkene().fit_predict_proba(frame)[1]
