"""The query editor's examples, which suit any knowledge base."""

EXAMPLES = {
    "The most doubtful statements": """\
SELECT ?s ?p ?o ?confidence WHERE {
  ?s ?p ?o .
  BIND(ob:confidence(?s, ?p, ?o) AS ?confidence)
  FILTER(?confidence < 1)
}
ORDER BY ?confidence
LIMIT 50""",
    "Inferred, and probably true": """\
SELECT ?s ?p ?o ?confidence WHERE {
  GRAPH ob:inferred { ?s ?p ?o }
  BIND(ob:confidence(?s, ?p, ?o) AS ?confidence)
  FILTER(?confidence > 0.5)
}
LIMIT 50""",
    "Where voters disagree": """\
SELECT ?s ?p ?o ?for ?against ?confidence WHERE {
  ?s ?p ?o .
  BIND(ob:votes(?s, ?p, ?o, true) AS ?for)
  BIND(ob:votes(?s, ?p, ?o, false) AS ?against)
  FILTER(?for > 0 && ?against > 0)
  BIND(ob:confidence(?s, ?p, ?o) AS ?confidence)
}
ORDER BY DESC(?for * ?against)
LIMIT 50""",
    "Expected members of each class": """\
SELECT ?class (COUNT(*) AS ?listed) (ROUND(SUM(?confidence)) AS ?expected) WHERE {
  ?thing a ?class .
  BIND(ob:confidence(?thing, rdf:type, ?class) AS ?confidence)
}
GROUP BY ?class
ORDER BY DESC(?expected)
LIMIT 50""",
    "Answers that rest on two statements": """\
SELECT ?a ?p ?b ?q ?c ?confidence WHERE {
  { SELECT * { ?a ?p ?b . ?b ?q ?c . FILTER(?p != rdf:type && ?q != rdf:type) } LIMIT 50 }
  BIND(ob:jointConfidence(?a, ?p, ?b, ?b, ?q, ?c) AS ?confidence)
}
ORDER BY DESC(?confidence)""",
    "The most reliable voters": """\
SELECT ?user ?reliability WHERE {
  GRAPH ob:beliefs { ?user ob:reliability ?reliability }
}
ORDER BY DESC(?reliability)
LIMIT 50""",
}
